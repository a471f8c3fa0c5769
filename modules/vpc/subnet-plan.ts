import { prefixLength, subnetOf } from "../shared/cidr";
import type { VpcSettings } from "./schema";

export const SUBNET_TIERS = ["public", "private", "controlPlane"] as const;
export type SubnetTier = (typeof SUBNET_TIERS)[number];

/** Of the VPC's eight parts the first holds the small subnets, and each of the others a private one. */
export const MOST_SLOTS = 7;

export interface PlannedSubnet {
  readonly tier: SubnetTier;
  readonly zone: string;
  readonly cidr: string;
  /** Which /64 of the VPC's IPv6 /56 it gets. */
  readonly ipv6Block: number;
}

/** By the zone's letter, not by its place in a list, so that no other zone's coming or going moves it. */
export function slotOf(zone: string): number {
  return zone.charCodeAt(zone.length - 1) - "a".charCodeAt(0);
}

export function subnetPlan(
  vpc: Pick<VpcSettings, "cidr" | "zones" | "subnets" | "controlPlaneSubnets">,
): PlannedSubnet[] {
  const tiers = SUBNET_TIERS.filter((tier) => tier !== "controlPlane" || vpc.controlPlaneSubnets);
  return tiers.flatMap((tier, index) =>
    vpc.zones.toSorted().map((zone) => ({
      tier,
      zone,
      cidr: vpc.subnets[tier]?.[zone] ?? computedCidr(vpc.cidr, tier, slotOf(zone)),
      ipv6Block: index * 32 + slotOf(zone),
    })),
  );
}

function computedCidr(cidr: string, tier: SubnetTier, slot: number): string {
  if (tier === "private") return subnetOf(cidr, 3, slot + 1);
  if (tier === "public") return subnetOf(cidr, 6, slot);
  // No zone has the eighth public block, so the control plane's subnets share it.
  const spare = subnetOf(cidr, 6, MOST_SLOTS);
  return subnetOf(spare, Math.max(3, 27 - prefixLength(spare)), slot);
}
