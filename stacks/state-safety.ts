import { existsSync, readFileSync, rmSync } from "node:fs";
import { join, resolve } from "node:path";
import { ConfigError } from "../config/errors";
import type { Spec } from "../config/spec";
import { STACK_NAMES, type StackName, stateHome, statePath } from "./layout";

type Settings = Readonly<Record<string, unknown>>;

const readJson = <T>(file: string): T => JSON.parse(readFileSync(file, "utf8"));

/** The local state files of a cluster that still hold something, whatever its config says of state now. */
export function localStates({ name, region }: Spec): { stack: StackName; file: string }[] {
  const home = stateHome({ name, region });
  return STACK_NAMES.map((stack) => ({ stack, file: statePath(home, stack) })).filter(
    ({ file }) => existsSync(file) && /"mode":\s*"managed"/.test(readFileSync(file, "utf8")),
  );
}

/** With a bucket named and the state still on disk, Terraform would start from nothing and build all a second time. */
export function refuseStrandedState(spec: Spec, file: string): void {
  const [stranded] = spec.state ? localStates(spec) : [];
  if (!stranded) return;
  const message = `this cluster's state is still local, as in ${stranded.file}. Run "ekstack move-state" to move it to the bucket.`;
  throw new ConfigError(file, [{ path: ["state", "bucket"], message }]);
}

/**
 * Terraform remembers each folder's backend, and when it changes offers to copy the old state over the new one.
 * Here a changed backend means another cluster, so the memory goes. It holds no resources.
 */
export function forgetOtherBackends(outdir: string): void {
  for (const stack of STACK_NAMES) {
    const folder = join(outdir, "stacks", stack);
    const memory = resolve(folder, process.env.TF_DATA_DIR || ".terraform", "terraform.tfstate");
    if (!existsSync(memory)) continue;
    const { backend } = readJson<{ terraform: { backend: Settings } }>(join(folder, "cdk.tf.json")).terraform;
    const remembered = readJson<{ backend?: { type: string; config: Settings } }>(memory).backend;
    if (!remembered || canonical({ [remembered.type]: remembered.config }) !== canonical(backend)) rmSync(memory);
  }
}

/** Terraform remembers every setting, with null for those not given. */
function canonical(backend: Settings): string {
  return JSON.stringify(backend, (_, value) => {
    if (value?.constructor !== Object) return value ?? undefined;
    return Object.fromEntries(Object.entries(value).sort(([a], [b]) => a.localeCompare(b)));
  });
}
