import { readFileSync, renameSync } from "node:fs";
import { loadConfig } from "../config/load";
import type { Spec } from "../config/spec";
import { STATE_TAG } from "../modules/shared/tags";
import { stateTagValue } from "../stacks/layout";
import { localStates } from "../stacks/state-safety";
import { Aws, checkAccount } from "./aws";
import { UserError } from "./errors";
import { findCluster } from "./kubernetes";
import { type State, StateStore, withLease } from "./state";
import { confirm, count, print, printJson } from "./ui";

export interface MoveStateOptions {
  readonly file?: string;
  readonly yes?: boolean;
  readonly dryRun?: boolean;
  readonly json?: boolean;
}

export async function moveState({ file, yes, dryRun, json }: MoveStateOptions): Promise<void> {
  const spec = loadConfig(file);
  if (!spec.state) throw new UserError("state.bucket: the config names no bucket to move to. Set one first.");
  const aws = Aws.for(spec);
  await checkAccount(aws);
  const bucket = StateStore.for(spec);
  const stacks = localStates(spec).map(({ stack }) => stack);
  const what = `${count(stacks.length, "state")} to ${bucket.files.where("")}`;
  const moving = stacks.length > 0 && !dryRun;
  if (moving) {
    await confirm(`Move ${what}?`, { yes });
    await withLease({ ...spec, state: undefined }, "move-state", () =>
      withLease(spec, "move-state", () => move(spec, aws, bucket)),
    );
  }
  if (json) printJson({ moved: moving, stacks });
  else if (stacks.length === 0) print(`There is no local state of ${spec.name} to move.`);
  else print(dryRun ? `Would move ${what}.` : `Moved ${what}. The local files are kept, as *.tfstate.moved.`);
}

/** The local files stay in charge until the last step, so a run that is cut short can be repeated. */
async function move(spec: Spec, aws: Aws, bucket: StateStore): Promise<void> {
  const states = localStates(spec).map((state) => ({ ...state, text: readFileSync(state.file, "utf8") }));
  for (const { stack, file, text } of states) {
    const there = await bucket.readState(stack);
    const here: State = JSON.parse(text);
    const isOlderCopy = there?.lineage === here.lineage && Number(there?.serial) <= Number(here.serial);
    if (there?.resources?.length && !isOlderCopy) {
      throw new UserError(
        `${bucket.files.where(`${stack}.tfstate`)} holds another state than ${file}, or a newer one. Nothing was moved. Set aside the one that is out of date.`,
      );
    }
  }
  for (const { stack, text } of states) await bucket.files.write(`${stack}.tfstate`, text);
  // Every stack checks this tag, which from now on stops anybody who still has the old config.
  const cluster = await findCluster(aws, spec.name);
  if (cluster?.tags?.[STATE_TAG] === "local") {
    await aws.eks.tagResource({ resourceArn: cluster.arn, tags: { [STATE_TAG]: stateTagValue(spec) } });
  }
  for (const { file } of states) renameSync(file, `${file}.moved`);
}
