import { z } from "zod";
import { contains, overlaps, prefixLength } from "../shared/cidr";
import { logRetentionDays } from "../shared/log-retention";
import { type Problem, reporting } from "../shared/problems";
import { ec2Id, ipv4Cidr, knownAs, setOf, zone } from "../shared/values";
import { MOST_SLOTS, SUBNET_TIERS, slotOf, subnetPlan } from "./subnet-plan";

const cidrsByZone = z.record(zone, ipv4Cidr).optional();
const idsByZone = z.record(zone, ec2Id("subnet"));

const ownVpc = z.strictObject({
  cidr: ipv4Cidr.default("10.0.0.0/16").describe("The VPC's addresses, from /16 to /22. Fixed at creation."),
  zones: setOf(zone).min(2).describe("Each zone gets a public and a private subnet, placed by the zone's letter."),
  nat: z
    .enum(["per-zone", "single", "none"])
    .default("per-zone")
    .describe("NAT gateways. With none, interface endpoints stand in for what a cluster needs from AWS."),
  natZone: zone.optional().describe("The zone of a single NAT gateway. By default the first zone of the alphabet."),
  subnets: z
    .strictObject({
      public: cidrsByZone.describe("A public subnet's CIDR block by zone, in place of the computed one."),
      private: cidrsByZone.describe("A private subnet's CIDR block by zone, in place of the computed one."),
      controlPlane: cidrsByZone.describe("A control-plane subnet's CIDR block by zone, in place of the computed one."),
    })
    .prefault({})
    .describe("Explicit CIDR blocks."),
  controlPlaneSubnets: z.boolean().default(false).describe("Give the control plane small subnets of its own."),
  publicIpOnLaunch: z
    .boolean()
    .default(false)
    .describe("Give a public address to whatever starts in a public subnet. EKS wants it for public managed groups."),
  endpoints: setOf(knownAs(/^[a-z0-9][a-z0-9.-]*$/, "the name of a service", 'Use one such as "secretsmanager".'))
    .default([])
    .describe('More interface endpoints, by service, such as "secretsmanager".'),
  flowLogs: z
    .union([
      z.boolean(),
      z.strictObject({
        traffic: z.enum(["all", "accept", "reject"]).optional().describe("Which traffic is logged. By default reject."),
        retentionDays: logRetentionDays.optional().describe("How long the logs are kept. By default 365 days."),
      }),
    ])
    .default(false)
    .describe("Flow logs in CloudWatch, encrypted with a key of their own."),
  ipv6: z.boolean().default(false).describe("Give the VPC and its subnets IPv6 addresses too."),
});

export const vpcSchema = ownVpc.superRefine(reporting(vpcProblems));

export const existingVpcSchema = z.strictObject({
  id: ec2Id("vpc").describe("An existing VPC, in place of one that ekstack makes."),
  privateSubnetIds: idsByZone.default({}).describe("Its private subnets, by zone."),
  publicSubnetIds: idsByZone.default({}).describe("Its public subnets, by zone."),
  controlPlaneSubnetIds: idsByZone.optional().describe("Its subnets for the control plane, by zone."),
});

export type VpcSettings = z.output<typeof ownVpc>;
export type ExistingVpc = z.output<typeof existingVpcSchema>;

function* vpcProblems(vpc: VpcSettings): Iterable<Problem> {
  if (prefixLength(vpc.cidr) < 16) {
    yield { path: ["cidr"], message: `AWS makes no VPC as large as ${vpc.cidr}. Use a /16 or smaller.` };
    return;
  }
  if (vpc.natZone && (vpc.nat !== "single" || !vpc.zones.includes(vpc.natZone))) {
    yield {
      path: ["natZone"],
      message: 'this places a single NAT gateway. Set "nat: single" and name one of the zones.',
    };
  }
  if (vpc.subnets.controlPlane && !vpc.controlPlaneSubnets) {
    yield { path: ["subnets", "controlPlane"], message: 'no such subnets are made. Set "controlPlaneSubnets: true".' };
  }
  for (const tier of SUBNET_TIERS) {
    for (const name of Object.keys(vpc.subnets[tier] ?? {}).filter((each) => !vpc.zones.includes(each))) {
      yield {
        path: ["subnets", tier, name],
        message: `the VPC has no zone ${name}. Add it to the zones, or remove this.`,
      };
    }
  }
  const unplaced = vpc.zones.findIndex((name) => slotOf(name) >= MOST_SLOTS && !hasExplicitCidrs(vpc, name));
  if (unplaced >= 0) {
    const message = "only the zones a to g have computed subnets. Give this one's CIDR blocks under subnets.";
    yield { path: ["zones", unplaced], message };
    return;
  }
  yield* subnetProblems(vpc);
}

function hasExplicitCidrs({ subnets, controlPlaneSubnets }: VpcSettings, name: string): boolean {
  return SUBNET_TIERS.every((tier) => subnets[tier]?.[name] || (tier === "controlPlane" && !controlPlaneSubnets));
}

function* subnetProblems(vpc: VpcSettings): Iterable<Problem> {
  if (prefixLength(vpc.cidr) > 22 && !vpc.zones.every((name) => hasExplicitCidrs(vpc, name))) {
    const message = `${vpc.cidr} is too small to be cut into subnets for its zones. Use a /22 or larger, or give every subnet's CIDR block.`;
    yield { path: ["cidr"], message };
    return;
  }
  const plan = subnetPlan(vpc);
  for (const subnet of plan) {
    const { tier, zone: name, cidr } = subnet;
    const explicit = vpc.subnets[tier]?.[name] !== undefined;
    const path = explicit ? ["subnets", tier, name] : ["cidr"];
    const other = explicit && plan.find((each) => each !== subnet && overlaps(each.cidr, cidr));
    if (!contains(vpc.cidr, cidr)) {
      yield { path, message: `${cidr} is not inside the VPC's ${vpc.cidr}. Use a block that is.` };
    } else if (prefixLength(cidr) > 28) {
      yield { path, message: `the ${tier} subnet of ${name}, ${cidr}, is smaller than AWS's /28. Use a larger block.` };
    } else if (other) {
      yield {
        path,
        message: `${cidr} overlaps the ${other.tier} subnet of ${other.zone}, ${other.cidr}. Use a free block.`,
      };
    }
  }
}
