import { GROUP_TAG, REVISION_TAG } from "../../modules/node/marks";
import type { Removals } from "../nodes";
import type { Attributes } from "../state";
import { type Change, changesOf, type Plan } from "./changes";
import { childOf, pathName } from "./fields";

// What a plan does to nodes.

export const ASG = "aws_autoscaling_group";
export const MANAGED_GROUP = "aws_eks_node_group";

/** An ASG has its tags as blocks, and all else has a map. */
export function tagOf(attributes: Attributes | undefined, key: string): string | undefined {
  const blocks = (attributes?.tag ?? []) as { key: string; value?: string }[];
  return blocks.find((tag) => tag.key === key)?.value ?? (childOf(attributes?.tags, key) as string | undefined);
}

/** Its name in the config. An adopted group has no tag of ours, and goes by its name in EKS. */
export function groupOf(attributes: Attributes | undefined): string | undefined {
  return tagOf(attributes, GROUP_TAG) ?? (attributes?.node_group_name as string | undefined);
}

const groupsOf = (changes: readonly Change[]): string[] => [
  ...new Set(changes.map(({ before, address }) => groupOf(before) ?? address)),
];

/** The groups that leave altogether. One that only loses a zone stays. */
export function removedGroups(plan: Plan): string[] {
  const { nodeGroups, managedNodeGroups } = plan.spec;
  const stays = ({ type, before }: Change): boolean =>
    Object.hasOwn(type === ASG ? nodeGroups : managedNodeGroups, groupOf(before) ?? "");
  return groupsOf(
    changesOf(plan, ASG, MANAGED_GROUP).filter((each) => each.action === "delete" && !each.leftover && !stays(each)),
  );
}

/** Self-managed groups whose running nodes will differ from new ones. */
export function outdatedGroups(plan: Plan): string[] {
  const revised = ({ action, before, after }: Change): boolean =>
    action === "update" && tagOf(before, REVISION_TAG) !== tagOf(after, REVISION_TAG);
  return groupsOf(changesOf(plan, ASG).filter(revised));
}

/** The changes for which AWS itself replaces running nodes. */
const ROLLING = /^(launch_template\.version|version|release_version)$|\.on_demand_(base|percentage)/;

export function rolledGroups(plan: Plan): string[] {
  const rolls = ({ action, type, fields }: Change): boolean =>
    action === "update" &&
    fields.some(
      ({ path }) => ROLLING.test(pathName(path)) && (type === MANAGED_GROUP || path[0] !== "launch_template"),
    );
  return groupsOf(changesOf(plan, ASG, MANAGED_GROUP).filter(rolls));
}

export function loweredMax({ action, fields }: Change): number | undefined {
  const max = action === "update" ? fields.find(({ path }) => path.at(-1) === "max_size") : undefined;
  return Number(max?.after) < Number(max?.before) ? Number(max?.after) : undefined;
}

/** All that AWS would end nodes for, and that must therefore be drained first. */
export function removalsOf(plan: Pick<Plan, "stacks">): Required<Removals> {
  const nameOf = ({ before }: Change): string => String(before?.node_group_name ?? before?.name);
  const deleted = (type: string): Change[] => changesOf(plan, type).filter(({ action }) => action === "delete");
  const lowered = changesOf(plan, ASG, MANAGED_GROUP).flatMap((change) => {
    const max = loweredMax(change);
    return max === undefined ? [] : [[nameOf(change), max] as const];
  });
  return {
    autoScalingGroups: deleted(ASG).map(nameOf),
    managedGroups: deleted(MANAGED_GROUP).map(nameOf),
    maxSizes: Object.fromEntries(lowered),
    subnets: deleted("aws_subnet").map(({ before }) => String(before?.id)),
  };
}
