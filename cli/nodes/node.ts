import type { V1Node, V1Taint } from "@kubernetes/client-node" with { "resolution-mode": "import" };
import { minorOf } from "../../modules/shared/kubernetes-versions";
import { ifExists, isKubernetesError, type Kubernetes } from "../kubernetes";

// What ekstack writes on a node while it works on it. A later run reads its progress from these.

/** The node is on its way out. The value says whether the cordon is ours to lift. */
const RETIRING = "ekstack.io/retiring";
/** The workloads that lost a pod here, each with the number of Ready pods that it had. */
export const EVICTED = "ekstack.io/evicted";
/** ekstack has protected the node's instance from scale-in. */
export const PROTECTED = "ekstack.io/protected";
/** Steers evicted pods to new nodes, so that each moves once, and still lets them in when nothing else has room. */
const OUT_OF_DATE: V1Taint = { key: "ekstack.io/out-of-date", effect: "PreferNoSchedule" };
const EXCLUDED = "node.kubernetes.io/exclude-from-external-load-balancers";
const OURS = "ekstack";

export type Node = V1Node;

export function listNodes(kubernetes: Kubernetes): Promise<Node[]> {
  return kubernetes.list<Node>("/api/v1/nodes");
}

export function nameOf(node: Node): string {
  return node.metadata?.name ?? "";
}

export function instanceIdOf(node: Node): string | undefined {
  return /\/(i-[0-9a-f]+)$/.exec(node.spec?.providerID ?? "")?.[1];
}

/** The kubelet's major and minor, as EKS writes versions. */
export function kubeletVersion(node: Node): string | undefined {
  return /\d+\.\d+/.exec(node.status?.nodeInfo?.kubeletVersion ?? "")?.[0];
}

/** For a node or a pod. */
export function isReady(object: { status?: { conditions?: { type: string; status: string }[] } } | undefined): boolean {
  return object?.status?.conditions?.some(({ type, status }) => type === "Ready" && status === "True") ?? false;
}

export function annotationOf(node: Node | undefined, key: string): string | undefined {
  return node?.metadata?.annotations?.[key];
}

export function isRetiring(node: Node | undefined): boolean {
  return annotationOf(node, RETIRING) !== undefined;
}

/** Whether `returnToService` has anything to take back. */
export function isMarked(node: Node | undefined): boolean {
  return isRetiring(node) || !!node?.spec?.taints?.some(({ key }) => key === OUT_OF_DATE.key);
}

export async function annotate(kubernetes: Kubernetes, node: Node, key: string, value: string | null): Promise<void> {
  await patch(kubernetes, node, { metadata: { annotations: { [key]: value } } });
}

export async function cordon(kubernetes: Kubernetes, node: Node): Promise<void> {
  if (isRetiring(node) && node.spec?.unschedulable) return;
  const annotations = { [RETIRING]: node.spec?.unschedulable ? "was-cordoned" : OURS };
  await patch(kubernetes, node, { metadata: { annotations }, spec: { unschedulable: true } });
}

export async function excludeFromLoadBalancers(kubernetes: Kubernetes, node: Node): Promise<void> {
  if (node.metadata?.labels?.[EXCLUDED] !== undefined) return;
  await patch(kubernetes, node, { metadata: { labels: { [EXCLUDED]: OURS } } });
}

export function markOutOfDate(kubernetes: Kubernetes, node: Node): Promise<void> {
  return setTaint(kubernetes, node, true);
}

/** Takes back all that was done to retire the node. A cordon that someone else set stays. */
export async function returnToService(kubernetes: Kubernetes, node: Node): Promise<void> {
  await setTaint(kubernetes, node, false);
  if (!isRetiring(node)) return;
  await patch(kubernetes, node, {
    metadata: {
      annotations: { [RETIRING]: null, [EVICTED]: null },
      labels: node.metadata?.labels?.[EXCLUDED] === OURS ? { [EXCLUDED]: null } : {},
    },
    spec: annotationOf(node, RETIRING) === OURS ? { unschedulable: null } : {},
  });
}

/** Taints are one list, which controllers also write: the patch holds only against the version that was read. */
async function setTaint(kubernetes: Kubernetes, known: Node, wanted: boolean): Promise<void> {
  for (let node: Node | undefined = known; node; node = await ifExists(kubernetes.get<Node>(pathOf(known)))) {
    const taints = node.spec?.taints ?? [];
    const others = taints.filter(({ key }) => key !== OUT_OF_DATE.key);
    if (others.length < taints.length === wanted) return;
    try {
      const metadata = { resourceVersion: node.metadata?.resourceVersion };
      return await patch(kubernetes, node, { metadata, spec: { taints: wanted ? [...others, OUT_OF_DATE] : others } });
    } catch (error) {
      if (!isKubernetesError(error, 409)) throw error;
    }
  }
}

async function patch(kubernetes: Kubernetes, node: Node, change: object): Promise<void> {
  await ifExists(kubernetes.patch(pathOf(node), change));
}

function pathOf(node: Node): string {
  return `/api/v1/nodes/${nameOf(node)}`;
}

/** The versions among these nodes, oldest first. */
export function kubeletVersions(nodes: readonly Node[]): string[] {
  return [...new Set(nodes.flatMap((node) => kubeletVersion(node) ?? []))].sort((a, b) => minorOf(a) - minorOf(b));
}
