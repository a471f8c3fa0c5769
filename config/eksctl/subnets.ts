import { cidrProblem, prefixLength, subnetOf } from "../../modules/shared/cidr";
import type { VpcSettings } from "../../modules/vpc/schema";
import { defaultZones } from "../../modules/vpc/zones";
import { type Draft, Marked, noted, some } from "../draft";
import type { Field } from "./field";

const TIERS = ["public", "private"] as const;
const ZONE = /^[a-z-]+-\d[a-z]$/;

export interface Subnet {
  readonly field: Field;
  /** Its key in the file: a zone, or a name that groups refer to. */
  readonly name: string;
  readonly tier: (typeof TIERS)[number];
  readonly zone?: string;
  readonly id?: Marked<string>;
}

export function subnetsOf(subnets: Field, region: string): Subnet[] {
  return TIERS.flatMap((tier) =>
    subnets
      .at(tier)
      .entries()
      .map(([name, field]) => {
        const zone = field.at("az").text() ?? (ZONE.test(name) ? name : undefined);
        const id = field.gives(field.at("id").text());
        return { field, name, tier, id, zone: zone?.slice(0, -1) === region ? zone : undefined };
      }),
  );
}

/** The file's zones or, where eksctl would draw them at random, the first three and any that a group asks for. */
export function zonesOfNewVpc(root: Field, region: string, planned: readonly Subnet[]): Marked<Marked<string>[]> {
  const given = root.at("availabilityZones");
  const named = [...given.asTexts(), ...planned.map(({ zone = "", field }) => new Marked(zone, field))];
  if (distinct(named).length >= 2) return new Marked(distinct(named));

  const ofGroups = ["nodeGroups", "managedNodeGroups"]
    .flatMap((kind) => root.at(kind).items())
    .flatMap((group) => group.at("availabilityZones").asTexts());
  const usual = defaultZones(region).map((zone) => new Marked(zone));
  const asked = distinct([...named, ...ofGroups]);
  const zones = distinct([...asked, ...usual]).slice(0, Math.max(asked.length, usual.length));
  const note = "eksctl draws zones at random, so convert chose these. Check that your account has them.";
  return noted(
    zones.toSorted((a, b) => a.value.localeCompare(b.value)),
    note,
  );
}

function distinct(zones: readonly Marked<string>[]): Marked<string>[] {
  const seen = new Set<string>();
  return zones.filter(({ value }) => !seen.has(value) && seen.add(value));
}

/**
 * The blocks that the file gives, or else eksctl's: equal parts of the VPC, the public ones first. Ours would make
 * the public subnets, where eksctl puts nodes, an eighth of the size.
 */
export function subnetsOfNewVpc(
  cidr: Marked<string>,
  zones: readonly Marked<string>[],
  planned: readonly Subnet[],
): Draft<VpcSettings["subnets"]> {
  const given = TIERS.map((tier) => {
    const blocks = new Map<string | undefined, Marked<string> | undefined>();
    for (const { zone, field } of planned.filter((subnet) => subnet.tier === tier)) {
      if (blocks.has(zone)) field.discard(`ekstack makes one ${tier} subnet in a zone.`);
      else blocks.set(zone, field.at("cidr").asText());
    }
    return some(Object.fromEntries(blocks));
  });
  if (some(given))
    return cidr.from?.gives({ public: given[0], private: given[1] }) ?? { public: given[0], private: given[1] };

  const bits = Math.max(3, Math.ceil(Math.log2(2 * zones.length)));
  if (cidrProblem(cidr.value, "ipv4") || prefixLength(cidr.value) + bits > 28) return undefined;
  const blocks = (first: number): Record<string, Marked<string>> =>
    Object.fromEntries(
      zones.map(({ value, from }, index) => [value, new Marked(subnetOf(cidr.value, bits, first + index), from)]),
    );
  return noted({ public: blocks(0), private: blocks(zones.length) }, "The blocks that eksctl would give the subnets.");
}
