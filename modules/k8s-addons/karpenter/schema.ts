import { z } from "zod";
import { nodeLabels, nodeTaints } from "../../node/labels";
import { instanceType } from "../../node/schema";
import { knownAs, setOf, zone } from "../../shared/values";
import { freeForm } from "../workloads/schema";

const quantity = knownAs(/^\d+(\.\d+)?(m|[kMGTP]|[KMGTP]i)?$/, "a quantity", 'Use one such as 100 or "400Gi".');

export const nodePoolSchema = z.strictObject({
  capacity: z
    .enum(["on-demand", "spot", "mixed"])
    .default("on-demand")
    .describe("How instances are bought. mixed takes spot where there is some."),
  architecture: z.enum(["x86_64", "arm64"]).default("x86_64").describe("The processor."),
  os: z.enum(["al2023", "bottlerocket"]).default("al2023").describe("The operating system."),
  amiVersion: knownAs(/^(latest|v\d{8}|v?\d+\.\d+\.\d+)$/, "an image's release", 'Use one such as "v20261201".')
    .default("latest")
    .describe("The image's release. Karpenter replaces nodes to follow a change only when this is pinned."),
  instanceTypes: setOf(instanceType)
    .min(1)
    .optional()
    .describe("Exact types. By default any of the c, m and r families from the fifth generation on."),
  zones: setOf(zone).min(1).optional().describe("Some of the VPC's zones. By default all of them."),
  volumeSize: z.int().min(1).max(16384).default(40).describe("The encrypted gp3 volume, in GiB."),
  labels: nodeLabels.default({}).describe("Labels for every node."),
  taints: nodeTaints.default({}).describe('Taints for every node, by key: "value:Effect", or the effect alone.'),
  limits: z
    .record(z.string(), quantity)
    .default({ cpu: "1000" })
    .describe("The most that the pool's nodes may add up to, by resource."),
  nodePool: freeForm.optional().describe("Merged over the NodePool's spec."),
  nodeClass: freeForm.optional().describe("Merged over the EC2NodeClass's spec."),
});

export type NodePoolSettings = z.output<typeof nodePoolSchema>;
