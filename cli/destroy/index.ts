import { requireAwsCli } from "../aws";
import { UserError } from "../errors";
import { Deadline } from "../nodes/deadline";
import { loadSpec } from "../plan/command";
import { forgetAttempt, isInCluster, StateStore, withLease } from "../state";
import { withTerraform } from "../terraform";
import { confirm, count, ensuring, note, print, printJson, step, warn } from "../ui";
import { refuseProtected } from "./checks";
import { listed, type Thing } from "./leftover";
import { type Survey, survey } from "./survey";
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
  const look = (store: StateStore): Promise<Survey> => step(`Look at ${spec.name}`, () => survey(spec, store));

  if (options.dryRun) {
    const found = await look(StateStore.for(spec));
    if (options.json) printJson(asJson(found, { ...found, removed: found.outside }, false));
    else print(preview(found));
    return;
  }

  await withLease(spec, "destroy", async (lease) => {
    const found = await look(lease.store);
    let outcome: Outcome = { removed: [], kept: found.kept, blockers: [] };
    if (found.stacks.length > 0) {
      if (found.kubernetes && found.resources.some(isInCluster)) requireAwsCli();
      note(preview(found));
      await confirm(`Destroy ${spec.name} and everything that runs on it?`, options);
      const deadline = new Deadline(options.timeout);
      outcome = await withTerraform((terraform) =>
        ensuring(
          () => deadline.cancel(),
          () => new Teardown(found, terraform, lease, deadline).run(),
        ),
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
    await forgetAttempt(lease.store);
  });
}

const section = (title: string, things: readonly Thing[]): string[] =>
  things.length > 0 ? [`${title}\n${listed(things)}`] : [];

function preview({ spec, stacks, outside, kept, blockers, unreachable }: Survey): string {
  if (stacks.length === 0) return [nothingLeft(spec), ...section("Kept:", kept)].join("\n\n");
  if (unreachable) warn(`${unreachable}\nIts charts cannot be uninstalled, so they go with the cluster.`);
  const contents = stacks.map(({ name, resources }) => ({
    kind: "stack",
    id: name,
    detail: count(resources, "resource"),
  }));
  return [
    ...section(`Destroying ${spec.name} in ${spec.region} deletes:`, contents),
    ...section("and, outside the stacks:", outside),
    ...section("It keeps:", kept),
    ...section("The VPC stays for as long as these are in it, which are not ekstack's:", blockers),
  ].join("\n\n");
}

function result({ spec, stacks }: Survey, { removed, kept, blockers }: Outcome): string {
  const done = `Destroyed ${spec.name} in ${spec.region}${blockers.length > 0 ? ", all but its VPC" : ""}.`;
  return [
    stacks.length > 0 ? done : nothingLeft(spec),
    ...section("Removed on the way:", removed),
    ...section("Kept:", kept),
  ].join("\n\n");
}

const nothingLeft = ({ name, region }: Survey["spec"]): string =>
  `There is nothing of ${name} in ${region} to destroy.`;

function asJson({ spec, stacks }: Survey, { removed, kept, blockers }: Outcome, destroyed: boolean): object {
  const plain = (things: readonly Thing[]): Thing[] => things.map(({ kind, id, detail }) => ({ kind, id, detail }));
  const { name, region } = spec;
  return { name, region, destroyed, stacks, removed: plain(removed), kept: plain(kept), blockers: plain(blockers) };
}
