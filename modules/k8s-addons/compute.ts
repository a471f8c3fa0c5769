import { taintsOf } from "../node/labels";
import type { NodeSettings } from "../node/schema";

export type GroupTraits = Partial<
  Pick<NodeSettings, "min" | "max" | "taints" | "os" | "gpu" | "instanceTypes" | "subnets">
> & { readonly autoscaling?: boolean };

/** What pods can run on, in the config's own keys. It decides which add-ons are on by default, and how they run. */
export interface Compute {
  /**
   * Self-managed groups, by name.
   * @default none
   */
  readonly nodeGroups?: Readonly<Record<string, GroupTraits>>;
  /** @default none */
  readonly managedNodeGroups?: Readonly<Record<string, GroupTraits>>;
  /** @default none */
  readonly fargateProfiles?: Readonly<Record<string, { readonly selectors: readonly Selector[] }>>;
  /**
   * Auto Mode's built-in node pools, which may be none.
   * @default Auto Mode is off
   */
  readonly autoModePools?: readonly string[];
  /**
   * Private subnets have no route to the internet.
   * @default false
   */
  readonly isolated?: boolean;
}

interface Selector {
  readonly namespace: string;
  readonly labels?: Readonly<Record<string, string>>;
}

/** The taint that keeps a group for add-ons. */
export const SYSTEM_TAINT = "CriticalAddonsOnly";

export function groupsOf(compute: Compute): GroupTraits[] {
  return [...Object.values(compute.nodeGroups ?? {}), ...Object.values(compute.managedNodeGroups ?? {})];
}

export function admitsAddons(group: Pick<GroupTraits, "taints">): boolean {
  return taintsOf(group).every(({ key, effect }) => key === SYSTEM_TAINT || effect === "PreferNoSchedule");
}

/** How many nodes that add-ons tolerate are always there. The autoscaler cannot start itself from zero. */
export function steadyNodes(compute: Compute): number {
  return groupsOf(compute)
    .filter(admitsAddons)
    .reduce((sum, group) => sum + (group.min ?? 0), 0);
}

/** Whether a profile takes pods with these labels or, without labels, whether one may take any of the namespace. */
export function fargateTakes(compute: Compute, namespace: string, labels?: Readonly<Record<string, string>>): boolean {
  const fits = (selector: Selector): boolean =>
    matches(selector.namespace, namespace) &&
    (!labels || Object.entries(selector.labels ?? {}).every(([key, value]) => matches(value, labels[key])));
  return Object.values(compute.fargateProfiles ?? {}).some((profile) => profile.selectors.some(fits));
}

/** Fargate's wildcards, without a regular expression's backtracking. */
function matches(pattern: string, text: string | undefined): boolean {
  if (text === undefined) return false;
  let ends = [0];
  for (const mark of pattern) {
    const [first] = ends;
    if (first === undefined) return false;
    ends =
      mark === "*"
        ? Array.from({ length: text.length - first + 1 }, (_, skipped) => first + skipped)
        : ends.filter((at) => at < text.length && (mark === "?" || mark === text[at])).map((at) => at + 1);
  }
  return ends.includes(text.length);
}
