import { z } from "zod";
import { asgNodeGroupSchema } from "../asg_nodegroup/schema";
import { groupProblems, hardwareProblems, templateProblems } from "../node/checks";
import { hasGpu } from "../node/identity";
import { taintsOf } from "../node/labels";
import { nodeShape, templateShape } from "../node/schema";
import { type Problem, reporting } from "../shared/problems";
import { ec2Id, knownAs, orToken, setOf } from "../shared/values";

const LONGEST_KEY = 63;

const countOrShare = z.union([
  z.int().min(1).max(100),
  knownAs(/^([1-9]\d?|100)%$/, "a number or a percentage", 'Use one such as 2 or "25%".'),
]);

const repair = z.strictObject({
  maxUnhealthy: countOrShare.optional().describe("Stop repairing when more nodes than this are unhealthy."),
  maxParallel: countOrShare.optional().describe("How many nodes may be repaired at once."),
});

const ownTemplate = z.strictObject({
  id: ec2Id("lt").describe("The template's id."),
  version: z
    .union([
      z.int().min(1),
      orToken(knownAs(/^[1-9]\d*$/, "a version's number", "Give the number: EKS does not follow $Latest.")),
    ])
    .describe("Its version. A new one replaces every node."),
});

const shape = {
  capacity: z.enum(["on-demand", "spot"]).default("on-demand").describe("How instances are bought."),
  ...nodeShape,
  maxUnavailable: countOrShare
    .optional()
    .describe('How many nodes EKS replaces at once, such as 2 or "25%". By default 1.'),
  repair: z
    .union([z.boolean(), repair])
    .optional()
    .describe("Let EKS replace unhealthy nodes. By default it does not."),
  amiType: knownAs(
    /^(CUSTOM|(AL2|AL2023|BOTTLEROCKET|WINDOWS)_\w+)$/,
    "an AMI type",
    'Use one such as "BOTTLEROCKET_x86_64_FIPS".',
  )
    .optional()
    .describe("EKS's name for the image. By default from os, architecture and gpu."),
  releaseVersion: knownAs(/^\d[\w.-]*$/, "a release", 'Use one such as "1.36.1-20261201".')
    .optional()
    .describe("Pin the image to a release. By default the newest at the time of each update."),
  physicalName: knownAs(
    /^[A-Za-z0-9][\w-]{0,62}$/,
    "a name that EKS takes",
    "Use up to 63 letters, digits, hyphens and underscores.",
  )
    .optional()
    .describe("Its exact name in EKS. Such a group cannot be replaced, since the new one comes first."),
  launchTemplate: z
    .union([ownTemplate, z.literal(false)])
    .optional()
    .describe("A launch template of your own, or false for none. By default ekstack makes one."),
  sshSourceSecurityGroupIds: setOf(ec2Id("sg"))
    .optional()
    .describe('With "launchTemplate: false" and an sshKeyName: who may connect. An empty list lets anyone.'),
  autoscaling: z
    .literal(
      true,
      "EKS always offers a managed group to the autoscaler. Set min and max alike, or move it to nodeGroups.",
    )
    .optional()
    .describe("Always true."),
};

const settings = z.strictObject(shape, {
  error: (issue) =>
    issue.code === "unrecognized_keys" && issue.keys.every((key) => Object.hasOwn(asgNodeGroupSchema.shape, key))
      ? "only a self-managed group can honour this. Remove it, or move the group to nodeGroups."
      : undefined,
});

export const managedNodeGroupSchema = settings.superRefine(reporting(ownProblems));
export type ManagedNodeGroupSettings = z.output<typeof settings>;
export type ManagedNodeGroupConfig = z.input<typeof settings>;

/** EKS's name for the group's image. */
export function amiTypeOf(group: ManagedNodeGroupSettings): string {
  if (group.amiType) return group.amiType;
  if (group.ami) return "CUSTOM";
  const variant = hasGpu(group) ? "_NVIDIA" : group.os === "al2023" ? "_STANDARD" : "";
  return amiFamily(group) + variant;
}

function amiFamily({ os, architecture }: ManagedNodeGroupSettings): string {
  return `${os.toUpperCase()}_${architecture === "arm64" ? "ARM_64" : "x86_64"}`;
}

function* ownProblems(group: ManagedNodeGroupSettings): Iterable<Problem> {
  yield* groupProblems(group);
  if (group.launchTemplate === undefined) {
    yield* templateProblems(group);
    if (group.amiType && !group.amiType.startsWith(group.ami ? "CUSTOM" : amiFamily(group))) {
      yield {
        path: ["amiType"],
        message: "this does not fit the group's os, architecture and ami. Set those to match, or remove it.",
      };
    }
  } else {
    yield* foreignTemplateProblems(group);
  }
  // The image of a group that ekstack did not make is whatever its type says.
  if (group.launchTemplate === undefined || !group.amiType) yield* hardwareProblems(group);

  if (group.max === 0)
    yield { path: ["max"], message: 'EKS wants room for one node. Use 1, and "ekstack drain" to empty the group.' };
  if (group.sshSourceSecurityGroupIds && !(group.launchTemplate === false && group.sshKeyName)) {
    const message = 'this needs "launchTemplate: false" and an sshKeyName. With a template, use securityGroupIds.';
    yield { path: ["sshSourceSecurityGroupIds"], message };
  }
  for (const key of ["releaseVersion", "kubernetesVersion"] as const) {
    if (group[key] && amiTypeOf(group) === "CUSTOM")
      yield { path: [key], message: "an image of your own decides this. Remove it." };
  }
  yield* labelProblems(group);
}

function* foreignTemplateProblems(group: ManagedNodeGroupSettings): Iterable<Problem> {
  const none = group.launchTemplate === false;
  const fix = none ? 'Remove "launchTemplate: false"' : "Set it in your launch template";
  const message = `this goes into the launch template that ekstack makes. ${fix}, or remove this.`;
  for (const key of Object.keys(templateShape) as (keyof typeof templateShape)[]) {
    if (none && key === "volume") {
      for (const field of Object.keys(group.volume ?? {})) if (field !== "size") yield { path: [key, field], message };
    } else if (group[key] !== undefined && !(none && key === "sshKeyName")) {
      yield { path: [key], message };
    }
  }
  if (none && group.sshKeyName && !group.sshSourceSecurityGroupIds) {
    const open =
      "EKS would open port 22 to the internet. Say who may connect in sshSourceSecurityGroupIds; [] lets anyone.";
    yield { path: ["sshKeyName"], message: open };
  }
  if (none && group.amiType === "CUSTOM") {
    yield { path: ["amiType"], message: "an image of your own needs a launch template. Name one in launchTemplate." };
  }
}

/** EKS is stricter than Kubernetes. */
function* labelProblems(group: ManagedNodeGroupSettings): Iterable<Problem> {
  const tooLong = `EKS takes keys of up to ${LONGEST_KEY} characters, prefix included. Shorten it.`;
  for (const [key, value] of Object.entries(group.labels)) {
    const path = ["labels", key];
    if (key.length > LONGEST_KEY) yield { path, message: tooLong };
    if (value === "") yield { path, message: 'EKS takes no empty label. Give it a value, such as "true".' };
    if (/^(eks\.amazonaws\.com|kubernetes\.io)\//.test(key)) {
      yield { path, message: 'EKS keeps this prefix for itself. Use one of your own, such as "example.com/".' };
    }
  }
  for (const { key } of taintsOf(group)) {
    if (key.length > LONGEST_KEY) yield { path: ["taints", key], message: tooLong };
  }
}
