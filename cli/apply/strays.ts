import { all } from "../aws";
import { changesOf, type Plan, type PlanOptions } from "../plan";

/** What the plan would create although it exists. */
export async function findStrays(plan: Plan, _unfinished: boolean): Promise<NonNullable<PlanOptions["imports"]>> {
  const { aws, connection } = plan.live;
  const entries = changesOf(plan, "aws_eks_access_entry").filter(({ action }) => action === "create");
  if (!connection || entries.length === 0) return [];
  const existing = await all(
    aws.eks.paginateListAccessEntries({ clusterName: connection.name }),
    (page) => page.accessEntries,
  );
  return entries
    .filter(({ after }) => existing.includes(String(after?.principal_arn)))
    .map(({ stack, address, after }) => ({ stack, address, id: `${connection.name}:${after?.principal_arn}` }));
}
