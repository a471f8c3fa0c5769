import { mkdtempSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { Spec } from "../../config/spec";
import { STACK_NAMES, type StackName } from "../../stacks/layout";
import { type Document, STACK_FILE, type Terraform } from "../terraform";

export type Documents = Record<StackName, Document>;

/** The same stacks as `cdktf synth` writes. */
export function synthesizeStacks(terraform: Terraform, spec: Spec): Documents {
  const { synthesize }: typeof import("../../stacks/synth") = require("../../stacks/synth");
  const outdir = synthesize(spec, mkdtempSync(join(terraform.folder, "synth-")));
  const read = (stack: StackName): [StackName, Document] => {
    const folder = join(outdir, "stacks", stack);
    for (const name of readdirSync(folder)) if (name !== STACK_FILE) terraform.addAsset(name, join(folder, name));
    return [stack, JSON.parse(readFileSync(join(folder, STACK_FILE), "utf8"))];
  };
  return Object.fromEntries(STACK_NAMES.map(read)) as Documents;
}
