import type { StackName } from "../../stacks/layout";

import { storedInState } from "../stored/read";
import { type Action, type Change, changesOf, hasChanges, type Plan } from "./changes";
import { configChanges } from "./config-changes";
import type { Field } from "./fields";
import { outdatedGroups, removedGroups, rolledGroups } from "./nodes";
import { refusalsOf } from "./refusals";
import { describeResource, kindOf } from "./words";

/** A plan with no secret in it. `--json` prints this, and the other formats are made from it alone. */
export interface Report {
  readonly cluster: string;
  readonly region: string;
  readonly hasChanges: boolean;
  readonly summary: Readonly<Record<Exclude<Action, "none"> | "import" | "move", number>>;
  /** Edits to the config that bear on every stack. */
  readonly config: readonly string[];
  readonly stacks: readonly StackReport[];
  readonly nodeGroups: {
    /** Drained and deleted. */
    readonly removed: readonly string[];
    /** Their nodes keep running, and differ from new ones until a roll. */
    readonly outOfDate: readonly string[];
    /** AWS itself replaces their nodes: a managed group at once, and others as their mix of spot changes. */
    readonly rolled: readonly string[];
  };
  /** Edits by hand inside the cluster, which an apply undoes. A plan alone does not look for them. */
  readonly repairs?: readonly string[];
  /** Why it cannot be applied. */
  readonly refusals: readonly string[];
  /** Why it lacks what is inside the cluster. */
  readonly unreachable?: string;
}

export interface StackReport {
  readonly name: StackName;
  readonly hasChanges: boolean;
  readonly config: readonly string[];
  readonly changes: readonly ChangeReport[];
  readonly outputs: readonly string[];
}

export interface ChangeReport extends Pick<Change, "address" | "type" | "action" | "importing" | "movedFrom"> {
  readonly kind: string;
  readonly description: string;
  readonly fields: readonly Field[];
}

export function reportOf(plan: Plan): Report {
  const applied = storedInState(plan.states["k8s-addons"])?.config;
  const edits = applied ? configChanges(applied, JSON.parse(JSON.stringify(plan.spec))) : [];
  const editsOf = (stack?: StackName): string[] => edits.filter((edit) => edit.stack === stack).map(({ text }) => text);
  const all = changesOf(plan);
  const total = (action: Action): number => all.filter((change) => change.action === action).length;
  return {
    cluster: plan.spec.name,
    region: plan.spec.region,
    hasChanges: plan.stacks.some(hasChanges),
    summary: {
      create: total("create"),
      update: total("update"),
      replace: total("replace"),
      delete: total("delete"),
      forget: total("forget"),
      import: all.filter(({ importing }) => importing !== undefined).length,
      move: all.filter(({ movedFrom }) => movedFrom).length,
    },
    config: editsOf(undefined),
    stacks: plan.stacks.map((stack) => ({
      name: stack.name,
      hasChanges: hasChanges(stack),
      config: editsOf(stack.name),
      changes: stack.changes.map(reportChange),
      outputs: stack.outputs,
    })),
    nodeGroups: { removed: removedGroups(plan), outOfDate: outdatedGroups(plan), rolled: rolledGroups(plan) },
    refusals: refusalsOf(plan),
    unreachable: plan.unreachable,
  };
}

function reportChange(change: Change): ChangeReport {
  const { address, type, action, importing, movedFrom } = change;
  // The provider works tags_all out from tags.
  const fields = change.fields.filter(({ path }) => path[0] !== "tags_all");
  return {
    address,
    type,
    action,
    importing,
    movedFrom,
    kind: kindOf(change),
    description: describeResource(change),
    fields,
  };
}
