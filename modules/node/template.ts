import { DataAwsSecurityGroups } from "@cdktf/provider-aws/lib/data-aws-security-groups";
import {
  LaunchTemplate,
  type LaunchTemplateBlockDeviceMappings,
  type LaunchTemplateConfig,
} from "@cdktf/provider-aws/lib/launch-template";
import { Lazy, type Precondition, TerraformLocal } from "cdktf";
import { Construct } from "constructs";
import type { ControlPlane, Tags } from "../shared/interfaces";
import { kubernetesClusterTag } from "../shared/node-tags";
import { literal } from "../shared/text";
import { identityOf } from "./identity";
import { REVISION_TAG } from "./marks";
import type { NodeSettings } from "./schema";
import { nodeTags } from "./tags";
import { userDataOf } from "./user-data";
import { DEFAULT_VOLUME } from "./volume";

export interface NodeTemplateProps {
  readonly cluster: ControlPlane;
  readonly name: string;
  readonly group: NodeSettings;
  readonly physicalName: string;
  /** Left out, EKS chooses the image and adds to the user data what joins the cluster. */
  readonly imageId?: string;
  readonly instanceProfile?: string;
  /** What else makes a node what it is, though it is set outside the template. */
  readonly traits: Readonly<Record<string, unknown>>;
  readonly instanceTags?: Tags;
  readonly preconditions?: readonly Precondition[];
}

/** Tags, and what is no setting of the template. */
const NOT_IN_REVISION = new Set("// name tags tag_specifications depends_on dynamic lifecycle provider".split(" "));

/** The launch template of a self-managed or a managed group. */
export class NodeTemplate extends Construct {
  readonly resource: LaunchTemplate;
  /** Changes with anything but tags, overrides on `resource` included. */
  readonly revision: string;

  constructor(scope: Construct, id: string, props: NodeTemplateProps) {
    super(scope, id);
    const { cluster, name, group, imageId, instanceProfile } = props;
    const settings = new TerraformLocal(this, "settings", Lazy.anyValue({ produce: () => this.settings(props) }));
    // sensitive() first, since nonsensitive() may refuse a value that is not.
    const hash = `\${nonsensitive(sensitive(substr(sha256(jsonencode(${settings})), 0, 12)))}`;
    this.revision = new TerraformLocal(this, "revision", hash).asString;

    const text = userDataOf(group, imageId ? { cluster, ...identityOf(name, group) } : undefined);
    const userData = text && new TerraformLocal(this, "user-data", literal(text));
    const tags = nodeTags(cluster, name, group.tags);
    const precondition = [...(props.preconditions ?? []), ...this.securityGroupChecks(props)];
    this.resource = new LaunchTemplate(this, "Resource", {
      name: props.physicalName,
      imageId,
      updateDefaultVersion: true,
      iamInstanceProfile: instanceProfile ? { name: instanceProfile } : undefined,
      keyName: group.sshKeyName && literal(group.sshKeyName),
      // Scripts often hold secrets.
      userData: userData ? `\${sensitive(base64encode(${userData}))}` : undefined,
      blockDeviceMappings: volumesOf(group),
      ...networkOf(cluster, group),
      metadataOptions: {
        httpEndpoint: "enabled",
        httpTokens: "required",
        httpPutResponseHopLimit: group.metadataHopLimit ?? 1,
        httpProtocolIpv6: cluster.ipFamily === "ipv6" ? "enabled" : "disabled",
      },
      monitoring: group.detailedMonitoring ? { enabled: true } : undefined,
      tagSpecifications: [
        { resourceType: "instance", tags: { ...tags, ...props.instanceTags, [REVISION_TAG]: this.revision } },
        { resourceType: "volume", tags },
        { resourceType: "network-interface", tags },
      ],
      tags,
      lifecycle: precondition.length > 0 ? { precondition } : undefined,
    });
  }

  private settings({ traits }: NodeTemplateProps): object {
    const block: object = this.resource.toTerraform().resource.aws_launch_template[this.resource.friendlyUniqueId];
    return { ...Object.fromEntries(Object.entries(block).filter(([key]) => !NOT_IN_REVISION.has(key))), ...traits };
  }

  /** Load balancers register no node that has two security groups with the cluster's tag. */
  private securityGroupChecks({ cluster, name, group }: NodeTemplateProps): Precondition[] {
    if (!group.securityGroupIds?.length) return [];
    const tag = kubernetesClusterTag(cluster);
    const tagged = new DataAwsSecurityGroups(this, "tagged-groups", {
      filter: [
        { name: "group-id", values: group.securityGroupIds },
        { name: "tag-key", values: [tag] },
      ],
    });
    return [
      {
        condition: `\${length(${tagged.fqn}.ids) == 0}`,
        errorMessage: `Node group ${name}: \${join(", ", ${tagged.fqn}.ids)} in securityGroupIds has the tag ${tag}. So has the cluster's own group, which every node is in, and load balancers need exactly one. Remove the tag, or the group from the list.`,
      },
    ];
  }
}

function volumesOf({ os, volume = {} }: NodeSettings): LaunchTemplateBlockDeviceMappings[] {
  const encrypted = { encrypted: "true", kmsKeyId: volume.kmsKeyArn, deleteOnTermination: "true" };
  const ebs = {
    ...encrypted,
    volumeSize: volume.size ?? DEFAULT_VOLUME.size,
    volumeType: volume.type ?? DEFAULT_VOLUME.type,
    iops: volume.iops,
    throughput: volume.throughput,
  };
  if (os === "al2023") return [{ deviceName: "/dev/xvda", ebs }];
  // Bottlerocket's first volume holds only the system, and keeps its image's size.
  return [
    { deviceName: "/dev/xvda", ebs: { ...encrypted, volumeType: DEFAULT_VOLUME.type } },
    { deviceName: "/dev/xvdb", ebs },
  ];
}

function networkOf(cluster: ControlPlane, group: NodeSettings): LaunchTemplateConfig {
  const securityGroups = [cluster.securityGroupId, ...(group.securityGroupIds ?? [])];
  if (group.subnets === "private") return { vpcSecurityGroupIds: securityGroups };
  return {
    networkInterfaces: [
      { deviceIndex: 0, associatePublicIpAddress: "true", deleteOnTermination: "true", securityGroups },
    ],
  };
}
