import type { NodeGroupProps } from "../node/props";
import type { Roles } from "../shared/interfaces";
import type { AsgNodeGroupSettings } from "./schema";

export interface AsgNodeGroupProps extends NodeGroupProps {
  /**
   * The role that self-managed groups share. The cluster must have its access entry.
   * @default the group gets a role of its own
   */
  readonly roles?: Pick<Roles, "nodeInstanceProfile" | "dependencies">;
  /** @default on-demand */
  readonly capacity?: "on-demand" | "spot" | "mixed";
  /**
   * For mixed capacity: the first `base` nodes are on-demand, and `percent` of the rest.
   * @default none
   */
  readonly onDemand?: { readonly base?: number; readonly percent?: number };
  /** @default price-capacity-optimized */
  readonly spotAllocationStrategy?: AsgNodeGroupSettings["spotAllocationStrategy"];
  /**
   * One ASG for each zone, in place of one over all.
   * @default true, unless there are `subnetIds`
   */
  readonly perZone?: boolean;
  /**
   * Let the cluster autoscaler size the group.
   * @default true
   */
  readonly autoscaling?: boolean;
  /** @default the oldest template's instances first, then the oldest */
  readonly terminationPolicies?: Readonly<AsgNodeGroupSettings["terminationPolicies"]>;
  /** @default none */
  readonly targetGroupArns?: readonly string[];
  /**
   * In seconds.
   * @default nodes are not replaced for their age
   */
  readonly maxInstanceLifetime?: number;
  /**
   * Make the access entry of `roleArn`. Where groups share a token as their role, let only one of them.
   * @default true
   */
  readonly accessEntry?: boolean;
}
