import type { Network } from "../shared/interfaces";
import type { Problem } from "../shared/problems";
import { sortedEntries } from "./labels";

export interface Placement {
  readonly zones?: readonly string[];
  readonly subnetIds?: readonly string[];
  readonly subnets?: "private" | "public";
}

/** The zones in which a network has each kind of subnet. */
export type ZonesByTier = Readonly<Record<"private" | "public", readonly string[]>>;

export function zonesByTier(network: Network): ZonesByTier {
  return { private: Object.keys(network.privateSubnetIds), public: Object.keys(network.publicSubnetIds ?? {}) };
}

/** The chosen subnets of the network, as pairs of zone and id in the order of the alphabet. */
export function subnetsByZone(placement: Placement, network: Network): [zone: string, id: string][] {
  const ids = (placement.subnets === "public" ? network.publicSubnetIds : network.privateSubnetIds) ?? {};
  return sortedEntries(ids).filter(([zone]) => placement.zones?.includes(zone) ?? true);
}

export function subnetIdsOf(placement: Placement, network: Network): string[] {
  return [...(placement.subnetIds ?? subnetsByZone(placement, network).map(([, id]) => id))];
}

export function* placementProblems(placement: Placement, zones: ZonesByTier): Iterable<Problem> {
  if (placement.subnetIds) {
    if (placement.zones)
      yield { path: ["zones"], message: "subnetIds already decides the zones. Keep one of the two." };
    return;
  }
  const { subnets: tier = "private" } = placement;
  if (zones[tier].length === 0) {
    yield {
      path: [],
      message: `the VPC has no ${tier} subnets. List them in its ${tier}SubnetIds, or give subnetIds here.`,
    };
    return;
  }
  for (const [index, zone] of (placement.zones ?? []).entries()) {
    if (!zones[tier].includes(zone)) {
      const message = `the VPC has no ${tier} subnet in ${zone}. Use some of: ${zones[tier].join(", ")}.`;
      yield { path: ["zones", index], message };
    }
  }
}
