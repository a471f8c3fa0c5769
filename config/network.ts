import { placementProblems } from "../modules/cluster/schema";
import { overlaps } from "../modules/shared/cidr";
import { type Problem, under } from "../modules/shared/problems";
import { zoneProblems } from "../modules/vpc/zones";
import type { Check } from "./check";
import type { Spec } from "./spec";

export interface NetworkZones {
  readonly private: readonly string[];
  readonly public: readonly string[];
  /** Where the control plane could be, whether in subnets of its own or in the private ones. */
  readonly controlPlane: readonly string[];
}

/** The zones that have a subnet of each kind, in the order of the alphabet. */
export function zonesOf({ vpc }: Pick<Spec, "vpc">): NetworkZones {
  if (!("id" in vpc)) {
    const zones = vpc.zones.toSorted();
    return { private: zones, public: zones, controlPlane: zones };
  }
  return {
    private: Object.keys(vpc.privateSubnetIds).sort(),
    public: Object.keys(vpc.publicSubnetIds).sort(),
    controlPlane: Object.keys(vpc.controlPlaneSubnetIds ?? vpc.privateSubnetIds).sort(),
  };
}

function* zonesInRegion(spec: Spec): Iterable<Problem> {
  const { vpc, region } = spec;
  if (!("id" in vpc)) {
    yield* zoneProblems(region, vpc.zones, (_, index) => ["vpc", "zones", index]);
    return;
  }
  for (const key of ["privateSubnetIds", "publicSubnetIds", "controlPlaneSubnetIds"] as const) {
    yield* zoneProblems(region, Object.keys(vpc[key] ?? {}), (zone) => ["vpc", key, zone]);
  }
}

function controlPlaneFits(spec: Spec): Iterable<Problem> {
  const context = { adopted: spec.adopted, zones: zonesOf(spec).controlPlane };
  return under(["cluster"], placementProblems(spec.cluster, context));
}

function* addressesFit({ vpc, cluster }: Spec): Iterable<Problem> {
  if ("id" in vpc) return;
  if (cluster.serviceCidr && overlaps(cluster.serviceCidr, vpc.cidr)) {
    const free = overlaps(vpc.cidr, "172.20.0.0/16") ? "10.100.0.0/16" : "172.20.0.0/16";
    const message = `${cluster.serviceCidr} overlaps vpc.cidr, ${vpc.cidr}. Use a block outside it, such as ${free}.`;
    yield { path: ["cluster", "serviceCidr"], message };
  }
  if (cluster.ipFamily === "ipv6" && !vpc.ipv6) {
    yield { path: ["cluster", "ipFamily"], message: 'the VPC has no IPv6 addresses. Set "ipv6: true" under vpc.' };
  }
  if (cluster.subnetIds) {
    yield {
      path: ["cluster", "subnetIds"],
      message: "this is for an existing VPC. Use cluster.zones with ekstack's own.",
    };
  }
}

export const networkChecks: readonly Check[] = [zonesInRegion, controlPlaneFits, addressesFit];
