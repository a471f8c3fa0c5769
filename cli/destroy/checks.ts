import type { Cluster } from "@aws-sdk/client-eks";
import type { Spec } from "../../config/spec";
import { OWNER_TAG } from "../../modules/shared/tags";
import { EKS_COMPUTE } from "../drift/unmanaged";
import { UserError } from "../errors";
import type { Resource } from "../state";
import { listed, type Thing } from "./leftover";

// Each of these stops a teardown before it has changed anything.

export function refuseProtected({ name, cluster: settings }: Spec, cluster?: Cluster): void {
  if (settings.deletionProtection) {
    throw new UserError(
      `cluster.deletionProtection is on, so ${name} cannot be destroyed. Set it to false, run "ekstack apply", then run this again.`,
    );
  }
  if (cluster?.deletionProtection) {
    throw new UserError(
      `cluster.deletionProtection is off in the config, but still on for ${name} in EKS. Run "ekstack apply" first: turning it off is a deploy of its own.`,
    );
  }
}

/**
 * Terraform deletes a cluster by name, so the one of that name must be ours. Returns whether it is a stray: one
 * that an apply was killed while creating, and that no state holds.
 */
export function refuseOthersCluster(cluster: Cluster, resources: readonly Resource[]): boolean {
  const recorded = resources.find(({ type }) => type === "aws_eks_cluster")?.attributes;
  if (recorded && (!recorded.endpoint || !cluster.endpoint || recorded.endpoint === cluster.endpoint)) return false;

  const builtOnOurs = resources.some(
    ({ type, attributes }) =>
      (type === "aws_vpc" && attributes.id === cluster.resourcesVpcConfig?.vpcId) ||
      (type === "aws_iam_role" && attributes.arn === cluster.roleArn),
  );
  if (builtOnOurs && cluster.tags?.[OWNER_TAG] === cluster.name) return !recorded;
  throw new UserError(
    `The cluster ${cluster.arn} is not the one in this config's state, so it is left alone. Check state, and EKSTACK_STATE_DIR, or take it over with "ekstack adopt".`,
  );
}

export function refuseOthersCompute(unmanaged: readonly Thing[]): void {
  const compute = unmanaged.filter(({ kind }) => EKS_COMPUTE.some((each) => each === kind));
  if (compute.length > 0) {
    throw new UserError(
      `EKS will not delete the cluster under these, and they are not ekstack's to delete:\n${listed(compute)}\nDelete them, then run this again. Nothing was changed.`,
    );
  }
}
