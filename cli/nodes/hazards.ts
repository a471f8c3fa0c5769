import type { Kubernetes } from "../kubernetes";
import { count } from "../ui";
import { type Member, nodesOf } from "./asg";
import { barePods, closedBudgets, covers, fullName, type Pod, podsOn, refuseBarePods } from "./pods";

const MOST_NAMED = 5;

/** What a user should know before these nodes are drained. Refuses bare pods, unless they are allowed. */
export async function hazardsOf(
  kubernetes: Kubernetes,
  members: readonly Member[],
  { evictBarePods }: { readonly evictBarePods?: boolean },
): Promise<string[]> {
  if (members.length === 0) return [];
  const [pods, budgets] = await Promise.all([podsOn(kubernetes, nodesOf(members)), closedBudgets(kubernetes)]);
  if (!evictBarePods) refuseBarePods(pods);
  const withScratch = pods.filter(({ spec }) => spec?.volumes?.some(({ emptyDir }) => emptyDir));
  return [
    ...budgets.flatMap((budget) =>
      about(
        pods.filter((pod) => covers(budget, pod)),
        `cannot leave while the disruption budget ${fullName(budget)} allows no disruption`,
      ),
    ),
    ...about(barePods(pods), "will not come back, for want of a controller"),
    ...about(withScratch, "will lose the files in an emptyDir"),
  ];
}

function about(pods: readonly Pod[], fate: string): string[] {
  const names = [...pods.slice(0, MOST_NAMED).map(fullName), ...(pods.length > MOST_NAMED ? ["..."] : [])];
  return pods.length > 0 ? [`${count(pods.length, "pod")} ${fate}: ${names.join(", ")}`] : [];
}
