export type Architecture = "x86_64" | "arm64";

export interface InstanceTraits {
  readonly architecture: Architecture;
  readonly nvidia: boolean;
  readonly nvme: boolean;
}

// A family is a series, a generation and options: `m7gd` is m, 7, Graviton with disks.
const FAMILY = /^([a-z]+)(\d*)([a-z]*)/;
const OLDER_THAN_NVME = /^(c1|c3|d2|h1|i2|m1|m2|m3|r3|x1|x1e)$/;
const ACCELERATED_WITHOUT_DISKS = /^(dl2q|g2|g3|g3s|g5g|p2|p3)$/;
const SERIES_WITH_DISKS = /^(d|dl|f|g|gr|i|im|is|p|trn)$/;

/** What a type's name says about it. Reading the name, not a list, lets types newer than this release through. */
export function traitsOf(instanceType: string): InstanceTraits {
  const [family = "", series = "", , options = ""] = FAMILY.exec(instanceType) ?? [];
  const disks = SERIES_WITH_DISKS.test(series) ? !ACCELERATED_WITHOUT_DISKS.test(family) : options.includes("d");
  return {
    architecture: family === "a1" || options.startsWith("g") || /^p6e-gb/.test(instanceType) ? "arm64" : "x86_64",
    nvidia: /^(g|gr|p)$/.test(series) && family !== "g4ad",
    nvme: disks && !OLDER_THAN_NVME.test(family),
  };
}

export const INSTANCE_FAMILIES = ["general-purpose", "compute-optimized", "memory-optimized", "burstable"] as const;
export type InstanceFamily = (typeof INSTANCE_FAMILIES)[number];

interface Preset {
  readonly plain: readonly string[];
  readonly nvme: readonly string[];
}

// The autoscaler models a group by one type, so all of a preset have the same CPUs and memory at each size.
// On-demand capacity comes from the first that is available. Editing a list replaces users' managed groups.
const PRESETS: Record<InstanceFamily, Record<Architecture, Preset>> = {
  "general-purpose": {
    x86_64: { plain: ["m7i", "m6i", "m6a"], nvme: ["m6id", "m5d"] },
    arm64: { plain: ["m7g", "m8g", "m6g"], nvme: ["m7gd", "m6gd"] },
  },
  "compute-optimized": {
    x86_64: { plain: ["c7i", "c6i", "c6in"], nvme: ["c6id", "c5d"] },
    arm64: { plain: ["c7g", "c8g", "c6g"], nvme: ["c7gd", "c6gd"] },
  },
  "memory-optimized": {
    x86_64: { plain: ["r7i", "r6i", "r5"], nvme: ["r6id", "r5d"] },
    arm64: { plain: ["r7g", "r8g", "r6g"], nvme: ["r7gd", "r6gd"] },
  },
  burstable: {
    x86_64: { plain: ["t3", "t3a"], nvme: [] },
    arm64: { plain: ["t4g"], nvme: [] },
  },
};

// Auto Scaling refuses a whole group for one type that its region lacks. docs/modules/node.md has the source.
const NOT_OFFERED: Readonly<Record<string, string>> = {
  "af-south-1": "m6a m6id m7gd c6id c8g c7gd r7i r8g t3a",
  "ap-east-1": "m6a m6id m7gd c6id c7gd c6gd r7i r6id r6gd t3a",
  "ap-northeast-2": "m6a",
  "ap-northeast-3": "m6a m6id m7gd c6id r6id t3a",
  "ap-south-1": "c6id",
  "ap-south-2": "m7i m6id m7gd c6id c7gd c6gd r6id r6gd t3a",
  "ap-southeast-3": "m6a m6id m7gd c6i c6id r6i r6id t3a",
  "ap-southeast-4": "m6i m6a m6id m7gd c6i c6id c7g c7gd c6gd r6i r6id r7gd r6gd t3a",
  "ap-southeast-5": "m6a m5d c5d c6gd r5 r5d r6gd t3a",
  "ca-central-1": "m7gd r6id r7gd",
  "ca-west-1": "m7i m6a m7g m7gd c7i c5d c8g c7gd c6gd r7i r5d r8g r7gd r6gd t3a",
  "eu-central-2": "m6a m7gd c6i c6id r7i r6id r7gd t3a",
  "eu-north-1": "m6a m6id c6id r6id t3a",
  "eu-south-1": "m6id m7g m7gd c7i c7gd c6gd r6id r8g r6gd",
  "eu-south-2": "m6i m6a c6i c6id r6i t3a",
  "eu-west-2": "m7gd",
  "eu-west-3": "m6id c8g r6id",
  "il-central-1": "m6a m8g m7gd c7i c8g c7gd c6gd r7i r8g r6gd",
  "me-central-1": "m6a m6id c6i c6id c7g c8g c7gd c6gd r7i r6id r6gd t3a",
  "me-south-1": "m7i m6a m6id m7gd c7i c6id c8g c7gd c6gd r7i r6id r8g r7gd r6gd t3a",
  "sa-east-1": "r6id r7gd",
  "us-west-1": "c6id r6id",
};

/** Sizes of a listed family that do not exist, or not in every region that has the family. */
const NOT_EVERYWHERE = /^c5d\.(8|12|16|24)xlarge$/;

const SIZES = ["large", "xlarge", "2xlarge", "4xlarge", "8xlarge", "12xlarge", "16xlarge"];

/** The sizes in which a preset comes. */
export function sizesOf(family: InstanceFamily, architecture: Architecture): readonly string[] {
  if (family === "burstable") return ["small", "medium", "large", "xlarge", "2xlarge"];
  return architecture === "arm64" ? ["medium", ...SIZES] : [...SIZES, "24xlarge"];
}

export interface InstanceChoice {
  readonly instanceTypes?: readonly string[];
  readonly instanceFamily?: InstanceFamily;
  readonly instanceSize?: string;
  readonly architecture: Architecture;
  readonly instanceStorage?: boolean | string;
}

/** A group's own types, or those of its preset that the region offers. */
export function instanceTypesOf(choice: InstanceChoice, region?: string): string[] {
  if (choice.instanceTypes) return [...choice.instanceTypes];
  const { instanceFamily = "general-purpose", instanceSize = "large" } = choice;
  const preset = PRESETS[instanceFamily][choice.architecture];
  const absent = NOT_OFFERED[region ?? ""]?.split(" ") ?? [];
  return (choice.instanceStorage ? preset.nvme : preset.plain)
    .filter((family) => !absent.includes(family))
    .map((family) => `${family}.${instanceSize}`)
    .filter((type) => !NOT_EVERYWHERE.test(type));
}
