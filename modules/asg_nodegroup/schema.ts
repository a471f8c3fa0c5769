import { z } from "zod";
import {
  groupProblems,
  hardwareProblems,
  type Surroundings,
  surroundingProblems,
  templateProblems,
} from "../node/checks";
import { nodeShape } from "../node/schema";
import { type Problem, reporting } from "../shared/problems";
import { knownAs, orToken, setOf } from "../shared/values";
import { tagProblems } from "./tags";

const TERMINATION_POLICIES = [
  "AllocationStrategy",
  "ClosestToNextInstanceHour",
  "Default",
  "NewestInstance",
  "OldestInstance",
  "OldestLaunchTemplate",
] as const;

const targetGroupArn = orToken(
  knownAs(
    /^arn:[\w-]+:elasticloadbalancing:[\w-]+:\d{12}:targetgroup\/[\w-]+\/\w+$/,
    "the ARN of a target group",
    'Use the one that ends in ":targetgroup/<name>/<id>".',
  ),
);

const settings = z.strictObject({
  capacity: z.enum(["on-demand", "spot", "mixed"]).default("on-demand").describe("How instances are bought."),
  onDemand: z
    .strictObject({
      base: z.int().min(0).default(0).describe("The first nodes, over all zones together, which are all on-demand."),
      percent: z.int().min(0).max(100).default(0).describe("The share of on-demand nodes above the base."),
    })
    .optional()
    .describe("How much of mixed capacity is on-demand. The rest is spot."),
  spotAllocationStrategy: z
    .enum(["price-capacity-optimized", "capacity-optimized", "capacity-optimized-prioritized", "lowest-price"])
    .optional()
    .describe("How spot pools are chosen. By default price-capacity-optimized."),
  ...nodeShape,
  perZone: z
    .boolean()
    .optional()
    .describe("One ASG for each zone, so that the autoscaler can add a node where a volume is. By default true."),
  autoscaling: z.boolean().default(true).describe("Let the cluster autoscaler size the group between min and max."),
  terminationPolicies: setOf(z.enum(TERMINATION_POLICIES))
    .min(1)
    .default(["OldestLaunchTemplate", "OldestInstance"])
    .describe("Which instance Auto Scaling picks when the desired size is lowered by hand."),
  targetGroupArns: setOf(targetGroupArn).max(50).optional().describe("Target groups that every node is registered in."),
  maxInstanceLifetime: z
    .int()
    .min(86_400)
    .max(31_536_000)
    .optional()
    .describe("In seconds, the age at which Auto Scaling replaces a node. By default it never does."),
  accessEntry: z.boolean().optional().describe("Set false if roleArn may already join the cluster as a node."),
});

export const asgNodeGroupSchema = settings.superRefine(reporting(ownProblems));
export type AsgNodeGroupSettings = z.output<typeof settings>;
export type AsgNodeGroupConfig = z.input<typeof settings>;

function* ownProblems(group: AsgNodeGroupSettings): Iterable<Problem> {
  yield* groupProblems(group);
  yield* hardwareProblems(group);
  yield* templateProblems(group);
  if (group.capacity === "mixed" && !group.onDemand) {
    yield {
      path: ["capacity"],
      message: 'say how much of it is on-demand, as in "onDemand: { base: 2, percent: 25 }".',
    };
  }
  if (group.capacity !== "mixed" && group.onDemand) {
    yield {
      path: ["onDemand"],
      message: `this group is all ${group.capacity}. Set "capacity: mixed", or remove this.`,
    };
  }
  if (group.capacity === "on-demand" && group.spotAllocationStrategy) {
    yield {
      path: ["spotAllocationStrategy"],
      message: 'this group has no spot nodes. Set "capacity: spot", or remove this.',
    };
  }
  if (group.perZone && group.subnetIds) {
    yield { path: ["perZone"], message: "the zones of subnetIds are not known at synth. Use zones, or remove this." };
  }
  if (group.accessEntry !== undefined && !group.roleArn) {
    yield { path: ["accessEntry"], message: "this is for an existing role. Give roleArn, or remove this." };
  }
}

/** What the group must agree on with its cluster and network. */
export function* asgNodeGroupProblems(
  name: string,
  group: AsgNodeGroupSettings,
  around: Surroundings,
): Iterable<Problem> {
  yield* surroundingProblems(group, around);
  yield* tagProblems(around.cluster, name, group);
}
