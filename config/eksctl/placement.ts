import type { Placement } from "../../modules/node/placement";
import { type Marked, noted, some } from "../draft";
import type { Field } from "./field";
import type { Network } from "./network";
import type { Subnet } from "./subnets";

const PUBLIC_NOTE = "These nodes get public addresses, as under eksctl without privateNetworking. Private is safer.";

interface Placed {
  readonly subnets?: Marked<NonNullable<Placement["subnets"]>>;
  readonly zones?: Marked<string>[];
  readonly subnetIds?: (Marked<string> | undefined)[];
}

/** Where a group or, with its tier given, a Fargate profile runs. */
export function placementOf(network: Network, item: Field, only?: Subnet["tier"]): Placed {
  const tier = only ?? (item.at("privateNetworking").flag() ? "private" : "public");
  const subnets = tier === "public" ? noted(tier, PUBLIC_NOTE) : undefined;
  const named = item
    .at("subnets")
    .items()
    .map((field) => {
      const text = field.text();
      return { field, text, subnet: network.subnets.find(({ name, id }) => name === text || id?.value === text) };
    });

  if (!network.existing) {
    const zones = named.flatMap(
      ({ field, subnet }) => field.gives(subnet?.zone) ?? field.leave("the new VPC has no such subnet.") ?? [],
    );
    return { subnets, zones: some([...zones, ...(only ? [] : item.at("availabilityZones").asTexts())]) };
  }

  const subnetIds = named.map(
    ({ field, text, subnet }) =>
      field.gives(subnet?.id?.value ?? (text?.startsWith("subnet-") ? text : undefined)) ??
      field.leave("the file gives no id for this subnet."),
  );
  if (some(subnetIds)) return { subnets, subnetIds };

  const ofTier = network.subnets.filter((subnet) => subnet.tier === tier);
  if (ofTier.length === 0 && tier === "public") {
    item.at("privateNetworking").report("the VPC has no public subnets, so the group is in the private ones.");
    return placementOf(network, item, "private");
  }
  const zones = only ? [] : item.at("availabilityZones").asTexts();
  if (network.listed(tier)) return { subnets, zones: some(zones) };
  const inZones = ofTier.filter(({ zone }) => zones.some(({ value }) => value === zone));
  if (zones.length > 0 && ofTier.some(({ zone }) => !zone)) {
    item.at("availabilityZones").leave("the file does not say which zone each subnet is in.");
  }
  return { subnets, subnetIds: (inZones.length > 0 ? inZones : ofTier).map(({ id }) => id) };
}
