import { traitsOf } from "./instance-types";
import { sortedEntries, type Taint, taintsOf } from "./labels";
import { GROUP_LABEL } from "./marks";
import type { NodeSettings } from "./schema";

/** What a node says about itself. The kubelet's settings and the autoscaler's hints are both made from it. */
export interface NodeIdentity {
  readonly labels: Readonly<Record<string, string>>;
  readonly taints: readonly Taint[];
}

/** Whether the group runs the NVIDIA image. */
export function hasGpu(group: Pick<NodeSettings, "gpu" | "instanceTypes">): boolean {
  return group.gpu ?? group.instanceTypes?.every((type) => traitsOf(type).nvidia) ?? false;
}

export function identityOf(name: string, group: NodeSettings): NodeIdentity {
  const labels: Record<string, string> = { "node.kubernetes.io/lifecycle": group.capacity };
  if (hasGpu(group)) {
    // The autoscaler waits for the GPUs of a node that has this label, instead of adding another node.
    labels["k8s.amazonaws.com/accelerator"] = "nvidia";
    // The device plugin's chart selects on this one. Bottlerocket brings a plugin of its own.
    if (group.os === "al2023") labels["nvidia.com/gpu.present"] = "true";
  }
  return {
    labels: Object.fromEntries(sortedEntries({ ...labels, ...group.labels, [GROUP_LABEL]: name })),
    taints: taintsOf(group),
  };
}
