import type { Spec } from "../../config/spec";
import { digest } from "../../modules/shared/names";
import { OWNER_TAG } from "../../modules/shared/tags";
import { STACK_NAMES } from "../../stacks/layout";
import { StackRun, signalOf } from "../apply/stack";
import { UserError } from "../errors";
import type { Deadline } from "../nodes/deadline";
import { type Change, changesOf, planWithStrays, synthesizeStacks } from "../plan";
import { childOf } from "../plan/fields";
import { isInCluster, type Lease, lastAttempt, type StateStore } from "../state";
import type { Terraform } from "../terraform";
import { step, stopIfInterrupted, warn } from "../ui";
import { isKeptLogGroup } from "./log-group";

/** What an apply was making when Terraform itself was killed: tagged as this cluster's, but in no state. */
export async function findStrays(
  terraform: Terraform,
  spec: Spec,
  store: StateStore,
  deadline: Deadline,
): Promise<Change[]> {
  const attempt = await lastAttempt(store);
  if (!attempt || attempt.outcome === "succeeded") return [];
  try {
    const signal = signalOf(deadline, () => "the plan was not done.");
    const plan = await step("Look for what the last apply left", () =>
      planWithStrays(terraform, spec, { afterFailure: true, guards: false, signal }),
    );
    return changesOf(plan).filter((change) => change.importing !== undefined && isToGo(change, spec));
  } catch (error) {
    stopIfInterrupted();
    // Whatever kept the apply from finishing must not keep the teardown from starting.
    if (!(error instanceof UserError) || deadline.remaining === 0) throw error;
    warn(
      `${error.message}\nAnything that the last apply left outside the states stays, tagged ${OWNER_TAG}=${spec.name}.`,
    );
    return [];
  }
}

function isToGo({ address, type, before: attributes = {} }: Change, spec: Spec): boolean {
  if (isInCluster({ type }) || type === "aws_eks_access_entry") return false;
  // A plan would also take over a log group that holds an earlier cluster's logs.
  const ours = childOf(attributes.tags, OWNER_TAG) === spec.name;
  return type !== "aws_cloudwatch_log_group" || (ours && !isKeptLogGroup({ address, type, attributes }, spec));
}

/** Puts each in its stack's state, to be destroyed with the rest. */
export async function takeOverStrays(
  terraform: Terraform,
  lease: Lease,
  spec: Spec,
  strays: readonly Change[],
): Promise<void> {
  const documents = synthesizeStacks(terraform, spec);
  for (const stack of STACK_NAMES) {
    const own = strays.filter((stray) => stray.stack === stack);
    if (own.length === 0) continue;
    // An import needs only an empty block, where the real one would need all that it refers to.
    const resource: Record<string, Record<string, Record<string, never>>> = {};
    const imports = own.map(({ type, address, importing = "" }) => {
      const name = `stray_${digest(address)}`;
      resource[type] = { ...resource[type], [name]: {} };
      return ["import", "-no-color", "-lock-timeout=30s", `${type}.${name}`, importing];
    });
    const { terraform: settings, provider } = documents[stack];
    const run = await StackRun.open(terraform, lease, stack, {
      terraform: settings,
      provider: { aws: provider?.aws },
      resource,
    });
    for (const args of imports) await run.change(args);
  }
}
