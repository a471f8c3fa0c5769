import { isKubernetesError, type Kubernetes } from "../kubernetes";
import type { Report } from "../ui";
import { type Deadline, summary } from "./deadline";
import { each } from "./each";
import { nodesCarryTraffic } from "./load-balancers";
import { cordon, excludeFromLoadBalancers, instanceIdOf, listNodes, type Node, nameOf } from "./node";
import { closedBudgets, covers, fullName, type Pod, refuseBarePods, workloadPods } from "./pods";
import { EvictedWorkloads } from "./workloads";

/** As long as EKS gives the load balancers to let go of a managed node. */
const DEREGISTRATION_MS = 60_000;

export interface DrainOptions {
  readonly deadline: Deadline;
  /**
   * Milliseconds between one node and the next.
   * @default 0
   */
  readonly pause?: number;
  /**
   * Evict pods that no controller would bring back.
   * @default false
   */
  readonly evictBarePods?: boolean;
  /**
   * Keep a node until the workloads that were evicted from it are Ready elsewhere.
   * @default true
   */
  readonly wait?: boolean;
}

/** Cordons nodes and empties them. Returns when they can be terminated with no harm. */
export async function emptyNodes(
  kubernetes: Kubernetes,
  nodes: readonly Node[],
  options: DrainOptions,
  report: Report,
): Promise<void> {
  if (nodes.length === 0) return;
  const { deadline, wait = true } = options;
  deadline.check(`there was no time left to drain ${nodes.map(nameOf).join(", ")}.`);
  await each(nodes, (node) => cordon(kubernetes, node));

  const workloads = new EvictedWorkloads(kubernetes, nodes);
  const eviction = new Eviction(kubernetes, nodes, workloads, options);
  await deadline.until(() => eviction.round(), report);
  if (wait) await deadline.until(() => workloads.shortfall(), report);

  if (!(await nodesCarryTraffic(kubernetes))) return;
  // Only now: under externalTrafficPolicy Local, this would have cut off the pods that were still here.
  await each(nodes, (node) => excludeFromLoadBalancers(kubernetes, node));
  report("waiting for the load balancers to let go");
  await deadline.sleep(DEREGISTRATION_MS);
  deadline.check("the load balancers had not yet let go of the node.");
}

class Eviction {
  /** The pods that were there at the first look. */
  private original?: Set<string | undefined>;

  constructor(
    private readonly kubernetes: Kubernetes,
    private readonly nodes: readonly Node[],
    private readonly workloads: EvictedWorkloads,
    private readonly options: DrainOptions,
  ) {}

  /** Asks once for each pod that is still there, and says what is in the way. */
  async round(): Promise<string | undefined> {
    const found = await this.remaining();
    const pods = found.flatMap(({ pods }) => pods);
    if (pods.length === 0) return undefined;
    if (!this.options.evictBarePods) refuseBarePods(pods);
    for (const { node, pods } of found) await this.workloads.record(node, pods);

    // Pods that may never leave go first, so that the others are not disturbed for a node that has to stay.
    const closed = await closedBudgets(this.kubernetes);
    const running = pods.filter((pod) => !pod.metadata?.deletionTimestamp);
    const stuck = running.filter((pod) => closed.some((budget) => covers(budget, pod)));
    const refusals = await each(stuck.length > 0 ? stuck : running, (pod) => this.evict(pod));
    const stopping = pods.map((pod) => `pod ${fullName(pod)} has not yet stopped${finalizersOf(pod)}.`);
    return summary(refusals.flatMap((refusal) => refusal ?? [])) ?? summary(stopping);
  }

  private async remaining(): Promise<{ node: Node; pods: Pod[] }[]> {
    // A node can die or vanish while it is drained.
    const ids = new Set(this.nodes.map(instanceIdOf));
    const nodes = (await listNodes(this.kubernetes)).filter((node) => ids.has(instanceIdOf(node)));
    const found = await each(nodes, async (node) => ({ node, pods: await workloadPods(this.kubernetes, node) }));
    this.original ??= new Set(found.flatMap(({ pods }) => pods.map((pod) => pod.metadata?.uid)));
    // A pod that ignores the cordon would come back after every eviction.
    const counts = (pod: Pod): boolean => !!this.original?.has(pod.metadata?.uid) || !toleratesCordon(pod);
    return found.map(({ node, pods }) => ({ node, pods: pods.filter(counts) }));
  }

  /** Returns the reason if the eviction is refused for now. */
  private async evict(pod: Pod): Promise<string | undefined> {
    const { name, namespace, uid } = pod.metadata ?? {};
    try {
      await this.kubernetes.create(`/api/v1/namespaces/${namespace}/pods/${name}/eviction`, {
        apiVersion: "policy/v1",
        kind: "Eviction",
        metadata: { name, namespace },
        // A StatefulSet's new pod, on another node, has the same name.
        deleteOptions: { preconditions: { uid } },
      });
      return undefined;
    } catch (error) {
      if (isKubernetesError(error, 404, 409)) return undefined;
      // 429 is a budget or throttling, 500 is two budgets on one pod, and the namespace's end will take the pod.
      if (!isKubernetesError(error, 403, 429, 500)) throw error;
      const [cause] = error.status.details?.causes ?? [];
      if (error.code === 403 && cause?.reason !== "NamespaceTerminating") throw error;
      const reason = (cause?.message ?? error.status.message ?? "").replace(/\.$/, "");
      return `pod ${fullName(pod)} on ${pod.spec?.nodeName} cannot be evicted. ${reason}.`;
    }
  }
}

function toleratesCordon(pod: Pod): boolean {
  return (pod.spec?.tolerations ?? []).some(
    ({ key, operator, effect }) =>
      (key ? key === "node.kubernetes.io/unschedulable" : operator === "Exists") &&
      (!effect || effect === "NoSchedule"),
  );
}

function finalizersOf({ metadata }: Pod): string {
  return metadata?.finalizers?.length ? ` (finalizers: ${metadata.finalizers.join(", ")})` : "";
}
