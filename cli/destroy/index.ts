import type { Spec } from "../../config/spec";
import { requireAwsCli } from "../aws";
import { UserError } from "../errors";
import { Deadline } from "../nodes/deadline";
import { loadSpec } from "../plan/command";
import { kindOf } from "../plan/words";
import { forgetAttempt, isInCluster, type Lease, StateStore, withLease } from "../state";
import { type Terraform, withTerraform } from "../terraform";
import { confirm, ensuring, note, print, printJson, step, warn } from "../ui";
import { refuseProtected } from "./checks";
import { listed } from "./leftover";
import { asJson, preview, result } from "./report";
import { findStrays, takeOverStrays } from "./strays";
import { survey } from "./survey";
import { type Outcome, Teardown } from "./teardown";

export interface DestroyOptions {
  readonly file?: string;
  readonly yes?: boolean;
  readonly json?: boolean;
  readonly dryRun?: boolean;
  readonly timeout: number;
}

export async function destroy(options: DestroyOptions): Promise<void> {
  const spec = loadSpec(options.file);
  refuseProtected(spec);
  const run = (lease?: Lease): Promise<void> => withTerraform((terraform) => tearDown(terraform, spec, options, lease));
  await (options.dryRun ? run() : withLease(spec, "destroy", run));
}

/** A dry run has no lease. */
async function tearDown(terraform: Terraform, spec: Spec, options: DestroyOptions, lease?: Lease): Promise<void> {
  const store = lease?.store ?? StateStore.for(spec);
  const looking = new Deadline(options.timeout);
  let found = await step(`Look at ${spec.name}`, () => survey(spec, store));
  if (found.unreachable) warn(`${found.unreachable}\nIts charts cannot be uninstalled, so they go with the cluster.`);
  const strays = await findStrays(terraform, spec, store, looking);
  const outside = [...found.outside, ...strays.map((stray) => ({ kind: kindOf(stray), id: stray.importing ?? "" }))];
  if (!lease) {
    if (options.json) printJson(asJson(found, { ...found, removed: outside }, false));
    else print(preview({ ...found, outside }));
    return;
  }

  let outcome: Outcome = { removed: [], kept: found.kept, blockers: [] };
  if (found.stacks.length + strays.length > 0) {
    if (found.kubernetes && found.resources.some(isInCluster)) requireAwsCli();
    note(preview({ ...found, outside }));
    // The time that the user takes to answer is not counted.
    const { remaining } = looking;
    await confirm(`Destroy ${spec.name} and everything that runs on it?`, options);
    const deadline = new Deadline(remaining);
    if (strays.length > 0) {
      await step("Take over what the last apply left", () => takeOverStrays(terraform, lease, spec, strays));
      found = await survey(spec, store);
    }
    await forgetAttempt(store);
    const teardown = new Teardown(found, terraform, lease, deadline);
    outcome = await ensuring(
      () => deadline.cancel(),
      () => teardown.run(),
    );
  }

  const finished = outcome.blockers.length === 0;
  if (options.json) printJson(asJson(found, outcome, finished));
  else print(result(found, outcome));
  if (!finished) {
    throw new UserError(
      `The VPC cannot be deleted under these, and they are not ekstack's to delete:\n${listed(outcome.blockers)}\nRemove them, then run this again.`,
    );
  }
}
