import type { Construct } from "constructs";
import type { Owner } from "../shared/interfaces";
import { nodePolicyArns } from "../shared/node-policies";
import { trustService } from "../shared/policy";
import { Role } from "../shared/role";
import type { NodeSettings } from "./schema";

/** The role of a group that asks for policies of its own, or has no shared role to use. */
export function nodeRole(scope: Construct, owner: Owner, purpose: readonly string[], group: NodeSettings): Role {
  return new Role(scope, "role", {
    owner,
    purpose,
    trust: [trustService(owner.region, "ec2")],
    policyArns: [...nodePolicyArns(owner.region), ...(group.policyArns ?? [])],
    statements: group.statements,
  });
}
