import { splitName } from "../pod_role/schema";
import {
  commonSettings,
  entryOf,
  installed,
  namespaceOf,
  otherAddons,
  pinnedVersion,
  type Situation,
  settingsOf,
} from "./catalog";
import {
  DEFINITIONS_NAMESPACE,
  definitionsRelease,
  manifestsRelease,
  NAMESPACE_RELEASE,
  NODE_POOLS_RELEASE,
} from "./helm/names";
import { isChart } from "./versions";
import { partition } from "./workloads/objects";
import type { ServiceAccountSettings, WorkloadSettings } from "./workloads/schema";

// What a config installs. Without cdktf, for checks and commands.

export interface InstalledEksAddon {
  readonly name: string;
  /** Unless EKS chooses it. */
  readonly version?: string;
  /** It is in the cluster stack. */
  readonly beforeNodes: boolean;
}

export interface InstalledRelease {
  readonly name: string;
  readonly namespace: string;
  /** The part of the config that asks for it, such as `["charts", "redis"]`. */
  readonly path: readonly string[];
}

export function eksAddonsOf(it: Situation): InstalledEksAddon[] {
  const own = installed(it).filter((name) => !isChart(name));
  return [...own.map((name) => [name, commonSettings(it, name)] as const), ...otherAddons(it)].map(
    ([name, { version }]) => ({
      name,
      version: version ?? pinnedVersion(it, name),
      beforeNodes: Boolean(entryOf(name).beforeNodes),
    }),
  );
}

export function releasesOf(it: Situation & WorkloadSettings): InstalledRelease[] {
  const releases: InstalledRelease[] = [];
  const add = (name: string, namespace: string, ...path: string[]): number => releases.push({ name, namespace, path });
  for (const name of installed(it).filter(isChart)) {
    const pools = Object.keys(settingsOf(it, "karpenter").nodePools ?? {}).length > 0 ? [NODE_POOLS_RELEASE] : [];
    const names = name === "karpenter" ? ["karpenter-crd", name, ...pools] : [name];
    for (const each of names) add(each, namespaceOf(name), "addons", name);
  }
  for (const [namespace, path] of namespacesOf(it)) add(NAMESPACE_RELEASE, namespace, ...path);
  for (const [name, { namespace, objects }] of Object.entries(it.manifests)) {
    const { definitions, others } = partition(objects);
    if (definitions.length > 0) add(definitionsRelease(name), DEFINITIONS_NAMESPACE, "manifests", name);
    if (others.length > 0) add(manifestsRelease(name), namespace, "manifests", name);
  }
  for (const [name, { namespace }] of Object.entries(it.charts)) add(name, namespace, "charts", name);
  return releases;
}

/** Every namespace has a "default" account already. */
export function createsAccount(key: string, { create }: ServiceAccountSettings): boolean {
  return create ?? splitName(key).name !== "default";
}

/** The namespaces that service accounts and secrets need, each with one of the parts that need it. */
export function namespacesOf({ serviceAccounts, secrets }: WorkloadSettings): Map<string, string[]> {
  const accounts = Object.entries(serviceAccounts).filter(([key, account]) => createsAccount(key, account));
  const parts = [
    ...Object.keys(secrets).map((key) => ["secrets", key] as const),
    ...accounts.map(([key]) => ["serviceAccounts", key] as const),
  ];
  return new Map(parts.map(([kind, key]) => [splitName(key).namespace, [kind, key]]));
}
