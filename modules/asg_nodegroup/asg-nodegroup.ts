import { AutoscalingGroup, type AutoscalingGroupMixedInstancesPolicy } from "@cdktf/provider-aws/lib/autoscaling-group";
import { DataAwsAutoscalingGroups } from "@cdktf/provider-aws/lib/data-aws-autoscaling-groups";
import type { LaunchTemplate } from "@cdktf/provider-aws/lib/launch-template";
import { TerraformLocal, Token } from "cdktf";
import { Construct } from "constructs";
import { imageParameter } from "../node/image";
import { instanceTypesOf } from "../node/instance-types";
import { AUTOSCALING_TAG, DRAINED_TAG, TERMINATION_HOOK } from "../node/marks";
import { onePerStack } from "../node/one-per-stack";
import { subnetIdsOf, zonesByTier } from "../node/placement";
import { parseName } from "../node/schema";
import { NodeTemplate } from "../node/template";
import type { ControlPlane } from "../shared/interfaces";
import { parseProps, refuse } from "../shared/problems";
import type { Role } from "../shared/role";
import { OWNER_TAG } from "../shared/tags";
import { accessOf, noNodeIsCutOff } from "./access";
import { HeldImage } from "./held-image";
import { asgsOf, baseName } from "./layout";
import type { AsgNodeGroupProps } from "./props";
import { type AsgNodeGroupSettings, asgNodeGroupProblems, asgNodeGroupSchema } from "./schema";
import { asgTags } from "./tags";

const METRICS = [
  ...["MinSize", "MaxSize", "DesiredCapacity"],
  ...["InService", "Pending", "Standby", "Terminating", "Total"].flatMap((state) => [
    `${state}Instances`,
    `${state}Capacity`,
  ]),
].map((metric) => `Group${metric}`);

const DRAIN_HOOK = {
  name: TERMINATION_HOOK,
  lifecycleTransition: "autoscaling:EC2_INSTANCE_TERMINATING",
  heartbeatTimeout: 300,
  defaultResult: "CONTINUE",
};

/** A self-managed group of nodes: one launch template, and an Auto Scaling group for each zone. */
export class AsgNodeGroup extends Construct {
  /** By zone, or under `all` when the group is not split. */
  readonly autoScalingGroups: Readonly<Record<string, AutoscalingGroup>>;
  readonly launchTemplate: LaunchTemplate;
  /** The group's own role, unless it uses a shared or an existing one. */
  readonly role?: Role;

  constructor(scope: Construct, id: string, { cluster, network, roles, name, ...settings }: AsgNodeGroupProps) {
    super(scope, id);
    parseName(this, name);
    const group = parseProps(this, asgNodeGroupSchema, settings);
    const zones = zonesByTier(network);
    refuse(this, asgNodeGroupProblems(name, group, { cluster, zones }));

    const access = accessOf(this, { cluster, name, group }, roles);
    const types = instanceTypesOf(group, cluster.region);
    const template = new NodeTemplate(this, "template", {
      cluster,
      name,
      group,
      physicalName: baseName(cluster, name),
      imageId: group.ami ?? new HeldImage(this, "ami", name, imageParameter(group, cluster.kubernetesVersion)).imageId,
      instanceProfile: access.instanceProfile,
      traits: { types: types.toSorted() },
      instanceTags: access.instanceTags,
      preconditions: [noNodeIsCutOff(this, { cluster, name, group }, access)],
    });
    this.role = access.role;
    this.launchTemplate = template.resource;

    const drained = this.isDrained(cluster, name);
    const tag = asgTags(cluster, name, group, template.revision);
    const stateTag = {
      for_each: `\${${drained} ? ["${DRAINED_TAG}"] : [${group.autoscaling ? `"${AUTOSCALING_TAG}"` : ""}]}`,
      content: { key: "${tag.value}", value: "true", propagate_at_launch: false },
    };
    const asgs = asgsOf(cluster, name, group, zones).map((layout) => {
      const asg = new AutoscalingGroup(this, layout.zone ?? "all", {
        name: layout.name,
        // No desired size: it belongs to the autoscaler, between these two.
        minSize: layout.min && Token.asNumber(`\${${drained} ? 0 : ${layout.min}}`),
        maxSize: layout.max,
        vpcZoneIdentifier: subnetIdsOf(layout.zone ? { subnets: group.subnets, zones: [layout.zone] } : group, network),
        mixedInstancesPolicy: this.purchasing(group, types, layout.onDemandBase),
        // It would end nodes for no other reason than to even out the zones.
        suspendedProcesses: ["AZRebalance"],
        terminationPolicies: group.terminationPolicies,
        targetGroupArns: group.targetGroupArns,
        maxInstanceLifetime: group.maxInstanceLifetime,
        enabledMetrics: METRICS,
        // As part of the ASG, the hook is there for its first node and still there for its last.
        initialLifecycleHook: [DRAIN_HOOK],
        // The provider cannot read the hook back, and would replace an imported ASG, nodes and all, to add it.
        lifecycle: { ignoreChanges: ["initial_lifecycle_hook"] },
        tag,
        dependsOn: [...(cluster.dependencies ?? []), ...access.dependencies],
      });
      asg.addOverride("dynamic.tag", stateTag);
      return [layout.zone ?? "all", asg] as const;
    });
    this.autoScalingGroups = Object.fromEntries(asgs);
  }

  /** Read from AWS at each plan, so that no later deploy refills a group that was taken out of service. */
  private isDrained(cluster: ControlPlane, name: string): TerraformLocal {
    const filter = [
      { name: `tag:${OWNER_TAG}`, values: [cluster.name] },
      { name: `tag:${DRAINED_TAG}`, values: ["true"] },
    ];
    const { fqn } = onePerStack(
      this,
      ["drained-groups", cluster.region, cluster.name],
      (stack, id) => new DataAwsAutoscalingGroups(stack, id, { filter }),
    );
    const prefix = `${baseName(cluster, name)}-`;
    return new TerraformLocal(this, "drained", `\${anytrue([for asg in ${fqn}.names : startswith(asg, "${prefix}")])}`);
  }

  /** Always a mixed policy, so that a change of types or capacity is a change to the same ASG. */
  private purchasing(group: AsgNodeGroupSettings, types: string[], base: number): AutoscalingGroupMixedInstancesPolicy {
    const { capacity, onDemand, spotAllocationStrategy = "price-capacity-optimized" } = group;
    const { id, latestVersion } = this.launchTemplate;
    return {
      launchTemplate: {
        launchTemplateSpecification: { launchTemplateId: id, version: Token.asString(latestVersion) },
        override: types.map((instanceType) => ({ instanceType })),
      },
      instancesDistribution: {
        onDemandAllocationStrategy: "prioritized",
        onDemandBaseCapacity: base,
        onDemandPercentageAboveBaseCapacity: capacity === "on-demand" ? 100 : (onDemand?.percent ?? 0),
        spotAllocationStrategy,
        // Only lowest-price takes pools, and without the 0 the provider would send its last count to the others.
        spotInstancePools: spotAllocationStrategy === "lowest-price" ? undefined : 0,
      },
    };
  }
}
