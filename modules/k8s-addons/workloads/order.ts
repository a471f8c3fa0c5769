import type { WorkloadSettings } from "./schema";

type Parts = Pick<WorkloadSettings, "charts" | "manifests">;

/** What each chart and set of manifests says that it needs, by such names as "charts.redis". */
export function declaredOrder({ charts, manifests }: Parts): Map<string, readonly string[]> {
  return new Map([
    ...Object.entries(charts).map(([name, { dependsOn = [] }]) => [`charts.${name}`, dependsOn] as const),
    ...Object.entries(manifests).map(([name, { dependsOn = [] }]) => [`manifests.${name}`, dependsOn] as const),
  ]);
}

/** All that these parts need, directly or not. */
export function neededBy(order: ReadonlyMap<string, readonly string[]>, parts: readonly string[]): Set<string> {
  const needed = new Set(parts.flatMap((part) => order.get(part) ?? []));
  for (const part of needed) for (const next of order.get(part) ?? []) needed.add(next);
  return needed;
}

/**
 * The declared order, and manifests after charts, which often bring their types. A set that a chart needs waits
 * only for the charts that need none, so no circle can come of this.
 */
function fullOrder(parts: Parts): Map<string, readonly string[]> {
  const order = declaredOrder(parts);
  const isManifests = (part: string): boolean => part.startsWith("manifests.");
  const charts = [...order.keys()].filter((part) => !isManifests(part));
  const early = neededBy(order, charts);
  const free = charts.filter((chart) => ![...neededBy(order, [chart])].some(isManifests));
  return new Map(
    [...order].map(([part, needs]) => [
      part,
      isManifests(part) ? [...needs, ...(early.has(part) ? free : charts)] : needs,
    ]),
  );
}

/** Each part with all that it waits for, and after all of that. */
export function installOrder(parts: Parts): [string, string[]][] {
  const order = fullOrder(parts);
  const steps = [...order.keys()].map((part): [string, string[]] => [part, [...neededBy(order, [part])]]);
  // A part needs more than any part that it needs.
  return steps.sort(([, a], [, b]) => a.length - b.length);
}

export function splitPart(part: string): [kind: string, name: string] {
  const dot = part.indexOf(".");
  return [part.slice(0, dot), part.slice(dot + 1)];
}
