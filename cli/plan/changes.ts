import type { Spec } from "../../config/spec";
import type { StackName } from "../../stacks/layout";
import type { Connection } from "../kubernetes";
import type { Attributes, States } from "../state";
import type { Mask, RawChange, RawResourceChange } from "../terraform";
import { childOf, type Field, fieldsOf, isMarked, type Path } from "./fields";
import type { Documents } from "./synth";

/** `none` is a move or an import with no other change. `forget` leaves the object and drops it from the state. */
export type Action = "create" | "update" | "replace" | "delete" | "forget" | "none";

export interface Change {
  readonly stack: StackName;
  /** In its own stack. */
  readonly address: string;
  readonly type: string;
  readonly action: Action;
  /** The id of an object that exists, and is to be taken over. */
  readonly importing?: string;
  readonly movedFrom?: string;
  /** What an earlier run left: an object that it did not finish making, or one that it had already replaced. */
  readonly leftover: boolean;
  /** Both may hold secrets. Print `fields`. */
  readonly before?: Attributes;
  readonly after?: Attributes;
  readonly fields: readonly Field[];
  readonly raw: RawChange;
}

export interface StackPlan {
  readonly name: StackName;
  readonly changes: readonly Change[];
  /** What the refresh found: `before` is the state's, and `after` is the real object's. */
  readonly drift: readonly Change[];
  /** The names of the outputs that change. */
  readonly outputs: readonly string[];
  /** All that it manages, as refreshed. */
  readonly resources: readonly { address: string; type: string; attributes: Attributes }[];
}

export interface Plan {
  readonly spec: Spec;
  readonly documents: Documents;
  readonly states: States;
  readonly stacks: readonly StackPlan[];
  readonly replace: readonly { readonly stack: StackName; readonly address: string }[];
  readonly live: Live;
  /** Whether Terraform could look inside the cluster. */
  readonly hasApi: boolean;
  /** Why the cluster's API cannot be asked. What is inside the cluster is then missing from the plan. */
  readonly unreachable?: string;
}

/** The account and, where it exists and has an endpoint, the cluster. */
export type Live = Pick<Connection, "aws" | "caller"> & { readonly connection?: Connection };

export function hasChanges({ changes, outputs }: StackPlan): boolean {
  return changes.length + outputs.length > 0;
}

export function changesOf({ stacks }: Pick<Plan, "stacks">, ...types: readonly string[]): Change[] {
  return stacks.flatMap(({ changes }) => changes).filter(({ type }) => types.length === 0 || types.includes(type));
}

export function destroys({ action }: Change): boolean {
  return action === "delete" || action === "replace";
}

/** The attributes in which users write what they like. Not every provider marks them, or what it derives from them. */
const FREE_FORM: Readonly<Record<string, readonly string[]>> = {
  helm_release: ["values", "metadata", "manifest", "resources", "set", "set_list", "set_sensitive"],
  aws_eks_addon: ["configuration_values"],
  aws_launch_template: ["user_data"],
  kubernetes_secret_v1: ["data", "binary_data"],
};

/** Leaves out what stays as it is. The addresses must be the stack's own. */
export function readChanges(stack: StackName, raw: readonly RawResourceChange[] = []): Change[] {
  return raw
    .filter(({ mode }) => mode === "managed")
    .map(({ address, previous_address: movedFrom, type, deposed, action_reason: reason, change }): Change => {
      const action = actionOf(change.actions);
      const isSecret = (path: Path): boolean => path.length === 1 && !!FREE_FORM[type]?.includes(String(path[0]));
      return {
        stack,
        address,
        type,
        action,
        importing: change.importing?.id,
        movedFrom,
        leftover: deposed !== undefined || reason === "replace_because_tainted",
        before: (change.before ?? undefined) as Attributes | undefined,
        after: (change.after ?? undefined) as Attributes | undefined,
        fields: ["create", "update", "replace"].includes(action) ? fieldsOf(withTagMaps(change), isSecret) : [],
        raw: change,
      };
    })
    .filter(({ action, importing, movedFrom }) => action !== "none" || importing !== undefined || movedFrom);
}

/** An ASG's tags are a set of blocks, in which one new tag would seem to change all the others. */
function withTagMaps(change: RawChange): RawChange {
  const mapped = (side: unknown): unknown => {
    const { tag, ...rest } = (side ?? {}) as { tag?: { key: string; value?: string }[] };
    return tag ? { ...rest, tag: Object.fromEntries(tag.map(({ key, value }) => [key, value])) } : side;
  };
  const isPlain = [change.after_unknown, change.before_sensitive, change.after_sensitive].every(
    (mask) => !isMarked(childOf(mask, "tag") as Mask),
  );
  if (!isPlain) return change;
  const { tag: _, ...unknown } = (change.after_unknown ?? {}) as Record<string, Mask>;
  return { ...change, before: mapped(change.before), after: mapped(change.after), after_unknown: unknown };
}

function actionOf(actions: readonly string[]): Action {
  if (actions.length > 1) return "replace";
  return actions[0] === "no-op" ? "none" : (actions[0] as Action);
}
