import type { Aws } from "../aws";

/** Where one cluster's leftovers can be. */
export interface Site {
  readonly aws: Aws;
  /** The cluster's name. */
  readonly name: string;
  readonly vpcId: string;
}

/** Anything that a teardown names to the user. */
export interface Thing {
  readonly kind: string;
  readonly id: string;
  readonly detail?: string;
}

/** Something in AWS that is in no state, but is provably this cluster's. */
export interface Leftover extends Thing {
  remove(): Promise<unknown>;
}

export const inVpc = ({ vpcId }: Site): { Name: string; Values: string[] } => ({ Name: "vpc-id", Values: [vpcId] });

export const nameOf = ({ kind, id, detail }: Thing): string => `${kind} ${id}${detail ? ` (${detail})` : ""}`;

export const listed = (things: readonly Thing[]): string => things.map((thing) => `  ${nameOf(thing)}`).join("\n");
