/** Auto Mode: a node from a built-in pool for a pod that has nowhere to go, until that node is empty again. */
import { randomBytes } from "node:crypto";
import type { KubernetesObject, V1Node, V1Pod, V1Taint } from "@kubernetes/client-node";
import { kubeletVersion } from "../eks/versions";
import { type KubeClient, nameOf, pathOf } from "./client";
import { COMPUTE_TYPE, nodeObject } from "./node-object";
import { hasEnded, hasLabels, isOwnedBy, isUnschedulable, type View } from "./view";

const POOLS: Readonly<Record<string, V1Taint[]>> = {
  "general-purpose": [],
  system: [{ key: "CriticalAddonsOnly", effect: "NoSchedule" }],
};
const KINDS = [
  ["karpenter.sh", "NodePool", "nodepools"],
  ["karpenter.sh", "NodeClaim", "nodeclaims"],
  ["eks.amazonaws.com", "NodeClass", "nodeclasses"],
  ["eks.amazonaws.com", "IngressClassParams", "ingressclassparams"],
];
/** How long a new node has to take its pods before another is made, and how long an empty one is kept. */
const SETTLE_MS = 1500;
const EMPTY_MS = 30_000;

/** The kinds that Auto Mode brings, so that manifests of them apply. Their contents are neither checked nor acted on. */
export async function installAutoModeKinds(client: KubeClient): Promise<void> {
  const schema = { openAPIV3Schema: { type: "object", "x-kubernetes-preserve-unknown-fields": true } };
  for (const [group, kind, plural] of KINDS) {
    const versions = [{ name: "v1", served: true, storage: true, schema }];
    await client.apply<KubernetesObject & { spec: object }>({
      apiVersion: "apiextensions.k8s.io/v1",
      kind: "CustomResourceDefinition",
      metadata: { name: `${plural}.${group}` },
      spec: { group, scope: "Cluster", names: { kind, plural }, versions },
    });
  }
}

function fits(pod: V1Pod, node: V1Node): boolean {
  const tolerated = (taint: V1Taint): boolean =>
    !!pod.spec?.tolerations?.some(
      ({ key, operator, value, effect }) =>
        (!key || key === taint.key) && (operator === "Exists" || !value) && (!effect || effect === taint.effect),
    );
  return hasLabels(node, pod.spec?.nodeSelector ?? {}) && (node.spec?.taints ?? []).every(tolerated);
}

export class AutoModeNodes {
  private made = 0;
  private lastMadeAt = 0;
  /** Each pod gets one node, so that one which can never be scheduled does not get them without end. */
  private readonly served = new Set<string | undefined>();
  private readonly emptySince = new Map<string, number>();

  constructor(
    private readonly view: View,
    private readonly wakeIn: (milliseconds: number) => void,
  ) {}

  async sync(): Promise<void> {
    const compute = this.view.record.cluster.computeConfig;
    if (!compute?.enabled && this.made === 0) return;
    const pools = Object.keys(POOLS).filter((pool) => compute?.enabled && compute.nodePools?.includes(pool));
    const pods = [...this.view.pods.values()].filter((pod) => !isOwnedBy(pod, "DaemonSet") && !hasEnded(pod));
    await this.consolidate(pools, pods);
    if (Date.now() - this.lastMadeAt < SETTLE_MS) return;

    for (const pod of pods.filter((each) => isUnschedulable(each) && !this.served.has(each.metadata?.uid))) {
      const node = pools.map((pool) => this.candidate(pool)).find((each) => fits(pod, each));
      if (!node) continue;
      await this.view.client.call("POST", "/api/v1/nodes", node);
      this.served.add(pod.metadata?.uid);
      this.made++;
      this.lastMadeAt = Date.now();
      this.wakeIn(SETTLE_MS);
      return;
    }
  }

  private async consolidate(pools: readonly string[], pods: readonly V1Pod[]): Promise<void> {
    const used = new Set(pods.map((pod) => pod.spec?.nodeName));
    for (const node of [...this.view.nodes.values()].filter((each) => hasLabels(each, { [COMPUTE_TYPE]: "auto" }))) {
      const name = nameOf(node);
      if (used.has(name)) {
        this.emptySince.delete(name);
      } else if (!this.emptySince.has(name)) {
        this.emptySince.set(name, Date.now());
        this.wakeIn(EMPTY_MS);
      }
      const idle = Date.now() - (this.emptySince.get(name) ?? Date.now()) >= EMPTY_MS;
      const retired = !pools.includes(node.metadata?.labels?.["karpenter.sh/nodepool"] ?? "");
      const outdated = node.status?.nodeInfo?.kubeletVersion !== kubeletVersion(this.view.record.cluster.version ?? "");
      if (idle || retired || outdated) await this.view.client.remove(pathOf(node));
    }
  }

  private candidate(pool: string): V1Node {
    const { region, zones, cluster } = this.view.record;
    const name = `i-${randomBytes(9).toString("hex").slice(1)}`;
    const zone = zones[this.made % zones.length] ?? "";
    return nodeObject({
      name,
      address: `198.19.${128 + ((this.made >> 8) & 127)}.${this.made & 255}`,
      providerId: `aws:///${zone}/${name}`,
      region,
      zone,
      architecture: "amd64",
      osImage: "Bottlerocket (EKS Auto)",
      kubernetesVersion: cluster.version ?? "",
      capacity: { cpu: 4, memoryMiB: 16384, pods: 58 },
      labels: {
        [COMPUTE_TYPE]: "auto",
        "karpenter.sh/nodepool": pool,
        "karpenter.sh/capacity-type": "on-demand",
        "node.kubernetes.io/instance-type": "m6a.xlarge",
      },
      taints: POOLS[pool] ?? [],
      readiness: "True",
    });
  }
}
