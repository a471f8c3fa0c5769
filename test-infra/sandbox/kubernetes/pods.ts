/** What a kubelet reports of its pods. No container runs: a pod starts at once, and ends when it is told to. */
import type { V1Node, V1Pod, V1PodStatus } from "@kubernetes/client-node";
import { ignoreRace, pathOf } from "./client";
import { readinessOf } from "./node-object";
import { hasEnded, isOwnedBy, type View } from "./view";

/** Pod annotations for tests: how long the pod takes to become Ready, and to end once it is deleted. */
const START_SECONDS = "ekstack-sandbox/start-seconds";
const STOP_SECONDS = "ekstack-sandbox/stop-seconds";

const runsToCompletion = (pod: V1Pod): boolean =>
  isOwnedBy(pod, "Job") || (pod.spec?.restartPolicy !== "Always" && !!pod.metadata?.annotations?.["helm.sh/hook"]);

export class Pods {
  private addresses = 0;
  /** When each pod began to start or to stop, and the version of it that was last acted on. */
  private readonly progress = new Map<string, { since: number; stopping: boolean; handled?: string }>();

  constructor(
    private readonly view: View,
    private readonly mayStart: (pod: V1Pod) => boolean,
    private readonly wakeIn: (milliseconds: number) => void,
  ) {}

  async sync(): Promise<void> {
    const pods = [...this.view.pods.values()].filter((pod) => pod.spec?.nodeName);
    const present = new Set(pods.map((pod) => pod.metadata?.uid));
    for (const uid of this.progress.keys()) if (!present.has(uid)) this.progress.delete(uid);
    await Promise.all(pods.map((pod) => this.step(pod)));
  }

  private async step(pod: V1Pod): Promise<void> {
    const { client, nodes } = this.view;
    const { uid = "", resourceVersion, deletionTimestamp, annotations = {} } = pod.metadata ?? {};
    const stopping = deletionTimestamp !== undefined;
    let progress = this.progress.get(uid);
    if (progress?.stopping !== stopping) {
      progress = { since: Date.now(), stopping };
      this.progress.set(uid, progress);
    }
    const delay = 1000 * Number(annotations[stopping ? STOP_SECONDS : START_SECONDS] ?? 0);
    const remaining = progress.since + delay - Date.now();
    if (progress.handled === resourceVersion) return;

    const finish = (): Promise<void> => client.remove(pathOf(pod), { gracePeriodSeconds: 0, preconditions: { uid } });
    const node = nodes.get(pod.spec?.nodeName ?? "");
    if (!node) {
      // The pod's event can arrive before its node's.
      if (await client.get(`/api/v1/nodes/${pod.spec?.nodeName}`)) return;
      await finish();
    } else if (readinessOf(node) === "Unknown") {
      return;
    } else if (remaining > 0) {
      this.wakeIn(Math.min(remaining, 3_600_000));
      return;
    } else if (stopping) {
      await finish();
    } else if (this.canStart(pod, node)) {
      const status = { metadata: { uid }, status: this.started(pod, node) };
      await client
        .call("PATCH", `${pathOf(pod)}/status?fieldManager=kubelet`, status, "application/strategic-merge-patch+json")
        .catch(ignoreRace);
    } else {
      return;
    }
    progress.handled = resourceVersion;
  }

  private canStart(pod: V1Pod, node: V1Node): boolean {
    const running = pod.status?.conditions?.some(({ type, status }) => type === "Ready" && status === "True");
    const networked = readinessOf(node) === "True" || !!pod.spec?.hostNetwork;
    return !running && !hasEnded(pod) && networked && this.mayStart(pod);
  }

  private started(pod: V1Pod, node: V1Node): V1PodStatus {
    const now = new Date();
    const done = runsToCompletion(pod);
    const hostIP = node.status?.addresses?.[0]?.address;
    const podIP = pod.status?.podIP ?? (pod.spec?.hostNetwork ? hostIP : this.nextAddress());
    const state = done
      ? { terminated: { exitCode: 0, reason: "Completed", startedAt: now, finishedAt: now } }
      : { running: { startedAt: now } };
    return {
      phase: done ? "Succeeded" : "Running",
      startTime: now,
      hostIP,
      podIP,
      conditions: ["Initialized", "ContainersReady", "Ready"].map((type) => ({
        type,
        status: done && type !== "Initialized" ? "False" : "True",
        lastTransitionTime: now,
      })),
      containerStatuses: pod.spec?.containers.map(({ name, image = "" }) => ({
        name,
        image,
        imageID: image,
        ready: !done,
        started: !done,
        restartCount: 0,
        state,
      })),
    };
  }

  /** From ranges that are kept for benchmarks and for documentation. */
  private nextAddress(): string {
    const index = ++this.addresses % 65536;
    const ipv6 = this.view.record.cluster.kubernetesNetworkConfig?.ipFamily === "ipv6";
    return ipv6 ? `2001:db8::${index.toString(16)}` : `198.18.${index >> 8}.${index & 255}`;
  }
}
