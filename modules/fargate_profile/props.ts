import type { ComputeProps } from "../node/props";
import type { Roles } from "../shared/interfaces";

export interface FargateSelector {
  /** `*` and `?` are wildcards, here and in labels. */
  readonly namespace: string;
  /** @default every pod of the namespace */
  readonly labels?: Readonly<Record<string, string>>;
}

export interface FargateProfileProps extends ComputeProps {
  /** A pod that matches any of these, up to five, runs on Fargate. */
  readonly selectors: readonly FargateSelector[];
  /**
   * The pod execution role that profiles share.
   * @default the profile gets a role of its own
   */
  readonly roles?: Pick<Roles, "fargateRoleArn" | "dependencies">;
  /**
   * Its exact name in EKS. A change to such a profile deletes it before the new one is made.
   * @default a new name for each change
   */
  readonly physicalName?: string;
}
