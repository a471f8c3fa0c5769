import { AutoscalingGroupTagA } from "@cdktf/provider-aws/lib/autoscaling-group-tag";
import {
  EksNodeGroup,
  type EksNodeGroupConfig,
  type EksNodeGroupLaunchTemplate,
} from "@cdktf/provider-aws/lib/eks-node-group";
import type { LaunchTemplate } from "@cdktf/provider-aws/lib/launch-template";
import { Construct } from "constructs";
import { surroundingProblems } from "../node/checks";
import { identityOf } from "../node/identity";
import { instanceTypesOf } from "../node/instance-types";
import { DRAINED_TAINT, GROUP_TAG, managedNamePrefix, REVISION_TAG } from "../node/marks";
import { subnetIdsOf, zonesByTier } from "../node/placement";
import { nodeRole } from "../node/role";
import { hasOwnRole, parseName } from "../node/schema";
import { NodeTemplate } from "../node/template";
import type { ControlPlane } from "../shared/interfaces";
import { digest, physicalName } from "../shared/names";
import { parseProps, refuse } from "../shared/problems";
import type { Role } from "../shared/role";
import { tagsOf } from "../shared/tags";
import { TerraformData } from "../shared/terraform-data";
import { literal, literalMap } from "../shared/text";
import { holdIsKept } from "./hold";
import { liveStateOf } from "./live";
import type { CountOrShare, ManagedNodeGroupProps } from "./props";
import { amiTypeOf, type ManagedNodeGroupSettings, managedNodeGroupSchema } from "./schema";

const EFFECTS = { NoSchedule: "NO_SCHEDULE", PreferNoSchedule: "PREFER_NO_SCHEDULE", NoExecute: "NO_EXECUTE" };

/** A group of nodes that EKS launches, drains and replaces. */
export class ManagedNodeGroup extends Construct {
  readonly resource: EksNodeGroup;
  /** Unless the group was given a template, or none. */
  readonly launchTemplate?: LaunchTemplate;
  /** The group's own role, unless it uses a shared or an existing one. */
  readonly role?: Role;

  constructor(scope: Construct, id: string, { cluster, network, roles, name, ...settings }: ManagedNodeGroupProps) {
    super(scope, id);
    parseName(this, name);
    const group = parseProps(this, managedNodeGroupSchema, settings);
    refuse(this, surroundingProblems(group, { cluster, zones: zonesByTier(network) }));

    // A group that another tool made gets nothing that its settings do not ask for.
    const adopted = Boolean(cluster.adopted && group.physicalName);
    const { labels, taints } = identityOf(name, group);
    const amiType = amiTypeOf(group);
    const version = amiType === "CUSTOM" ? undefined : (group.kubernetesVersion ?? cluster.kubernetesVersion);
    const typeIsInTemplate =
      group.launchTemplate && !(group.instanceTypes || group.instanceFamily || group.instanceSize);
    const template = group.launchTemplate === undefined ? this.template(cluster, name, group) : undefined;
    const { found, drained, scalingConfig } = liveStateOf(this, cluster, name, group);
    const revision = template?.revision;
    const held = version !== undefined && version !== cluster.kubernetesVersion;
    const ours = { [GROUP_TAG]: name, ...(revision && { [REVISION_TAG]: revision }) };
    this.launchTemplate = template?.resource;
    const givenRole = group.roleArn ?? (hasOwnRole(group) ? undefined : roles?.managedNodeRoleArn);
    const role = givenRole ?? nodeRole(this, cluster, ["managed-node", name], group);
    this.role = typeof role === "string" ? undefined : role;

    this.resource = new EksNodeGroup(this, "Resource", {
      clusterName: cluster.id,
      nodeGroupName: group.physicalName,
      nodeGroupNamePrefix: group.physicalName ? undefined : managedNamePrefix(cluster, name),
      nodeRoleArn: typeof role === "string" ? literal(role) : role.arn,
      subnetIds: subnetIdsOf(group, network),
      scalingConfig,
      capacityType: group.capacity === "spot" ? "SPOT" : "ON_DEMAND",
      instanceTypes: typeIsInTemplate ? undefined : instanceTypesOf(group, cluster.region),
      amiType,
      version,
      releaseVersion: group.releaseVersion,
      ...(template ? { launchTemplate: this.heldVersion(template, version) } : withoutOurTemplate(group)),
      labels: adopted ? group.labels : labels,
      taint: taints.map(({ key, value, effect }) => ({ key, value: value || undefined, effect: EFFECTS[effect] })),
      ...upkeep(adopted ? group : { maxUnavailable: 1, repair: false, ...group }),
      tags: tagsOf({ ...cluster, adopted }, group.tags, adopted ? {} : ours),
      dependsOn: [...(cluster.dependencies ?? []), ...(this.role?.dependencies ?? roles?.dependencies ?? [])],
      lifecycle: {
        createBeforeDestroy: true,
        precondition: held ? holdIsKept(this, { name, group, found, revision }) : undefined,
      },
    });
    this.resource.addOverride("dynamic.taint", {
      for_each: `\${${drained} ? ["${DRAINED_TAINT}"] : []}`,
      content: { key: "${taint.value}", value: "true", effect: EFFECTS.NoSchedule },
    });
    if (template) this.tagInstances(literalMap({ ...cluster.tags, ...group.tags }));
  }

  private template(cluster: ControlPlane, name: string, group: ManagedNodeGroupSettings): NodeTemplate {
    return new NodeTemplate(this, "template", {
      cluster,
      name,
      group,
      physicalName: physicalName("launchTemplate", cluster, "managed", name),
      imageId: group.ami,
      traits: {},
    });
  }

  /** EKS replaces every node for a new version, so one that differs only in tags waits for the next real change. */
  private heldVersion({ resource, revision }: NodeTemplate, kubernetesVersion?: string): EksNodeGroupLaunchTemplate {
    const held = new TerraformData(this, "template-version", {
      input: { version: resource.latestVersion },
      triggersReplace: { template: resource.id, revision, kubernetesVersion },
      lifecycle: { ignoreChanges: ["input"] },
    });
    return { id: resource.id, version: held.getStringAttribute("input.version") };
  }

  /** EKS gives its ASG none of the group's tags. On the ASG, they also reach new instances without a new version. */
  private tagInstances(tags: Record<string, string>): void {
    for (const [key, value] of Object.entries(tags)) {
      new AutoscalingGroupTagA(this, `tag-${digest(key)}`, {
        autoscalingGroupName: this.resource.getStringAttribute("resources[0].autoscaling_groups[0].name"),
        tag: { key, value, propagateAtLaunch: true },
      });
    }
  }
}

function withoutOurTemplate(group: ManagedNodeGroupSettings): Partial<EksNodeGroupConfig> {
  const { launchTemplate, volume, sshKeyName, sshSourceSecurityGroupIds: sourceSecurityGroupIds } = group;
  if (launchTemplate) return { launchTemplate: { id: launchTemplate.id, version: String(launchTemplate.version) } };
  const remoteAccess = sshKeyName ? { ec2SshKey: literal(sshKeyName), sourceSecurityGroupIds } : undefined;
  return { diskSize: volume?.size, remoteAccess };
}

function upkeep(group: Pick<ManagedNodeGroupSettings, "maxUnavailable" | "repair">): Partial<EksNodeGroupConfig> {
  const { maxUnavailable, repair } = group;
  const { maxUnhealthy, maxParallel } = typeof repair === "object" ? repair : {};
  return {
    updateConfig: maxUnavailable
      ? { maxUnavailable: count(maxUnavailable), maxUnavailablePercentage: percentage(maxUnavailable) }
      : undefined,
    nodeRepairConfig:
      repair === undefined
        ? undefined
        : {
            enabled: repair !== false,
            maxUnhealthyNodeThresholdCount: count(maxUnhealthy),
            maxUnhealthyNodeThresholdPercentage: percentage(maxUnhealthy),
            maxParallelNodesRepairedCount: count(maxParallel),
            maxParallelNodesRepairedPercentage: percentage(maxParallel),
          },
  };
}

function count(amount?: CountOrShare): number | undefined {
  return typeof amount === "number" ? amount : undefined;
}

function percentage(amount?: CountOrShare): number | undefined {
  return typeof amount === "string" ? Number.parseInt(amount, 10) : undefined;
}
