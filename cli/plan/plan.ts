import { isDeepStrictEqual } from "node:util";
import type { Spec } from "../../config/spec";
import { literal } from "../../modules/shared/text";
import { STACK_NAMES, type StackName } from "../../stacks/layout";
import { requireAwsCli } from "../aws";
import type { Connection } from "../kubernetes";
import { type Attributes, isInCluster, outputsOf, resourcesOf, StateStore, type States } from "../state";
import type { Document, Mask, RawPlan, RawResourceChange, Terraform } from "../terraform";
import { type Plan, readChanges, type StackPlan } from "./changes";
import { childOf, isMarked } from "./fields";
import { lookAtCluster, whyUnreachable } from "./live";
import { ADDED, mergeStacks } from "./merge";
import { synthesizeStacks } from "./synth";

export interface PlanOptions {
  /**
   * The others are read as they were applied.
   * @default all five
   */
  readonly stacks?: readonly StackName[];
  /** Objects that exist, to take over. */
  readonly imports?: readonly { readonly stack: StackName; readonly address: string; readonly id: string }[];
  readonly replace?: Plan["replace"];
  /** Changes a stack after the synth, for the plan and for its apply alike. */
  readonly edit?: (stack: StackName, document: Document) => void;
  /**
   * False to plan past the stacks' conditions, for a caller that only wants to compare.
   * @default true
   */
  readonly guards?: boolean;
  readonly signal?: AbortSignal;
  /** Called once the cluster is known to answer, for work that can be done while Terraform plans. */
  readonly meanwhile?: (connection: Connection, states: States) => void;
}

/** One refreshed plan of the stacks, which shows what a change in one does to the later ones. It changes nothing. */
export async function planStacks(terraform: Terraform, spec: Spec, options: PlanOptions = {}): Promise<Plan> {
  const { stacks = STACK_NAMES, imports = [], replace = [], guards = true } = options;
  const documents = synthesizeStacks(terraform, spec);
  for (const name of STACK_NAMES) options.edit?.(name, documents[name]);
  for (const { stack, address, id } of imports) {
    documents[stack].import = [...(documents[stack].import ?? []), { to: address, id: literal(id) }];
  }

  const states = await StateStore.for(spec).readStates();
  const chosen = Object.fromEntries(stacks.map((name) => [name, documents[name]]));
  const args = replace.map(({ stack, address }) => `-replace=module.${stack}.${address}`);
  const run = async (hasApi: boolean, ...signals: AbortSignal[]): Promise<RawPlan> => {
    const root = await terraform.root("plan", mergeStacks({ documents: chosen, states, hasApi, guards }));
    return root.plan(args, { signal: AbortSignal.any(options.signal ? [options.signal, ...signals] : signals) });
  };

  // Terraform starts on what the state says, which nearly always holds, while we look.
  const applied = resourcesOf(states.cluster, "aws_eks_cluster").length > 0 && "endpoint" in outputsOf(states.cluster);
  const expectsApi = applied && stacks.includes("k8s-addons");
  if (expectsApi) requireAwsCli();
  const doubt = new AbortController();
  const hopeful = run(expectsApi, doubt.signal);
  hopeful.catch(() => {});
  try {
    // Terraform is started before the SDK is loaded, so that the two overlap.
    await new Promise(setImmediate);
    const live = await lookAtCluster(spec);
    const same = live.connection?.cluster.endpoint === outputsOf(states.cluster).endpoint;
    const unreachable = expectsApi && live.connection ? await whyUnreachable(live.connection) : undefined;
    const hasApi = expectsApi && same && !unreachable;
    if (hasApi !== expectsApi) doubt.abort();
    if (hasApi && live.connection) options.meanwhile?.(live.connection, states);
    const raw = await (hasApi === expectsApi ? hopeful : run(hasApi));
    const planned = STACK_NAMES.filter((name) => stacks.includes(name));
    const read = (name: StackName): StackPlan => readStack(name, raw, states, !unreachable);
    return { spec, documents, states, replace, live, hasApi, unreachable, stacks: planned.map(read) };
  } finally {
    doubt.abort();
  }
}

function readStack(name: StackName, raw: RawPlan, states: States, withCluster: boolean): StackPlan {
  const prefix = `module.${name}.`;
  const own = (all: readonly RawResourceChange[] = []): RawResourceChange[] =>
    all
      .filter(({ address }) => address.startsWith(prefix) && !address.startsWith(`${prefix}terraform_data.${ADDED}`))
      .filter((each) => each.mode === "managed" && (withCluster || !isInCluster(each)))
      .map((each) => ({
        ...each,
        address: each.address.slice(prefix.length),
        previous_address: each.previous_address?.slice(prefix.length),
      }));

  const applied = outputsOf(states[name]);
  const { after, after_unknown: unknown } = raw.output_changes?.[name] ?? {};
  const outputs = Object.keys(Object.assign({}, applied, after, unknown))
    .filter((output) => !output.startsWith(ADDED))
    .filter(
      (output) =>
        isMarked(childOf(unknown, output) as Mask) ||
        !isDeepStrictEqual(childOf(after, output) ?? null, applied[output] ?? null),
    );

  const all = own(raw.resource_changes);
  return {
    name,
    changes: readChanges(name, all),
    drift: readChanges(name, own(raw.resource_drift)),
    outputs,
    resources: all
      .filter(({ change, deposed }) => change.before && !deposed)
      .map(({ address, type, change }) => ({ address, type, attributes: change.before as Attributes })),
  };
}
