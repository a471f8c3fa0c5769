import type { Command } from "./command";
import { eventually } from "./eventually";
import type { Project } from "./project";

const REPLICAS = 3;
const LABELS = { app: "web" };
const COLUMNS = [
  "{.type}",
  "{.object.metadata.name}",
  '{.object.status.conditions[?(@.type=="Ready")].status}',
  "{.object.metadata.deletionTimestamp}",
];

/** A Deployment of three replicas under a disruption budget, and a watch that misses no change to its pods. */
export class WatchedApp {
  private watch?: Command;

  constructor(private readonly project: Project) {}

  async start(): Promise<void> {
    const spread = { maxSkew: 1, topologyKey: "kubernetes.io/hostname", whenUnsatisfiable: "ScheduleAnyway" };
    const pod = {
      containers: [{ name: "web", image: "public.ecr.aws/eks-distro/kubernetes/pause:3.9" }],
      nodeSelector: { tier: "web" },
      topologySpreadConstraints: [{ ...spread, labelSelector: { matchLabels: LABELS } }],
    };
    const template = { metadata: { labels: LABELS }, spec: pod };
    const spec = { replicas: REPLICAS, selector: { matchLabels: LABELS }, template };
    await this.project.applyObjects({ apiVersion: "apps/v1", kind: "Deployment", metadata: { name: "web" }, spec });
    await this.setBudget(2);
    const options = ["--watch", "--output-watch-events", `--output=jsonpath=${COLUMNS.join(",")}{"\\n"}`];
    const kubeconfig = await this.project.kubeconfig();
    this.watch = this.project.start([
      "kubectl",
      "--kubeconfig",
      kubeconfig,
      "get",
      "pods",
      "-l",
      "app=web",
      ...options,
    ]);
    await this.settled();
  }

  /** Returns once the budget's controller has seen it. */
  async setBudget(minAvailable: number): Promise<void> {
    const spec = { minAvailable, selector: { matchLabels: LABELS } };
    await this.project.applyObjects({
      apiVersion: "policy/v1",
      kind: "PodDisruptionBudget",
      metadata: { name: "web-budget" },
      spec,
    });
    const allowed = `--for=jsonpath={.status.disruptionsAllowed}=${REPLICAS - minAvailable}`;
    await this.project.kubectl("wait", "pdb/web-budget", allowed, "--timeout=5m");
  }

  /** The fewest replicas that have been Ready since all first were, and how many pods there have been. */
  async settled(): Promise<{ readonly fewestReady: number; readonly pods: number }> {
    return eventually(() => this.replay(), { every: 0.1 });
  }

  private replay(): { fewestReady: number; pods: number } {
    const ready = new Map<string, boolean>();
    const counts = (this.watch?.output ?? "")
      .split("\n")
      .slice(0, -1)
      .map((line) => {
        const [type, name = "", status, deleted] = line.split(",");
        ready.set(name, type !== "DELETED" && status === "True" && !deleted);
        return [...ready.values()].filter(Boolean).length;
      });
    if (counts.at(-1) !== REPLICAS) throw new Error(`Not all replicas are Ready:\n${this.watch?.output}`);
    return { fewestReady: Math.min(...counts.slice(counts.indexOf(REPLICAS))), pods: ready.size };
  }
}
