import type { Owner } from "../shared/interfaces";

export type NodeKind = "self-managed" | "managed" | "fargate" | "auto-mode";

export interface IamProps extends Owner {
  /**
   * The kinds of node that get a role. Known at synth.
   * @default all but Auto Mode, which also widens the cluster's role
   */
  readonly nodeKinds?: readonly NodeKind[];
  /**
   * Known at synth.
   * @default made from the cluster's name and region
   */
  readonly clusterRoleName?: string;
  /**
   * An existing role for the control plane.
   * @default one is made
   */
  readonly clusterRoleArn?: string;
  /**
   * More policies for the cluster's role.
   * @default only what EKS needs
   */
  readonly clusterPolicyArns?: readonly string[];
  /**
   * An existing role for self-managed nodes.
   * @default one is made
   */
  readonly nodeRoleArn?: string;
  /**
   * The name of an existing instance profile that holds `nodeRoleArn`.
   * @default one is made
   */
  readonly nodeInstanceProfile?: string;
  /**
   * An existing role for managed node groups.
   * @default one is made
   */
  readonly managedNodeRoleArn?: string;
  /**
   * An existing pod execution role for Fargate.
   * @default one is made
   */
  readonly fargateRoleArn?: string;
  /**
   * An existing role for Auto Mode's nodes.
   * @default one is made
   */
  readonly autoModeNodeRoleArn?: string;
  /**
   * More policies for the roles that are made for self-managed and managed nodes.
   * @default only what a node needs to join, pull images and be reached through SSM
   */
  readonly nodePolicyArns?: readonly string[];
}
