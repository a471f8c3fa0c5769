import { linkSync, lstatSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { loadConfig } from "../../config/load";
import type { Spec } from "../../config/spec";
import { readText } from "../../config/yaml-file";
import { UserError } from "../errors";
import type { Location } from "./config";

/** The config that an earlier run wrote for this cluster, with the user's edits since. Any other file is refused. */
export function earlierConfig(file: string, { name, region, aws, state }: Location): Spec | undefined {
  if (!lstatSync(file, { throwIfNoEntry: false })) return undefined;
  // The mistakes in an earlier run's file are worth showing. Those of a stranger's are beside the point.
  const spec = /^adopted: *true\b/m.test(readText(file)) ? loadConfig(file) : undefined;
  if (spec?.name !== name || spec.region !== region) {
    throw new UserError(`${file} already exists, and adopt never writes over a file. Name a new one with -f.`);
  }
  for (const [key, given, written] of [
    ["state.bucket", state?.bucket, spec.state?.bucket],
    ["aws.profile", aws?.profile, spec.aws.profile],
    ["aws.assumeRoleArn", aws?.assumeRoleArn, spec.aws.assumeRoleArn],
  ]) {
    if (given === undefined || given === written) continue;
    throw new UserError(
      `${file} is an earlier run's, and its ${key} is not "${given}". Set it there, or drop the option.`,
    );
  }
  return spec;
}

/** Whole or not at all, and never over a file, even one that has appeared since. */
export function writeNewFile(file: string, text: string): void {
  const draft = `${file}.${process.pid}.tmp`;
  try {
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(draft, text, { flag: "wx" });
    linkSync(draft, file);
  } catch (error) {
    throw new UserError(`${file} cannot be written: ${(error as Error).message}. Name another file with -f.`);
  } finally {
    rmSync(draft, { force: true });
  }
}
