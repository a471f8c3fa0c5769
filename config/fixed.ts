import type { Spec } from "./spec";

/** Stands for a setting that is left out. */
export const UNSET = "unset";

/**
 * The settings whose change would delete the cluster's VPC, key or a role that is in use, by the stack that would
 * do it and by config key. Users' states hold these values: what a config gives here must never change.
 */
export function fixedInputs({ vpc, iam, cluster }: Spec): Record<"vpc" | "iam" | "cluster", Record<string, string>> {
  return {
    vpc: { "vpc.id": "id" in vpc ? vpc.id : UNSET, "vpc.cidr": "id" in vpc ? UNSET : vpc.cidr },
    iam: {
      "iam.clusterRoleArn": iam.clusterRoleArn ?? UNSET,
      "iam.clusterRoleName": iam.clusterRoleName ?? UNSET,
      "iam.path": iam.path && iam.path !== "/" ? iam.path : UNSET,
      "iam.nodeRoleArn": iam.nodeRoleArn ?? UNSET,
      "iam.managedNodeRoleArn": iam.managedNodeRoleArn ?? UNSET,
      "iam.fargateRoleArn": iam.fargateRoleArn ?? UNSET,
    },
    cluster: { "cluster.kmsKeyArn": String(cluster.kmsKeyArn ?? UNSET) },
  };
}

export function fixedEntries(spec: Spec): [key: string, value: string][] {
  return Object.values(fixedInputs(spec)).flatMap((inputs) => Object.entries(inputs));
}
