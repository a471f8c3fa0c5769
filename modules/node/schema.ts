import { isIP } from "node:net";
import { z } from "zod";
import { permissionShape } from "../pod_role/schema";
import { POLICY_LIMITS } from "../shared/policy";
import { parseProps } from "../shared/problems";
import { ec2Id, knownAs, orToken, policyArn, roleArn, setOf, tags, zone } from "../shared/values";
import { INSTANCE_FAMILIES } from "./instance-types";
import { kubeletSchema } from "./kubelet";
import { nodeLabels, nodeTaints } from "./labels";
import { volumeSchema } from "./volume";

/** It becomes a label's value, and part of physical names. */
export const groupName = knownAs(
  /^[A-Za-z0-9]([\w-]{0,61}[A-Za-z0-9])?$/,
  "a name for a group",
  "Use up to 63 letters, digits, hyphens and underscores, starting and ending with a letter or digit.",
);

/** Throws, as for any other prop, if a construct was given a name that no group can have. */
export function parseName(where: Parameters<typeof parseProps>[0], name: string): void {
  parseProps(where, z.object({ name: groupName }), { name });
}

export const instanceType = knownAs(
  /^[a-z][a-z0-9-]*\.[a-z0-9-]+$/,
  "an instance type",
  'Use one such as "m7i.large".',
);

const nodeCount = z.int().min(0).max(100_000);
const DEFAULT_MAX = 12;
/** Beside the three that every node needs. */
export const MOST_POLICIES = POLICY_LIMITS.attached - 3;

/** Where pods or nodes get their addresses. */
export const placementShape = {
  zones: setOf(zone).min(1).optional().describe("Some of the VPC's zones. By default all of them."),
  subnetIds: setOf(ec2Id("subnet")).min(1).optional().describe("Exact subnets, in place of the VPC's own."),
};

const bottlerocket = z.strictObject({
  settings: z
    .looseObject({
      // Bottlerocket does not boot with a number here, which is how people write most of them.
      kernel: z
        .looseObject({ sysctl: z.record(z.string(), z.string()).optional().describe("Kernel parameters, by name.") })
        .optional()
        .describe("The kernel's settings."),
    })
    .optional()
    .describe("More of Bottlerocket's settings, as they stand under [settings]. They win over ekstack's."),
  adminContainer: z
    .union([
      z.boolean(),
      z.strictObject({
        superpowered: z.boolean().optional().describe("Give it root on the host. By default true."),
        source: z.string().min(1).optional().describe("Its image. By default Bottlerocket's own."),
      }),
    ])
    .optional()
    .describe("Run the admin container, which serves SSH. By default only when there is an sshKeyName."),
});

/** The settings that go into a launch template. None has a default here: a managed group may have no template. */
export const templateShape = {
  ami: ec2Id("ami").optional().describe("An image of your own, built on the group's os. By default AWS's."),
  volume: volumeSchema.optional().describe("The encrypted volume that holds images and pods' files."),
  instanceStorage: z
    .union([z.boolean(), z.literal("raid10")])
    .optional()
    .describe("Put containerd and the kubelet on the NVMe disks, striped; or, on AL2023, mirrored too (raid10)."),
  sshKeyName: orToken(knownAs(/^[ -~]{1,255}$/, "a key pair's name", "Use the name that EC2 lists."))
    .optional()
    .describe("An EC2 key pair. By default none: SSM gives a shell without it."),
  securityGroupIds: setOf(ec2Id("sg")).max(15).optional().describe("More security groups, beside the cluster's."),
  metadataHopLimit: z
    .int()
    .min(1)
    .max(64)
    .optional()
    .describe("By default 1, which keeps pods from instance metadata and so from the node's role."),
  detailedMonitoring: z.boolean().optional().describe("Pay for EC2's metrics every minute, in place of every five."),
  kubelet: kubeletSchema.optional().describe("These and any other fields of KubeletConfiguration."),
  clusterDns: orToken(z.string().refine(isAddress, 'this is not an IP address. Use one such as "169.254.20.10".'))
    .optional()
    .describe("The name server that pods are given. By default the cluster's."),
  userData: z
    .union([z.string(), z.array(z.string())])
    .optional()
    .describe("For AL2023: a script, a cloud-config or a NodeConfig, or a list of them."),
  bottlerocket: bottlerocket.optional().describe("Settings for Bottlerocket alone."),
};

/** What self-managed and managed groups have in common. */
export const nodeShape = {
  min: nodeCount.default(0).describe("Fewest nodes, over all zones together."),
  max: nodeCount.optional().describe("Most nodes, over all zones together. By default 12, or min if that is more."),
  instanceTypes: setOf(instanceType)
    .min(1)
    .max(20)
    .optional()
    .describe("Exact types, best first, in place of a family. Keep them to one size: the autoscaler assumes it."),
  instanceFamily: z.enum(INSTANCE_FAMILIES).optional().describe("A preset of types. By default general-purpose."),
  instanceSize: knownAs(/^[a-z0-9]+$/, "a size", 'Use one such as "xlarge".')
    .optional()
    .describe("The size of the family's types. By default large."),
  architecture: z.enum(["x86_64", "arm64"]).default("x86_64").describe("The processor."),
  os: z.enum(["al2023", "bottlerocket"]).default("al2023").describe("The operating system."),
  gpu: z.boolean().optional().describe("Use the NVIDIA image. By default when every type has an NVIDIA GPU."),
  kubernetesVersion: knownAs(/^1\.[1-9]\d{0,2}$/, "a version as EKS writes them", 'Use one such as "1.35".')
    .optional()
    .describe("Hold the group at an older version than the cluster's."),
  ...placementShape,
  subnets: z.enum(["private", "public"]).default("private").describe("In public subnets, nodes get public addresses."),
  labels: nodeLabels.default({}).describe("Labels for every node."),
  taints: nodeTaints.default({}).describe('Taints for every node, by key: "value:Effect", or the effect alone.'),
  tags: tags.default({}).describe("Tags for the group, its instances, volumes and interfaces."),
  policyArns: setOf(policyArn)
    .max(MOST_POLICIES)
    .optional()
    .describe("Give the group a role of its own, with these policies beside those that a node needs."),
  statements: permissionShape.statements.describe("Give the group a role of its own, with this inline policy."),
  roleArn: roleArn.optional().describe("An existing role for the nodes. By default the one that such groups share."),
  ...templateShape,
};

export type NodeSettings = z.output<z.ZodObject<typeof nodeShape>> & {
  readonly capacity: "on-demand" | "spot" | "mixed";
};

export function maxOf(group: Pick<NodeSettings, "min" | "max">): number {
  return group.max ?? Math.max(group.min, DEFAULT_MAX);
}

export function hasOwnRole(group: Pick<NodeSettings, "policyArns" | "statements">): boolean {
  return Boolean(group.policyArns ?? group.statements);
}

function isAddress(text: string): boolean {
  return isIP(text) !== 0;
}
