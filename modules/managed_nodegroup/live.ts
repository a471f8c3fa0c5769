import { DataAwsEksClusters } from "@cdktf/provider-aws/lib/data-aws-eks-clusters";
import { DataAwsEksNodeGroup } from "@cdktf/provider-aws/lib/data-aws-eks-node-group";
import { DataAwsEksNodeGroups } from "@cdktf/provider-aws/lib/data-aws-eks-node-groups";
import { TerraformLocal, Token } from "cdktf";
import { Construct } from "constructs";
import { DRAINED_TAINT, managedNamePrefix } from "../node/marks";
import { onePerStack } from "../node/one-per-stack";
import { maxOf } from "../node/schema";
import type { Owner } from "../shared/interfaces";
import type { ManagedNodeGroupSettings } from "./schema";

/** A cluster's managed groups as they are now. It names no resource, so that every plan can read it, the first too. */
class LiveGroups extends Construct {
  readonly all: DataAwsEksNodeGroup;

  constructor(scope: Construct, id: string, clusterName: string) {
    super(scope, id);
    const clusters = new DataAwsEksClusters(this, "clusters");
    const listed = new DataAwsEksNodeGroups(this, "names", { clusterName });
    listed.addOverride("count", `\${contains(${clusters.fqn}.names, "${clusterName}") ? 1 : 0}`);
    this.all = new DataAwsEksNodeGroup(this, "groups", { clusterName, nodeGroupName: "${each.key}" });
    this.all.addOverride("for_each", `\${toset(flatten([for list in ${listed.fqn} : tolist(list.names)]))}`);
  }
}

export interface LiveState {
  /** An expression: a list with the group, if it exists. */
  readonly found: TerraformLocal;
  /** An expression: whether the group was taken out of service. */
  readonly drained: TerraformLocal;
  readonly scalingConfig: { readonly minSize: number; readonly desiredSize: number; readonly maxSize: number };
}

/**
 * EKS refuses a desired size outside the bounds, so ignoring it would make raising `min` fail. It is kept as it is
 * found, moved only as far as the bounds demand. A replacement thus starts as large as the group that it replaces.
 */
export function liveStateOf(
  scope: Construct,
  cluster: Owner,
  name: string,
  group: ManagedNodeGroupSettings,
): LiveState {
  const { all } = onePerStack(
    scope,
    ["managed-groups", cluster.region, cluster.name],
    (stack, id) => new LiveGroups(stack, id, cluster.name),
  );
  const isOurs = group.physicalName
    ? `name == "${group.physicalName}"`
    : `startswith(name, "${managedNamePrefix(cluster, name)}")`;
  const found = new TerraformLocal(scope, "found", `\${[for name, group in ${all.fqn} : group if ${isOurs}]}`);
  const taints = `flatten([for group in ${found} : [for taint in group.taints : taint.key]])`;
  const drained = new TerraformLocal(scope, "drained", `\${contains(${taints}, "${DRAINED_TAINT}")}`);

  const min = `${drained} ? 0 : ${group.min}`;
  const sizes = `[for group in ${found} : group.scaling_config[0].desired_size]`;
  const maxSize = maxOf(group);
  return {
    found,
    drained,
    scalingConfig: {
      minSize: Token.asNumber(`\${${min}}`),
      desiredSize: Token.asNumber(`\${min(${maxSize}, max(concat([${min}], ${sizes})...))}`),
      maxSize,
    },
  };
}
