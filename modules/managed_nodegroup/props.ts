import type { NodeGroupProps } from "../node/props";
import type { Roles } from "../shared/interfaces";

/** A number of nodes, or a share of them such as "25%". */
export type CountOrShare = number | string;

export interface ManagedNodeGroupProps extends NodeGroupProps {
  /**
   * The role that managed groups share.
   * @default the group gets a role of its own
   */
  readonly roles?: Pick<Roles, "managedNodeRoleArn" | "dependencies">;
  /** @default on-demand */
  readonly capacity?: "on-demand" | "spot";
  /**
   * How many nodes EKS replaces at once.
   * @default 1
   */
  readonly maxUnavailable?: CountOrShare;
  /**
   * Let EKS replace unhealthy nodes.
   * @default false
   */
  readonly repair?: boolean | { readonly maxUnhealthy?: CountOrShare; readonly maxParallel?: CountOrShare };
  /** @default from `os`, `architecture` and `gpu` */
  readonly amiType?: string;
  /** @default the newest at the time of each update */
  readonly releaseVersion?: string;
  /**
   * Its exact name in EKS. Such a group cannot be replaced, since the new one comes first.
   * @default a new name for each replacement
   */
  readonly physicalName?: string;
  /**
   * A template of your own, or false for none.
   * @default one is made
   */
  readonly launchTemplate?: false | { readonly id: string; readonly version: number | string };
  /**
   * With no template and an `sshKeyName`: who may connect. An empty list lets anyone.
   * @default none
   */
  readonly sshSourceSecurityGroupIds?: readonly string[];
}
