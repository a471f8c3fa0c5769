import type { ZonesByTier } from "../node/placement";
import { maxOf } from "../node/schema";
import type { Owner } from "../shared/interfaces";
import { physicalName } from "../shared/names";
import type { AsgNodeGroupSettings } from "./schema";

/** One of a group's ASGs, with its share of the group's totals. */
export interface AsgLayout {
  readonly name: string;
  /** Undefined for the single ASG of a group that is not split by zone. */
  readonly zone?: string;
  readonly min: number;
  readonly max: number;
  readonly onDemandBase: number;
}

/** The name of a group's launch template, and the start of its ASGs' names. */
export function baseName(cluster: Owner, name: string): string {
  return physicalName("launchTemplate", cluster, name);
}

export function asgsOf(cluster: Owner, name: string, group: AsgNodeGroupSettings, network: ZonesByTier): AsgLayout[] {
  const perZone = group.perZone ?? !group.subnetIds;
  const zones = perZone ? (group.zones ?? network[group.subnets]).toSorted() : [undefined];
  return zones.map((zone, index) => ({
    name: `${baseName(cluster, name)}-${zone ?? "all"}`,
    zone,
    min: share(group.min, zones.length, index),
    max: share(maxOf(group), zones.length, index),
    onDemandBase: share(group.onDemand?.base ?? 0, zones.length, index),
  }));
}

/** The shares add up to the total, and a larger total never has a smaller share: no minimum is above its maximum. */
function share(total: number, parts: number, index: number): number {
  return Math.floor(total / parts) + (index < total % parts ? 1 : 0);
}
