/** What EKS remembers, and what every action is given. */
import type * as Eks from "@aws-sdk/client-eks";
import type { Kubernetes } from "../kubernetes";
import { ACCOUNT_ID, type Caller, type World } from "../world";
import type { Account } from "./account";
import { found, inUse } from "./errors";

export interface AccessRecord {
  readonly entry: Eks.AccessEntry;
  readonly policies: Map<string, Eks.AssociatedAccessPolicy>;
}

export interface NodegroupRecord {
  readonly nodegroup: Eks.Nodegroup;
  /** The name of its instance profile and of EKS's own launch template. */
  readonly ownName: string;
  readonly groupName: string;
}

export interface UpdateRecord {
  readonly update: Eks.Update;
  readonly nodegroupName?: string;
  readonly addonName?: string;
}

export interface ClusterRecord {
  readonly name: string;
  readonly region: string;
  readonly account: Account;
  readonly cluster: Eks.Cluster;
  readonly creator: string;
  readonly zones: readonly string[];
  readonly accessEntries: Map<string, AccessRecord>;
  readonly addons: Map<string, Eks.Addon>;
  readonly associations: Map<string, Eks.PodIdentityAssociation>;
  readonly fargateProfiles: Map<string, { readonly profile: Eks.FargateProfile; readonly zones: readonly string[] }>;
  readonly identityProviders: Map<string, Eks.OidcIdentityProviderConfig>;
  readonly nodegroups: Map<string, NodegroupRecord>;
  readonly updates: Map<string, UpdateRecord>;
  interfaceIds: string[];
  /** The version that a rollback may return to. */
  upgradedFrom?: string;
  kubernetes?: Kubernetes;
}

export interface Call {
  readonly region: string;
  readonly caller: Caller;
  readonly account: Account;
  /** Those of the region, by name. */
  readonly clusters: Map<string, ClusterRecord>;
  readonly log: World["log"];
  startKubernetes(record: ClusterRecord): Promise<Kubernetes>;
}

/** A request whose required members have been seen to be there. */
export type Input<T> = { [K in keyof T]: Exclude<T[K], undefined> };

export type RunningCluster = ClusterRecord & { readonly kubernetes: Kubernetes };

export function partitionOf(region: string): string {
  if (region.startsWith("cn-")) return "aws-cn";
  return region.startsWith("us-gov-") ? "aws-us-gov" : "aws";
}

export const arnOf = (region: string, ...resource: string[]): string =>
  `arn:${partitionOf(region)}:eks:${region}:${ACCOUNT_ID}:${resource.join("/")}`;

export const clusterNamed = (call: Call, name: string): ClusterRecord =>
  found(call.clusters.get(name), `No cluster found for name: ${name}.`);

/** A cluster that can take changes to what is in it. */
export function runningCluster(call: Call, name: string): RunningCluster {
  const record = clusterNamed(call, name);
  const { status } = record.cluster;
  if (status !== "ACTIVE" && status !== "UPDATING") throw inUse(`Cluster ${name} is in ${status} state.`);
  return record as RunningCluster;
}
