import type { Spec } from "../../config/spec";
import { Aws } from "../aws";

import { type Connection, findCluster } from "../kubernetes";
import { Deadline, waitForNodes } from "../nodes";
import { changesOf, hasChanges, type Plan, planWithStrays, reportOf } from "../plan";
import { loadSpec } from "../plan/command";
import { outdatedGroups, removedGroups } from "../plan/nodes";
import { renderText } from "../plan/render";
import { describeAttempt, type Lease, lastAttempt, StateStore, type States, withLease } from "../state";
import { type Terraform, withTerraform } from "../terraform";
import { confirm, count, note, print, printJson, step } from "../ui";
import { carryOut, needsApply, reachApi } from "./apply";
import { checkPlan } from "./checks";
import { describeRepair, HandEdits } from "./hand-edits";
import { signalOf } from "./stack";

export interface ApplyCommand {
  readonly file?: string;
  readonly yes?: boolean;
  readonly prune?: boolean;
  readonly evictBarePods?: boolean;
  readonly dryRun?: boolean;
  readonly detail?: boolean;
  readonly json?: boolean;
  readonly timeout: number;
}

/** Plans, asks, and makes the cluster match the config. */
export async function apply(options: ApplyCommand): Promise<void> {
  const spec = loadSpec(options.file);
  const run = (lease?: Lease): Promise<void> =>
    withTerraform((terraform) => new Reconciliation(terraform, lease, spec, options).run());
  await (options.dryRun ? run() : withLease(spec, "apply", run));
}

class Reconciliation {
  private deadline: Deadline;
  private readonly handEdits = new HandEdits();

  constructor(
    private readonly terraform: Terraform,
    /** A dry run has none. */
    private readonly lease: Lease | undefined,
    private readonly spec: Spec,
    private readonly options: ApplyCommand,
  ) {
    this.deadline = new Deadline(options.timeout);
  }

  async run(): Promise<void> {
    const { spec, options } = this;
    const attempt = await lastAttempt(this.lease?.store ?? StateStore.for(spec));
    const unfinished = attempt !== undefined && attempt.outcome !== "succeeded";
    if (unfinished) {
      note(describeAttempt(attempt).replace(/ Run .*$/, ""));
      await this.awaitControlPlane();
    }

    let plan = await this.plan(unfinished);
    let changed = false;
    if (plan.unreachable && plan.stacks.some((stack) => stack.name === "cluster" && hasChanges(stack))) {
      // The edit may be the very one that lets the caller in.
      note(`${plan.unreachable}\nThe changes up to the cluster stack come first, and then the rest is planned.`);
      const stacks = plan.stacks.filter(({ name }) => name === "vpc" || name === "iam" || name === "cluster");
      changed = await this.reconcile({ ...plan, stacks, unreachable: undefined }, true);
      if (!changed) return this.finish(plan, false);
      await reachApi(spec, plan.live.aws, this.deadline);
      plan = await this.plan(false);
    }
    this.finish(plan, (await this.reconcile(plan, unfinished)) || changed);
    if (options.dryRun) note("This was a dry run. Nothing was changed.");
  }

  private plan(afterFailure: boolean): Promise<Plan> {
    const signal = signalOf(this.deadline, () => "the plan was not done.");
    const meanwhile = (connection: Connection, states: States): void => {
      this.handEdits.start(connection, states);
      // The wait for the nodes will need this client, which loads on first use.
      void connection.aws.autoScaling;
    };
    return step("Plan", () => planWithStrays(this.terraform, this.spec, { signal, afterFailure, meanwhile }));
  }

  /** Returns whether anything was changed. */
  private async reconcile(plan: Plan, unfinished: boolean): Promise<boolean> {
    const { terraform, lease, options } = this;
    const edits = await this.handEdits.find(plan);
    const repairs = edits?.findings.filter(({ added }) => !added) ?? [];
    const show = options.json ? note : print;
    show(
      renderText(
        { ...reportOf(plan), refusals: [], unreachable: undefined, repairs: repairs.map(describeRepair) },
        options,
      ),
    );

    // In person, the question names the groups, and the answer is the approval.
    await checkPlan(plan, { prune: options.prune || !options.yes });
    if (!lease) return false;
    const hasWork = plan.stacks.some(needsApply(plan)) || edits?.repairable === true;
    if (hasWork) await this.ask(plan);

    const { deadline } = this;
    if (hasWork || unfinished) {
      const beforeAddons = edits?.repairable ? () => step("Undo the edits by hand", edits.repair) : undefined;
      await carryOut(terraform, lease, plan, { deadline, evictBarePods: options.evictBarePods, beforeAddons });
    } else if (plan.live.connection) {
      await waitForNodes(plan.live.connection, this.spec, deadline);
    }
    return hasWork;
  }

  /** The time that the user takes to answer is not counted. */
  private async ask(plan: Plan): Promise<void> {
    const removed = removedGroups(plan);
    const pruning =
      removed.length > 0 ? `, and delete ${count(removed.length, "node group")} (${removed.join(", ")})` : "";
    const { remaining } = this.deadline;
    await confirm(`Apply this to ${this.spec.name} in account ${plan.live.caller.account}${pruning}?`, this.options);
    if (!this.options.yes) this.deadline = new Deadline(remaining);
  }

  /** EKS goes on with what a stopped run began, and takes no other change meanwhile. */
  private async awaitControlPlane(): Promise<void> {
    const aws = Aws.for(this.spec);
    const busy = async (): Promise<string | undefined> => {
      const { status } = (await findCluster(aws, this.spec.name)) ?? {};
      return status === "CREATING" || status === "UPDATING" ? `the cluster is ${status}.` : undefined;
    };
    if (await busy()) await step("Wait for EKS", (report) => this.deadline.until(busy, report));
  }

  private finish(plan: Plan, changed: boolean): void {
    if (this.options.json) printJson({ applied: changed, ...reportOf(plan) });
    if (!changed || this.options.json) return;
    const outdated = outdatedGroups(plan);
    const roll =
      outdated.length > 0 ? ` The nodes of ${outdated.join(", ")} are out of date: "ekstack roll" replaces them.` : "";
    const isNew = changesOf(plan, "aws_eks_cluster").some(({ action }) => action === "create");
    print(
      `\nApplied. ${this.spec.name} matches its config.${roll}${isNew ? ' "ekstack kubeconfig" sets up kubectl.' : ""}`,
    );
  }
}
