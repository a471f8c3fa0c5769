import { type Draft, type Marked, noted, type Parts, some } from "../draft";
import type { Config } from "../spec";
import type { Field } from "./field";
import { type Subnet, subnetsOf, subnetsOfNewVpc, zonesOfNewVpc } from "./subnets";

const DEFAULT_CIDR = "192.168.0.0/16";
const UNKNOWN_VPC = "vpc-00000000000000000";

export interface Network {
  readonly vpc: Draft<Config["vpc"]>;
  /** Undefined for an existing VPC whose block the file does not give. */
  readonly cidr: Marked<string> | undefined;
  /** Those of an existing VPC, or else what the file says of a new one's. */
  readonly subnets: readonly Subnet[];
  readonly existing: boolean;
  /** Whether `vpc` lists all the subnets of a tier by zone. If not, their users must name them by id. */
  listed(tier: Subnet["tier"]): boolean;
  /** For `cluster.subnetIds`, where the VPC's private subnets will not do. */
  readonly controlPlaneIds?: Draft<string[]>;
  /** Private subnets reach AWS through endpoints, and nothing else. */
  readonly offline: boolean;
}

export function networkOf(root: Field, region: string): Network {
  const subnets = subnetsOf(root.at("vpc", "subnets"), region);
  const withIds = subnets.filter(({ id }) => id);
  return withIds.length >= 2 && !(root.at("vpc", "id").isWritten && !root.at("vpc", "id").isSet)
    ? existingVpc(root, subnets)
    : newVpc(root, region, subnets);
}

function existingVpc(root: Field, all: readonly Subnet[]): Network {
  const vpc = root.at("vpc");
  for (const { field, id } of all) {
    if (!id) field.report("eksctl looks this subnet up in AWS, and convert works offline. Give its id.");
    // Next to an id, a block only tells eksctl what to check.
    field.at("cidr").needless();
  }
  const subnets = all.filter(({ id }) => id);
  const tierOf = (tier: Subnet["tier"]): Subnet[] => subnets.filter((subnet) => subnet.tier === tier);
  const listed = (tier: Subnet["tier"]): boolean =>
    new Set(tierOf(tier).flatMap(({ zone }) => zone ?? [])).size === tierOf(tier).length;
  const byZone = (tier: Subnet["tier"]): Draft<Record<string, string>> =>
    listed(tier) ? some(Object.fromEntries(tierOf(tier).map(({ zone, id }) => [zone, id]))) : undefined;

  if (!vpc.at("id").isSet) vpc.at("id").report("eksctl finds the VPC from its subnets, and convert works offline.");
  // These only describe the VPC, which ekstack leaves as it is, as eksctl does.
  for (const field of [vpc.at("nat"), root.at("privateCluster", "skipEndpointCreation")]) field.needless();
  if (root.at("privateCluster", "enabled").flag() && !root.at("privateCluster", "skipEndpointCreation").flag()) {
    root.at("privateCluster", "enabled").leave("ekstack adds no endpoints to an existing VPC. Make sure it has them.");
  }
  root.at("availabilityZones").leave("the subnets of an existing VPC decide its zones.");

  const own = vpc.at("controlPlaneSubnetIDs");
  const enough = tierOf("private").length >= 2;
  const fallback = enough && listed("private") ? undefined : (enough ? tierOf("private") : subnets).map(({ id }) => id);
  return {
    vpc: {
      id: vpc.at("id").asText() ?? noted(UNKNOWN_VPC, "Replace this with the id of the subnets' VPC."),
      privateSubnetIds: byZone("private"),
      publicSubnetIds: byZone("public"),
    },
    cidr: vpc.at("cidr").asText(),
    subnets,
    existing: true,
    listed,
    controlPlaneIds: own.gives(some(own.asTexts())) ?? fallback,
    offline: false,
  };
}

function newVpc(root: Field, region: string, subnets: readonly Subnet[]): Network {
  const vpc = root.at("vpc");
  const needsTwo = "an existing VPC needs its id and those of two subnets, so ekstack will make a new one.";
  for (const field of [vpc.at("id"), vpc.at("controlPlaneSubnetIDs")]) field.leave(needsTwo);
  for (const { field, id, zone } of subnets) if (id || !zone) field.report(needsTwo);
  const planned = subnets.filter(({ id, zone }) => zone && !id);

  const cidr = vpc.at("cidr").asText() ?? noted(DEFAULT_CIDR, undefined);
  const zones = zonesOfNewVpc(root, region, planned);
  const privateCluster = root.at("privateCluster");
  const isolated = privateCluster.at("enabled").flag();
  const gateway = vpc.at("nat", "gateway");
  const nat = isolated ? "none" : gateway.oneOf({ HighlyAvailable: "per-zone", Single: "single", Disable: "none" });
  if (isolated && gateway.text() !== "Disable") gateway.leave("a fully private cluster has no NAT gateway.");
  const ipv6 =
    vpc.at("autoAllocateIPv6").flag() ||
    root.at("kubernetesNetworkConfig", "ipFamily").text()?.toLowerCase() === "ipv6";
  const publicManaged = root
    .at("managedNodeGroups")
    .items()
    .some((group) => !group.at("privateNetworking").flag());

  const settings: Parts<Config["vpc"]> = {
    cidr,
    zones,
    nat: noted(nat ?? "single", NAT_NOTES[nat ?? "single"]),
    subnets: subnetsOfNewVpc(cidr, zones.value, planned),
    publicIpOnLaunch: publicManaged || undefined,
    endpoints: some(privateCluster.at("additionalEndpointServices").asTexts()),
    ipv6: ipv6 || undefined,
    flowLogs: noted(false, "eksctl keeps no flow logs. Remove this line to have them."),
  };
  return { vpc: settings, cidr, subnets: planned, existing: false, listed: () => true, offline: nat === "none" };
}

const NAT_NOTES = {
  "per-zone": undefined,
  single: 'With one NAT gateway, losing its zone cuts every private node off. "per-zone" is safer.',
  none: "ekstack adds the interface endpoints that private nodes need, which are billed by the hour.",
} as const;
