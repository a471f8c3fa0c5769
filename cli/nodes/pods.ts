import type { V1LabelSelector, V1OwnerReference, V1Pod, V1PodDisruptionBudget } from "@kubernetes/client-node" with {
  "resolution-mode": "import",
};
import { UserError } from "../errors";
import type { Kubernetes } from "../kubernetes";
import { count } from "../ui";
import { each } from "./each";
import { isReady, type Node, nameOf } from "./node";

export type Pod = V1Pod;
export type Budget = V1PodDisruptionBudget;

export function fullName({ metadata }: Pod | Budget): string {
  return `${metadata?.namespace}/${metadata?.name}`;
}

export function controllerOf(pod: Pod): V1OwnerReference | undefined {
  return pod.metadata?.ownerReferences?.find(({ controller }) => controller);
}

/** The pods that must leave a node before it goes. */
export async function workloadPods(kubernetes: Kubernetes, node: Node): Promise<Pod[]> {
  const pods = await kubernetes.list<Pod>("/api/v1/pods", { fieldSelector: `spec.nodeName=${nameOf(node)}` });
  return pods.filter((pod) => {
    const { annotations, deletionTimestamp } = pod.metadata ?? {};
    const partOfNode = controllerOf(pod)?.kind === "DaemonSet" || annotations?.["kubernetes.io/config.mirror"];
    const finished = pod.status?.phase === "Succeeded" || pod.status?.phase === "Failed";
    // A dead kubelet never confirms that a pod has stopped. The timestamp is the end of the pod's grace period.
    const abandoned = !isReady(node) && deletionTimestamp && new Date(deletionTimestamp).getTime() < Date.now();
    return !partOfNode && !finished && !abandoned;
  });
}

export async function podsOn(kubernetes: Kubernetes, nodes: readonly Node[]): Promise<Pod[]> {
  return (await each(nodes, (node) => workloadPods(kubernetes, node))).flat();
}

/** Those that no controller would bring back. */
export function barePods(pods: readonly Pod[]): Pod[] {
  return pods.filter((pod) => !controllerOf(pod) && !pod.metadata?.deletionTimestamp);
}

export function refuseBarePods(pods: readonly Pod[]): void {
  const bare = barePods(pods);
  if (bare.length === 0) return;
  throw new UserError(
    `No controller would bring back ${count(bare.length, "pod")} after an eviction: ${bare.map(fullName).join(", ")}. Move or delete such pods, or pass --evict-bare-pods.`,
  );
}

/** The budgets that allow no eviction although all their pods are healthy, so that waiting will not open them. */
export async function closedBudgets(kubernetes: Kubernetes): Promise<Budget[]> {
  const budgets = await kubernetes.list<Budget>("/apis/policy/v1/poddisruptionbudgets");
  return budgets.filter(
    ({ status }) =>
      status?.disruptionsAllowed === 0 && status.expectedPods > 0 && status.currentHealthy >= status.expectedPods,
  );
}

export function covers({ metadata, spec }: Budget, pod: Pod): boolean {
  if (!spec?.selector || metadata?.namespace !== pod.metadata?.namespace) return false;
  return selects(spec.selector, pod.metadata?.labels ?? {});
}

function selects(
  { matchLabels = {}, matchExpressions = [] }: V1LabelSelector,
  labels: Record<string, string>,
): boolean {
  const met = matchExpressions.every(({ key, operator, values }) => {
    const found = Object.hasOwn(labels, key) && (!operator.endsWith("In") || !!values?.includes(labels[key] ?? ""));
    return found === (operator === "In" || operator === "Exists");
  });
  return met && Object.entries(matchLabels).every(([key, value]) => labels[key] === value);
}
