import type { V1ReplicaSet, V1StatefulSet } from "@kubernetes/client-node" with { "resolution-mode": "import" };
import { ifExists, type Kubernetes } from "../kubernetes";
import { summary } from "./deadline";
import { each } from "./each";
import { annotate, annotationOf, EVICTED, isReady, type Node } from "./node";
import { controllerOf, type Pod } from "./pods";

type Workload = V1ReplicaSet | V1StatefulSet;

/**
 * The workloads that lose pods to a drain. Each must get back the Ready pods that it had, so one that was already
 * short holds nothing up. The numbers are written on the node before the eviction, for a run that takes over.
 */
export class EvictedWorkloads {
  /** By `namespace/kind/name`. */
  private readonly readyBefore = new Map<string, number>();

  constructor(
    private readonly kubernetes: Kubernetes,
    nodes: readonly Node[],
  ) {
    for (const node of nodes) {
      for (const [, key = "", ready] of (annotationOf(node, EVICTED) ?? "").matchAll(/([\w./-]+)=(\d+)/g)) {
        this.readyBefore.set(key, Number(ready));
      }
    }
  }

  /** Call this before the pods are evicted from the node. */
  async record(node: Node, pods: readonly Pod[]): Promise<void> {
    const unknown = [...new Set(pods.flatMap((pod) => keyOf(pod) ?? []))].filter((key) => !this.readyBefore.has(key));
    if (unknown.length === 0) return;
    await each(unknown, async (key) => {
      const pods = (await this.read(key))?.pods ?? [];
      this.readyBefore.set(key, pods.filter(isReady).length);
    });
    const text = [...this.readyBefore].map(([key, ready]) => `${key}=${ready}`).join(" ");
    await annotate(this.kubernetes, node, EVICTED, text);
  }

  /** Those that have not recovered, with the reason. */
  async shortfall(): Promise<string | undefined> {
    const obstacles = await each([...this.readyBefore], async ([key, before]) => {
      const { workload, pods = [] } = (await this.read(key)) ?? {};
      const wanted = Math.min(before, workload?.spec?.replicas ?? 0);
      const ready = pods.filter(isReady).length;
      if (ready < wanted)
        return [
          `${workload?.kind} ${key.replace(/\/\w+\//, "/")} has ${ready} of ${wanted} pods Ready${whyNot(pods)}.`,
        ];
      this.readyBefore.delete(key);
      return [];
    });
    return summary(obstacles.flat());
  }

  /** From the pods themselves: a workload's status can still count one that has just been evicted. */
  private async read(key: string): Promise<{ workload: Workload; pods: Pod[] } | undefined> {
    const workload = await ifExists(this.kubernetes.get<Workload>(`/apis/apps/v1/namespaces/${key}`));
    if (!workload) return undefined;
    const labels = Object.entries(workload.spec?.selector.matchLabels ?? {});
    const labelSelector = labels.map(([label, value]) => `${label}=${value}`).join(",");
    const path = `/api/v1/namespaces/${workload.metadata?.namespace}/pods`;
    const pods = await this.kubernetes.list<Pod>(path, { labelSelector });
    return { workload, pods: pods.filter((pod) => keyOf(pod) === key && !pod.metadata?.deletionTimestamp) };
  }
}

/** Other controllers, such as Jobs, have no count of Ready pods to return to. */
function keyOf(pod: Pod): string | undefined {
  const owner = controllerOf(pod);
  if (owner?.apiVersion !== "apps/v1" || (owner.kind !== "ReplicaSet" && owner.kind !== "StatefulSet"))
    return undefined;
  return `${pod.metadata?.namespace}/${owner.kind.toLowerCase()}s/${owner.name}`;
}

function whyNot(pods: readonly Pod[]): string {
  const reasons = pods.flatMap(({ status }) => [
    status?.conditions?.find(({ type, status }) => type === "PodScheduled" && status === "False")?.message,
    ...(status?.containerStatuses ?? []).map(({ state }) => state?.waiting?.reason),
  ]);
  const reason = reasons.find(Boolean)?.replace(/\.? preemption: .*|\.$/, "");
  return reason ? ` (${reason})` : "";
}
