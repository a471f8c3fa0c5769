import { z } from "zod";
import { POLICY_LIMITS } from "../shared/policy";
import { type Problem, reporting } from "../shared/problems";
import { hasToken } from "../shared/token";
import { knownAs, orToken, policyArn, roleArn, roleName, setOf } from "../shared/values";

/** What each role is for, by the setting that names an existing one. The purpose is part of the role's name. */
export const ROLE_PURPOSES = {
  clusterRoleArn: "cluster",
  nodeRoleArn: "node",
  managedNodeRoleArn: "managed-node",
  fargateRoleArn: "fargate",
  autoModeNodeRoleArn: "auto-node",
} as const;

const NODE_ROLE_KEYS = ["nodeRoleArn", "managedNodeRoleArn", "fargateRoleArn", "autoModeNodeRoleArn"] as const;

const settings = z.strictObject({
  clusterRoleName: roleName.optional().describe("The name of the cluster's role. By default made from the cluster's."),
  clusterRoleArn: roleArn.optional().describe("An existing role for the control plane. Fixed at creation."),
  clusterPolicyArns: setOf(policyArn)
    .max(POLICY_LIMITS.attached - 5)
    .default([])
    .describe("More policies for the cluster's role, such as AmazonEKSVPCResourceController."),
  nodeRoleArn: roleArn.optional().describe("An existing role for self-managed nodes."),
  nodeInstanceProfile: orToken(
    knownAs(/^[\w+=,.@-]{1,128}$/, "an instance profile's name", "Give the name, not the ARN."),
  )
    .optional()
    .describe("An existing instance profile that holds nodeRoleArn. By default one is made."),
  managedNodeRoleArn: roleArn.optional().describe("An existing role for managed node groups."),
  fargateRoleArn: roleArn.optional().describe("An existing pod execution role for Fargate."),
  autoModeNodeRoleArn: roleArn.optional().describe("An existing role for Auto Mode's nodes."),
  nodePolicyArns: setOf(policyArn)
    .max(POLICY_LIMITS.attached - 3)
    .default([])
    .describe("More policies for the roles that ekstack makes for self-managed and managed nodes."),
});

export const iamSchema = settings.superRefine(reporting(iamProblems));
export type IamSettings = z.output<typeof settings>;

function* iamProblems(iam: IamSettings): Iterable<Problem> {
  if (iam.clusterRoleName && iam.clusterRoleArn) {
    yield { path: ["clusterRoleName"], message: "no role is made when clusterRoleArn names one. Keep one of the two." };
  }
  if (iam.nodeInstanceProfile && !iam.nodeRoleArn) {
    yield { path: ["nodeInstanceProfile"], message: "its role needs an access entry. Name the role in nodeRoleArn." };
  }
  const existing = { clusterPolicyArns: iam.clusterRoleArn, nodePolicyArns: iam.nodeRoleArn && iam.managedNodeRoleArn };
  for (const key of ["clusterPolicyArns", "nodePolicyArns"] as const) {
    if (iam[key].length > 0 && existing[key]) {
      yield { path: [key], message: "ekstack does not change existing roles. Attach these to them yourself." };
    }
  }
  for (const key of NODE_ROLE_KEYS) {
    const arn = iam[key];
    const first = NODE_ROLE_KEYS.find((other) => iam[other] === arn);
    if (arn && !hasToken(arn) && first !== key) {
      const message = `${first} is the same role, but a role has one access entry and each kind of node needs its own. Use another role.`;
      yield { path: [key], message };
    }
  }
}
