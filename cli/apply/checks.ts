import { requireAwsCli } from "../aws";
import { UserError } from "../errors";
import type { Plan } from "../plan";
import { removedGroups } from "../plan/nodes";
import { refusalsOf } from "../plan/refusals";
import { count } from "../ui";
import { checkAccess } from "./access";
import { checkPath } from "./path";

/** Every reason to refuse a plan that can be known before the first change. */
export async function checkPlan(plan: Plan, { prune }: { readonly prune?: boolean }): Promise<void> {
  const refusals = plan.unreachable ? [plan.unreachable] : refusalsOf(plan);
  if (refusals.length > 0) throw new UserError(`${refusals.join("\n")}\nNothing was changed.`);

  const removed = removedGroups(plan);
  if (removed.length > 0 && !prune) {
    throw new UserError(
      `This would drain and delete ${count(removed.length, "node group")}: ${removed.join(", ")}. Nothing was changed. Run "ekstack apply --prune" to allow it.`,
    );
  }

  requireAwsCli();
  await checkAccess(plan);
  await checkPath(plan);
}
