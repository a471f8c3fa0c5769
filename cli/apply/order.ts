import { STACK_DEPENDENCIES, STACK_NAMES, type StackName } from "../../stacks/layout";
import { type Change, changesOf, type Plan, type StackPlan } from "../plan";
import { GUARD } from "../plan/merge";
import { ASG, loweredMax, MANAGED_GROUP, removalsOf } from "../plan/nodes";
import { resourcesOf } from "../state";
import { type Block, blocksIn, type Document } from "../terraform";

// Stacks are applied upstream first, but what a later stack or a running node still uses is deleted last.

const laterThan = (stack: StackName): StackName[] =>
  STACK_NAMES.filter((other) => STACK_DEPENDENCIES[other].includes(stack));

/** Whether the stack's deletions and lowered maximums must wait for the later stacks and the drain. */
export function mustWait(stack: StackPlan, plan: Plan): boolean {
  const deleted = stack.changes.filter(({ action }) => action === "delete");
  if (stack.changes.some((change) => loweredMax(change) !== undefined)) return true;
  if (deleted.length === 0 || laterThan(stack.name).length === 0) return false;
  if (takesNodes(plan) || isPartial(stack.name, plan)) return true;
  const later = plan.stacks.filter(({ name }) => laterThan(stack.name).includes(name));
  const inUse = JSON.stringify(changesOf({ stacks: later }).map(({ before }) => before));
  return deleted.some(({ before }) => [before?.id, before?.arn].some((id) => id && inUse.includes(JSON.stringify(id))));
}

function takesNodes(plan: Pick<Plan, "stacks">): boolean {
  return Object.values(removalsOf(plan)).some((each) => Object.keys(each).length > 0);
}

/** A later stack that is deployed was not planned, so nothing shows that it has let go of what this one deletes. */
export function isPartial(stack: StackName, { stacks, states }: Plan): boolean {
  return laterThan(stack).some(
    (later) => resourcesOf(states[later]).length > 0 && !stacks.some(({ name }) => name === later),
  );
}

export function waits(change: Change): boolean {
  return change.action === "delete" || loweredMax(change) !== undefined;
}

/** The stack and Terraform's arguments for all of its changes but those that wait. */
export function withoutWaiting(original: Document, { changes }: StackPlan): { document: Document; args: string[] } {
  const document = structuredClone(original);
  const resources = blocksIn(document.resource);
  for (const { address, type, block } of resources) {
    if (type !== ASG && type !== MANAGED_GROUP) continue;
    if (!changes.some((change) => change.address === address && waits(change))) continue;
    const lifecycle = (block.lifecycle ?? {}) as Block & { ignore_changes?: string[] };
    const ignored = [...(lifecycle.ignore_changes ?? []), type === ASG ? "max_size" : "scaling_config"];
    block.lifecycle = { ...lifecycle, ignore_changes: ignored };
  }
  // Under -target, Terraform updates only the outputs that depend on a target.
  for (const output of Object.values(document.output ?? {})) {
    output.depends_on = [...((output.depends_on as []) ?? []), GUARD];
  }
  const targets = [
    ...resources.map(({ address }) => address),
    ...blocksIn(document.data).map(({ address }) => `data.${address}`),
    ...changes.flatMap(({ movedFrom }) => movedFrom ?? []),
  ];
  return { document, args: targets.map((address) => `-target=${address}`) };
}
