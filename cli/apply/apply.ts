import type { Spec } from "../../config/spec";
import { STACK_DEPENDENCIES, type StackName } from "../../stacks/layout";
import type { Aws } from "../aws";
import { UserError } from "../errors";
import type { Connection } from "../kubernetes";
import { type Deadline, type DrainOptions, retireNodes, waitForNodes } from "../nodes";
import { type Change, describeResource, destroys, hasChanges, type Plan, readChanges, type StackPlan } from "../plan";
import { recoverableIn } from "../plan/interrupted";
import { lookAtCluster, whyUnreachable } from "../plan/live";
import { ASG, MANAGED_GROUP, removalsOf } from "../plan/nodes";
import { type Lease, recordingAttempt } from "../state";
import type { Terraform } from "../terraform";
import { step } from "../ui";
import { checkPlan } from "./checks";
import { isPartial, mustWait, waits, withoutWaiting } from "./order";
import { recoverReleases } from "./releases";
import { StackRun, signalOf } from "./stack";

export interface ApplyOptions extends DrainOptions {
  /**
   * Node groups that have left the config may be deleted.
   * @default false
   */
  readonly prune?: boolean;
  /** Runs just before the k8s-addons stack's turn, whether or not it has changes. */
  readonly beforeAddons?: () => Promise<void>;
}

/** Checks a plan that the user has approved, and carries it out. It returns once the nodes are Ready. */
export async function applyPlan(terraform: Terraform, lease: Lease, plan: Plan, options: ApplyOptions): Promise<void> {
  await checkPlan(plan, options);
  await carryOut(terraform, lease, plan, options);
}

/** `applyPlan`, for a caller that has run `checkPlan` before it asked. */
export async function carryOut(terraform: Terraform, lease: Lease, plan: Plan, options: ApplyOptions): Promise<void> {
  const { spec } = plan;
  const { deadline } = options;
  const changing = plan.stacks.filter(needsApply(plan));
  const waiting = changing.filter((stack) => mustWait(stack, plan));
  const removals = removalsOf({
    stacks: waiting.filter(({ name }) => name === "asg_nodegroup" || !isPartial(name, plan)),
  });
  const isPlanned = (name: StackName): boolean => plan.stacks.some((stack) => stack.name === name);

  await recordingAttempt(
    lease,
    changing.map(({ name }) => name),
    async (finished) => {
      const first = async (name: StackName): Promise<void> => {
        const stack = changing.find((each) => each.name === name);
        if (!stack) return;
        const holdBack = waiting.includes(stack);
        if (name === "k8s-addons") await recoverReleases(plan);
        await applyStack(terraform, lease, plan, name, { deadline, holdBack });
        if (!holdBack) await finished(name);
      };
      await allOf(
        plan.stacks.filter(({ name }) => STACK_DEPENDENCIES[name].length === 0).map(({ name }) => first(name)),
      );
      await first("cluster");

      if (isPlanned("asg_nodegroup") || isPlanned("k8s-addons")) {
        // Better to learn that the API is out of reach now than after the nodes have been built.
        const known = changing.some(({ name }) => name === "cluster") ? undefined : plan.live.connection;
        const connection = known ?? (await reachApi(spec, plan.live.aws, deadline));
        await first("asg_nodegroup");
        // Together, since nodes may need a chart, such as a network plugin, as much as charts need nodes.
        await allOf([
          waitForNodes(connection, spec, deadline, [...removals.autoScalingGroups, ...removals.managedGroups]),
          Promise.resolve(options.beforeAddons?.()).then(() => first("k8s-addons")),
        ]);
        await retireNodes(connection, spec, removals, options);
      }

      for (const { name } of waiting.toReversed()) {
        if (name !== "asg_nodegroup" && isPartial(name, plan)) continue;
        await applyStack(terraform, lease, { ...plan, replace: [] }, name, { deadline, title: `Finish ${name}` });
        await finished(name);
      }
    },
  );
}

/** A new access entry takes some seconds to work. */
const ACCESS_MS = 60_000;

export async function reachApi(spec: Spec, aws: Aws, deadline: Deadline): Promise<Connection> {
  const { connection } = await lookAtCluster(spec, aws);
  if (!connection) throw new UserError(`There is no cluster "${spec.name}" in ${spec.region}. Run "ekstack apply".`);
  await deadline.within(ACCESS_MS).until(() => whyUnreachable(connection));
  return connection;
}

export function needsApply({ states }: Plan): (stack: StackPlan) => boolean {
  return (stack) => hasChanges(stack) || recoverableIn(states[stack.name]).length > 0;
}

/** Lets all of them end, so that none is cut off, and then throws the errors together. */
async function allOf(work: readonly Promise<unknown>[]): Promise<void> {
  const errors = (await Promise.allSettled(work)).flatMap((result) =>
    result.status === "rejected" ? [result.reason] : [],
  );
  if (errors.length > 1 && errors.every((error) => error instanceof UserError)) {
    throw new UserError([...new Set(errors.map(({ message }) => message))].join("\n\n"));
  }
  if (errors.length > 0) throw errors[0];
}

export interface StackOptions extends Pick<ApplyOptions, "deadline"> {
  /** Is given the stack's own plan, and throws to stop it. */
  readonly check?: (changes: readonly Change[]) => void;
  /** Leaves its deletions and lowered maximums for a later run. */
  readonly holdBack?: boolean;
  readonly title?: string;
}

/** Plans one stack on its own state, holds that against the approved plan, and applies exactly what it saw. */
export function applyStack(
  terraform: Terraform,
  lease: Lease,
  plan: Plan,
  name: StackName,
  { deadline, check, holdBack, title = `Apply ${name}` }: StackOptions,
): Promise<void> {
  const approved = plan.stacks.find((stack) => stack.name === name);
  if (!approved) throw new Error(`${name} was not planned.`);
  const whole = { document: plan.documents[name], args: [] };
  const { document, args } = holdBack ? withoutWaiting(whole.document, approved) : whole;
  const replace = plan.replace.filter(({ stack }) => stack === name).map(({ address }) => `-replace=${address}`);

  return step(title, async (report) => {
    const run = await StackRun.open(terraform, lease, name, document);
    for (const address of recoverableIn(run.state)) await run.change(["untaint", "-no-color", address]);
    const raw = await run.root.plan([...args, ...replace], {
      signal: signalOf(deadline, () => `${name} was being planned.`),
    });
    const changes = readChanges(name, raw.resource_changes);
    // No group goes before it has been drained.
    const held = (change: Change): boolean =>
      !!holdBack && waits(change) && !change.leftover && [ASG, MANAGED_GROUP].includes(change.type);
    refuseUnapproved(
      changes,
      approved.changes.filter((change) => !held(change)),
    );
    check?.(changes);
    await run.apply(changes, deadline, report);
  });
}

/** The world can change between the plan and a stack's turn. More to create or update is safe; more to destroy is not. */
export function refuseUnapproved(changes: readonly Change[], approved: readonly Change[]): void {
  const key = ({ address, action }: Change): string => `${action} ${address}`;
  const allowed = new Set(approved.filter(destroys).map(key));
  const surprises = changes.filter((change) => destroys(change) && !allowed.has(key(change)));
  if (surprises.length === 0) return;
  const lines = surprises.map((change) => `  ${change.action} ${describeResource(change)}`);
  throw new UserError(
    `${surprises[0]?.stack}: its plan now holds what was not approved, so it was not applied:\n${lines.join("\n")}\nRun "ekstack apply" again to see the new plan.`,
  );
}
