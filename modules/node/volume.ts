import { z } from "zod";
import { type Problem, reporting } from "../shared/problems";
import { kmsKeyArn } from "../shared/values";

export const DEFAULT_VOLUME = { size: 40, type: "gp3" } as const;

/** For each type whose IOPS can be set: the most for each GiB. */
const IOPS_PER_GIB: Readonly<Record<string, number>> = { gp3: 500, io1: 50, io2: 1000 };
const GP3_BASELINE_IOPS = 3000;

const settings = z.strictObject({
  size: z.int().min(1).max(16384).optional().describe("In GiB. By default 40."),
  type: z.enum(["gp3", "gp2", "io1", "io2"]).optional().describe("By default gp3."),
  iops: z.int().min(100).max(64000).optional().describe("For gp3, io1 and io2. By default gp3's 3000."),
  throughput: z.int().min(125).max(1000).optional().describe("In MiB/s, for gp3. By default 125."),
  kmsKeyArn: kmsKeyArn
    .optional()
    .describe("A key that Auto Scaling's service-linked role may use. By default the account's key for EBS."),
});

export const volumeSchema = settings.superRefine(reporting(volumeProblems));
export type VolumeSettings = z.output<typeof settings>;

function* volumeProblems(volume: VolumeSettings): Iterable<Problem> {
  const { size = DEFAULT_VOLUME.size, type = DEFAULT_VOLUME.type, iops, throughput } = volume;
  const ratio = IOPS_PER_GIB[type];
  if (iops === undefined) {
    if (type.startsWith("io")) yield { path: ["type"], message: `${type} has no default speed. Set iops too.` };
  } else if (!ratio) {
    yield { path: ["iops"], message: `the IOPS of ${type} follow its size. Remove this, or use gp3.` };
  } else if (iops > ratio * size) {
    yield {
      path: ["iops"],
      message: `${size} GiB of ${type} allow ${ratio * size} IOPS. Use fewer, or a larger size.`,
    };
  } else if (type === "gp3" && iops < GP3_BASELINE_IOPS) {
    yield { path: ["iops"], message: `gp3 starts at ${GP3_BASELINE_IOPS} IOPS. Use that or more.` };
  }
  if (throughput === undefined) return;
  if (type !== "gp3") {
    yield { path: ["throughput"], message: `${type} has no throughput to set. Remove this, or use gp3.` };
  } else if (throughput * 4 > (iops ?? GP3_BASELINE_IOPS)) {
    yield { path: ["throughput"], message: `gp3 needs 4 IOPS for each MiB/s. Set iops to ${throughput * 4} or more.` };
  }
}
