import fc from "fast-check";
import { MOST_SLOTS, subnetPlan } from "../vpc/subnet-plan";
import { contains, overlaps, prefixLength } from "./cidr";
import { NAME_LIMITS, physicalName } from "./names";
import { suggest } from "./suggest";

describe("physical names", () => {
  const clusterName = fc.stringMatching(/^[A-Za-z0-9][\w-]{0,99}$/, { size: "max" });
  const kind = fc.constantFrom(...(Object.keys(NAME_LIMITS) as (keyof typeof NAME_LIMITS)[]));

  test("any legal cluster name gives a name that AWS takes", () => {
    fc.assert(
      fc.property(kind, clusterName, fc.string({ minLength: 1, maxLength: 300 }), (kind, name, purpose) => {
        const made = physicalName(kind, { name, region: "us-east-1" }, purpose);
        expect(made).toMatch(/^[A-Za-z0-9][\w-]*$/);
        expect(made.length).toBeLessThanOrEqual(NAME_LIMITS[kind]);
      }),
    );
  });

  test("clusters that differ only in their last letter, their case or their region get different roles", () => {
    fc.assert(
      fc.property(clusterName, (name) => {
        const stem = name.slice(0, 99);
        const owners = [
          { name: `${stem}a`, region: "us-east-1" },
          { name: `${stem}b`, region: "us-east-1" },
          { name: `${stem}A`, region: "us-east-1" },
          { name: `${stem}a`, region: "us-west-2" },
        ];
        expect(new Set(owners.map((owner) => physicalName("role", owner, "node").toLowerCase())).size).toBe(4);
      }),
    );
  });

  test("a security group's name never starts as an id does", () => {
    expect(physicalName("securityGroup", { name: "sg", region: "ap-southeast-1" }, "endpoints")).toMatch(
      /^sg_endpoints/,
    );
  });
});

describe("computed subnets", () => {
  const allZones = [..."abcdefg"].map((letter) => `us-east-1${letter}`);
  const zones = fc.shuffledSubarray(allZones, { minLength: 2 });
  const cidr = fc
    .tuple(fc.nat(255), fc.integer({ min: 16, max: 19 }))
    .map(([octet, length]) => `10.${octet}.0.0/${length}`);
  const plan = (cidr: string, zones: string[]) => subnetPlan({ cidr, zones, subnets: {}, controlPlaneSubnets: true });

  test("follow cookpad's arithmetic", () => {
    const cidrs = (tier: string) =>
      plan("10.0.0.0/16", allZones.slice(0, 3)).flatMap((subnet) => (subnet.tier === tier ? [subnet.cidr] : []));
    expect(cidrs("public")).toEqual(["10.0.0.0/22", "10.0.4.0/22", "10.0.8.0/22"]);
    expect(cidrs("private")).toEqual(["10.0.32.0/19", "10.0.64.0/19", "10.0.96.0/19"]);
  });

  test("lie inside the VPC, never overlap, and are no smaller than AWS allows", () => {
    fc.assert(
      fc.property(cidr, zones, (cidr, zones) => {
        const subnets = plan(cidr, zones);
        const misfits = subnets.filter(
          (subnet) =>
            !contains(cidr, subnet.cidr) ||
            prefixLength(subnet.cidr) > 28 ||
            subnets.some((other) => other !== subnet && overlaps(other.cidr, subnet.cidr)),
        );
        expect(misfits).toEqual([]);
        expect(new Set(subnets.map(({ ipv6Block }) => ipv6Block)).size).toBe(subnets.length);
      }),
      { numRuns: 30 },
    );
  });

  test("stay where they are when other zones come, go or change places", () => {
    expect(allZones).toHaveLength(MOST_SLOTS);
    fc.assert(
      fc.property(cidr, zones, (cidr, zones) => {
        expect(plan(cidr, zones)).toEqual(plan(cidr, allZones).filter(({ zone }) => zones.includes(zone)));
      }),
    );
  });
});

test.each([
  ["nodegroups", 'Did you mean "nodeGroups"?'],
  ["node_groups", 'Did you mean "nodeGroups"?'],
  ["version", 'Did you mean "kubernetesVersion"?'],
  ["colour", "Use one of: nodeGroups, kubernetesVersion."],
])("the fix for the unknown word %s", (word, fix) => {
  expect(suggest(word, ["nodeGroups", "kubernetesVersion"])).toBe(fix);
});
