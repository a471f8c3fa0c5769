import { defaultConfigFile, parseConfig } from "../../config/load";
import { specSchema } from "../../config/spec";
import { check, pathText } from "../../modules/shared/problems";
import { refuseStrandedState } from "../../stacks/state-safety";
import { applyStack } from "../apply";
import { signalOf } from "../apply/stack";
import { UserError } from "../errors";
import { connect } from "../kubernetes";
import { Deadline } from "../nodes/deadline";
import { hasChanges } from "../plan";
import { type Lease, recordingAttempt, withLease } from "../state";
import { type Terraform, withTerraform } from "../terraform";
import { confirm, count, note, print, printJson, step, warn } from "../ui";
import { type Location, writeConfig } from "./config";
import { earlierConfig, writeNewFile } from "./file";
import { refuseUnfit, requireAdmin } from "./fitness";
import { readInventory } from "./inventory";
import { renderSurvey } from "./report";
import { type Adoption, type Survey, survey } from "./survey";
import { requireImportsOnly } from "./verdict";

export interface AdoptOptions {
  readonly name: string;
  readonly region: string;
  readonly file?: string;
  readonly profile?: string;
  readonly assumeRoleArn?: string;
  readonly stateBucket?: string;
  readonly yes?: boolean;
  readonly json?: boolean;
  readonly dryRun?: boolean;
  readonly timeout: number;
}

/** Writes a running cluster's config, and imports the cluster into our states. It changes nothing in AWS. */
export async function adopt(options: AdoptOptions): Promise<void> {
  const { name, file = defaultConfigFile(), json, dryRun = false } = options;
  const given = locationOf(options);
  const earlier = earlierConfig(file, given);
  const connection = await connect(earlier ?? given);
  refuseUnfit(connection);
  const inventory = await step(`Read ${name}`, () => readInventory(connection.aws, connection.cluster));
  requireAdmin(connection, inventory);

  const aws = { accountId: connection.caller.account, ...given.aws };
  const { text, omitted } = writeConfig(inventory, { ...given, aws });
  const spec = earlier ?? parseConfig(text, file);
  refuseStrandedState(spec, file);
  const unwritten = dryRun && !earlier ? text : undefined;
  if (earlier) note(`Going on from ${file}, which an earlier run wrote.`);
  else if (!dryRun) {
    writeNewFile(file, text);
    note(`Wrote ${file}.`);
  }
  if (unwritten && !json) print(`${unwritten}\n`);

  const adoption = { file, spec, connection, inventory, omitted };
  const run = (lease?: Lease): Promise<Survey> =>
    withTerraform((terraform) => takeOver(terraform, lease, adoption, options));
  const { imports, left, warnings } = await (dryRun ? run() : withLease(spec, "adopt", run));
  if (json) printJson({ file, config: unwritten, imports, left, warnings });
  note(
    dryRun
      ? "This was a dry run. Nothing was written."
      : `${name} is adopted, and nothing in AWS has changed. "ekstack apply -f ${file}" stores its config in it.`,
  );
}

/** A dry run has no lease. */
async function takeOver(
  terraform: Terraform,
  lease: Lease | undefined,
  adoption: Adoption,
  { json, yes, timeout }: AdoptOptions,
): Promise<Survey> {
  const { spec, file } = adoption;
  const signal = signalOf(new Deadline(timeout), () => "the plan was not done.");
  const found = await survey(terraform, adoption, signal);
  if (!json) print(renderSurvey(found));
  for (const warning of found.warnings) warn(warning);
  if (!lease) return found;

  const { plan, imports } = found;
  const stacks = plan.stacks.filter(hasChanges).map(({ name }) => name);
  if (imports.length > 0) {
    await confirm(`Import ${count(imports.length, "resource")} of ${spec.name} in ${spec.region}?`, { yes });
  }
  // The time that the user took to answer does not count.
  const deadline = new Deadline(timeout);
  await recordingAttempt(lease, stacks, async (finished) => {
    for (const stack of stacks) {
      // Checked again on the very plan that is applied: the cluster may have changed since.
      const options = { deadline, title: `Import into ${stack}` };
      await applyStack(terraform, lease, plan, stack, {
        ...options,
        check: (changes) => requireImportsOnly(changes, file),
      });
      await finished(stack);
    }
  });
  return found;
}

const FLAGS: Readonly<Record<string, string>> = {
  "state.bucket": "state-bucket",
  "aws.assumeRoleArn": "assume-role-arn",
};

function locationOf({ name, region, profile, assumeRoleArn, stateBucket: bucket }: AdoptOptions): Location {
  const location = { name, region, aws: { profile, assumeRoleArn }, state: bucket ? { bucket } : undefined };
  const schema = specSchema.pick({ name: true, region: true, aws: true, state: true });
  const [problem] = check(schema, location).problems ?? [];
  if (!problem) return location;
  throw new UserError(`--${FLAGS[pathText(problem.path)] ?? String(problem.path.at(-1))}: ${problem.message}`);
}
