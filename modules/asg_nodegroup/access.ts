import { DataAwsInstances } from "@cdktf/provider-aws/lib/data-aws-instances";
import { EksAccessEntry } from "@cdktf/provider-aws/lib/eks-access-entry";
import { IamInstanceProfile } from "@cdktf/provider-aws/lib/iam-instance-profile";
import type { ITerraformDependable, Precondition } from "cdktf";
import type { Construct } from "constructs";
import { GROUP_TAG } from "../node/marks";
import { onePerStack } from "../node/one-per-stack";
import { nodeRole } from "../node/role";
import { hasOwnRole } from "../node/schema";
import type { ControlPlane, Tags } from "../shared/interfaces";
import { physicalName } from "../shared/names";
import { type Role, roleNameOf } from "../shared/role";
import { OWNER_TAG, tagsOf } from "../shared/tags";
import { literal } from "../shared/text";
import { hasToken } from "../shared/token";
import type { AsgNodeGroupProps } from "./props";
import type { AsgNodeGroupSettings } from "./schema";

/** On the instances of a group that does not use the shared role: which role they were launched with. */
const ROLE_TAG = "ekstack:role";

export interface Access {
  readonly role?: Role;
  readonly instanceProfile: string;
  readonly instanceTags: Tags;
  /** The ASGs wait for these, and are gone before these are removed. */
  readonly dependencies: readonly ITerraformDependable[];
}

interface Group {
  readonly cluster: ControlPlane;
  readonly name: string;
  readonly group: AsgNodeGroupSettings;
}

/** The role that a group's nodes run as, and its leave to join the cluster. */
export function accessOf(
  scope: Construct,
  { cluster, name, group }: Group,
  shared: AsgNodeGroupProps["roles"],
): Access {
  const entry = (parent: Construct, id: string, principalArn: string): EksAccessEntry =>
    new EksAccessEntry(parent, id, { clusterName: cluster.id, principalArn, type: "EC2_LINUX", tags: tagsOf(cluster) });

  if (!group.roleArn) {
    if (shared?.nodeInstanceProfile && !hasOwnRole(group)) {
      return { instanceProfile: shared.nodeInstanceProfile, instanceTags: {}, dependencies: shared.dependencies ?? [] };
    }
    const role = nodeRole(scope, cluster, ["node", name], group);
    const instanceProfile = role.addInstanceProfile().name;
    return {
      role,
      instanceProfile,
      instanceTags: { [ROLE_TAG]: "own" },
      dependencies: [entry(scope, "access", role.arn)],
    };
  }

  const arn = literal(group.roleArn);
  const roleName = roleNameOf(group.roleArn);
  const profile = new IamInstanceProfile(scope, "profile", {
    name: physicalName("role", cluster, "profile", name),
    path: cluster.roleSettings?.path && literal(cluster.roleSettings.path),
    role: roleName,
    tags: tagsOf(cluster),
  });
  // A role has one entry, which must outlive all but the last of the groups that name it.
  const entryOfRole = (): EksAccessEntry =>
    hasToken(arn)
      ? entry(scope, "access", arn)
      : onePerStack(scope, ["node-access", cluster.region, cluster.name, arn], (stack, id) => entry(stack, id, arn));
  return {
    instanceProfile: profile.name,
    instanceTags: { [ROLE_TAG]: `existing/${roleName}` },
    dependencies: group.accessEntry === false ? [] : [entryOfRole()],
  };
}

/** A running node keeps the role that it was launched with, so removing that role or its entry would cut it off. */
export function noNodeIsCutOff(scope: Construct, { cluster, name }: Group, access: Access): Precondition {
  const count = (id: string, filter: { name: string; values: string[] }): string => {
    const instanceTags = { [OWNER_TAG]: cluster.name, [GROUP_TAG]: name };
    return `length(${new DataAwsInstances(scope, id, { instanceTags, filter: [filter] }).fqn}.ids)`;
  };
  const role = access.instanceTags[ROLE_TAG];
  const withAnyRole = count("nodes-with-a-role", { name: "tag-key", values: [ROLE_TAG] });
  const withThisRole = role ? count("nodes-with-this-role", { name: `tag:${ROLE_TAG}`, values: [role] }) : 0;
  return {
    condition: `\${${withAnyRole} <= ${withThisRole}}`,
    errorMessage: `Node group ${name} has running nodes with the role that this change takes away, and they would lose the cluster. Give the group a new name along with its new role, or empty it first with "ekstack drain ${name}".`,
  };
}
