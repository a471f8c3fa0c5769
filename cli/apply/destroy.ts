import type { Spec } from "../../config/spec";
import type { StackName } from "../../stacks/layout";
import type { Deadline } from "../nodes/deadline";
import { readChanges, synthesizeStacks } from "../plan";
import { isInCluster, type Lease, type Resource, resourcesOf } from "../state";
import { type Document, type Terraform, withoutEmpty } from "../terraform";
import { step } from "../ui";
import { StackRun, signalOf } from "./stack";

export interface DestroyOptions {
  readonly deadline: Deadline;
  /** What to drop from the state first, and so leave as it is. */
  readonly forget?: (resource: Resource) => boolean;
}

/** Deletes all that the stack's state holds. No guard of the stack applies: the caller has made its own checks. */
export async function destroyStack(
  terraform: Terraform,
  lease: Lease,
  spec: Spec,
  name: StackName,
  { deadline, forget = () => false }: DestroyOptions,
): Promise<void> {
  const state = await lease.store.readState(name);
  if (!state?.resources?.length) return;
  const resources = resourcesOf(state);
  const forgotten = resources.filter(forget).map(({ address }) => address);
  const needsApi = resources.some((resource) => isInCluster(resource) && !forget(resource));
  const document = providersOnly(synthesizeStacks(terraform, spec)[name], needsApi);

  await step(`Destroy ${name}`, async (report) => {
    const run = await StackRun.open(terraform, lease, name, document);
    // Terraform would set up the provider of a data source only to forget it.
    const reads = state.resources?.filter((entry) => entry.mode === "data" && isInCluster(entry)) ?? [];
    const dropped = [...forgotten, ...reads.map((entry) => `data.${entry.type}.${entry.name}`)];
    if (dropped.length > 0) await run.change(["state", "rm", "-no-color", "-lock-timeout=30s", ...dropped]);
    const raw = await run.root.plan(["-destroy"], { signal: signalOf(deadline, () => `${name} was being planned.`) });
    await run.apply(readChanges(name, raw.resource_changes), deadline, report);
  });
}

/** The state alone says what to delete and in which order. Anything more could fail on a half-built cluster. */
function providersOnly({ terraform, provider = {}, data, locals, variable }: Document, needsApi: boolean): Document {
  const base = { terraform, provider: needsApi ? provider : { aws: provider.aws } };
  const withNeedsOf = (text: string): Document => {
    const used = <T>(prefix: string, blocks: Record<string, T> = {}): Record<string, T> =>
      Object.fromEntries(Object.entries(blocks).filter(([name]) => text.includes(`${prefix}.${name}`)));
    const reads = Object.entries(used("data", data)).map(([type, named]) => [type, used(`data.${type}`, named)]);
    const needs = { data: Object.fromEntries(reads), locals: used("local", locals), variable: used("var", variable) };
    const document = withoutEmpty({ ...base, ...needs });
    return JSON.stringify(document) === text ? document : withNeedsOf(JSON.stringify(document));
  };
  return withNeedsOf("");
}
