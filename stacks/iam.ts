import type { Construct } from "constructs";
import { ownerOf, type Spec } from "../config/spec";
import { autoModePools } from "../modules/cluster/schema";
import { Iam } from "../modules/iam/iam";
import type { NodeKind } from "../modules/iam/props";
import type { Roles } from "../modules/shared/interfaces";
import { BaseStack, type StackProps } from "./base";
import { addPreflight } from "./preflight";

const OUTPUTS = {
  clusterRoleArn: "cluster_role_arn",
  nodeRoleArn: "node_role_arn",
  nodeInstanceProfile: "node_instance_profile",
  managedNodeRoleArn: "managed_node_role_arn",
  fargateRoleArn: "fargate_role_arn",
  autoModeNodeRoleArn: "auto_mode_node_role_arn",
} as const;
const FIELDS = Object.keys(OUTPUTS) as (keyof typeof OUTPUTS)[];

export class IamStack extends BaseStack {
  readonly iam: Iam;

  constructor(scope: Construct, props: StackProps) {
    super(scope, "iam", props);
    const { spec } = props;
    addPreflight(this, spec);
    const { path: _path, permissionsBoundaryArn: _boundary, ...settings } = spec.iam;
    this.iam = new Iam(this, "iam", { ...ownerOf(spec), ...settings, nodeKinds: nodeKindsOf(spec) });
    // Terraform drops an output that is null, so a role that there is not is published as "".
    this.publish(Object.fromEntries(FIELDS.map((field) => [OUTPUTS[field], this.iam[field] ?? ""])));
  }

  /** The roles, as a later stack sees them. */
  rolesFor(reader: BaseStack): Roles {
    const state = reader.read(this);
    const present = FIELDS.filter((field) => this.iam[field]).map((field) => [field, state.getString(OUTPUTS[field])]);
    return Object.fromEntries(present);
  }
}

/**
 * Each kind has its role whether it has nodes or not: this stack runs first, and would take the role from nodes that
 * remain. An adopted cluster gets none unasked; a new group there makes its own.
 */
function nodeKindsOf({ adopted, iam, cluster }: Spec): NodeKind[] {
  const wanted: Record<NodeKind, unknown> = {
    "self-managed": !adopted || iam.nodeRoleArn,
    managed: !adopted || iam.managedNodeRoleArn,
    fargate: !adopted || iam.fargateRoleArn,
    "auto-mode":
      cluster.autoMode !== undefined && (!adopted || iam.autoModeNodeRoleArn || autoModePools(cluster)?.length),
  };
  return (Object.keys(wanted) as NodeKind[]).filter((kind) => wanted[kind]);
}
