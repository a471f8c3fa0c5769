import type { Construct } from "constructs";
import type { Owner } from "../shared/interfaces";
import { nodePolicyArns } from "../shared/node-policies";
import { trustService } from "../shared/policy";
import { refuse } from "../shared/problems";
import { Role } from "../shared/role";
import { hasOwnRole, type NodeSettings } from "./schema";

/** The role that a group gets for asking for policies, if it does. */
export function ownRole(scope: Construct, owner: Owner, purpose: string[], group: NodeSettings): Role | undefined {
  if (!hasOwnRole(group)) return undefined;
  return new Role(scope, "role", {
    owner,
    purpose,
    trust: [trustService(owner.region, "ec2")],
    policyArns: [...nodePolicyArns(owner.region), ...(group.policyArns ?? [])],
    statements: group.statements,
  });
}

/** One of the shared roles, for compute that has none of its own. */
export function sharedRole<K extends string>(
  scope: Construct,
  roles: Readonly<Partial<Record<K, string>>> | undefined,
  key: K,
): string {
  const value = roles?.[key];
  refuse(scope, value ? [] : [{ path: ["roles", key], message: "this is required. Give it, or give roleArn." }]);
  return value as string;
}
