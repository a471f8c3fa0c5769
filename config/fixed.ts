import type { Spec } from "./spec";

/**
 * The settings whose change would delete the cluster's VPC, role or key, by the stack that would do it and by
 * config key. Users' states hold these values: what a config gives here must never change.
 */
export function fixedInputs({ vpc, iam, cluster }: Spec): Record<"vpc" | "iam" | "cluster", Record<string, string>> {
  return {
    vpc: { "vpc.id": "id" in vpc ? vpc.id : "own", "vpc.cidr": "id" in vpc ? "existing" : vpc.cidr },
    iam: {
      "iam.clusterRoleArn": iam.clusterRoleArn ?? "own",
      "iam.clusterRoleName": iam.clusterRoleName ?? "default",
      "iam.path": iam.clusterRoleArn ? "existing" : (iam.path ?? "/"),
    },
    cluster: { "cluster.kmsKeyArn": cluster.kmsKeyArn === false ? "none" : (cluster.kmsKeyArn ?? "own") },
  };
}
