import type { TerraformElement } from "cdktf";
import type { Construct, Node } from "constructs";
import { AsgNodeGroup } from "../modules/asg_nodegroup/asg-nodegroup";
import { HeldImage } from "../modules/asg_nodegroup/held-image";
import { FargateProfile } from "../modules/fargate_profile/fargate-profile";
import { ManagedNodeGroup } from "../modules/managed_nodegroup/managed-nodegroup";
import { imageAddress } from "../modules/node/marks";
import { hasOwnRole, type NodeSettings } from "../modules/node/schema";
import { mapValues } from "../modules/shared/maps";
import { BaseStack, type StackProps } from "./base";
import type { ClusterStack } from "./cluster";
import type { IamStack } from "./iam";
import type { VpcStack } from "./vpc";

interface Upstream {
  readonly vpc: VpcStack;
  readonly iam: IamStack;
  readonly cluster: ClusterStack;
}

/** All of the cluster's compute, by name. */
export class AsgNodegroupStack extends BaseStack {
  readonly nodeGroups: Readonly<Record<string, AsgNodeGroup>>;
  readonly managedGroups: Readonly<Record<string, ManagedNodeGroup>>;
  readonly fargateProfiles: Readonly<Record<string, FargateProfile>>;

  constructor(scope: Construct, props: StackProps, { vpc, iam, cluster }: Upstream) {
    super(scope, "asg_nodegroup", props);
    const { spec } = props;
    const given = { cluster: cluster.controlPlaneFor(this), network: vpc.networkFor(this), roles: iam.rolesFor(this) };
    // A group's own role has all that a shared one would have. An adopted cluster has no shared ones.
    const policies = (group: NodeSettings, sharedRole?: string): { policyArns?: string[] } =>
      hasOwnRole(group) || !(group.roleArn ?? sharedRole)
        ? { policyArns: [...spec.iam.nodePolicyArns, ...(group.policyArns ?? [])] }
        : {};
    const { nodeRoleArn, managedNodeRoleArn } = given.roles;

    this.nodeGroups = mapValues(
      spec.nodeGroups,
      (group, name) =>
        new AsgNodeGroup(this, `asg-${name}`, { ...given, name, ...group, ...policies(group, nodeRoleArn) }),
    );
    this.managedGroups = mapValues(
      spec.managedNodeGroups,
      (group, name) =>
        new ManagedNodeGroup(this, `managed-${name}`, {
          ...given,
          name,
          ...group,
          ...policies(group, managedNodeRoleArn),
        }),
    );
    this.fargateProfiles = mapValues(
      spec.fargateProfiles,
      (profile, name) => new FargateProfile(this, `fargate-${name}`, { ...given, name, ...profile }),
    );

    this.publish({
      auto_scaling_group_names: mapValues(this.nodeGroups, (group) =>
        Object.values(group.autoScalingGroups).map((asg) => asg.name),
      ),
      managed_node_group_names: mapValues(this.managedGroups, ({ resource }) => resource.nodeGroupName),
      fargate_profile_names: mapValues(this.fargateProfiles, ({ resource }) => resource.fargateProfileName),
    });
  }

  /** People type the address of a group's image, after `-replace`. */
  protected override allocateLogicalId(element: TerraformElement | Node): string {
    if (!(element instanceof HeldImage)) return super.allocateLogicalId(element);
    return imageAddress(element.groupName).replace(`${element.terraformResourceType}.`, "");
  }
}
