import type { Owner } from "./interfaces";

/** EC2's events cannot be filtered by cluster, so the termination handler knows its own nodes by this key. */
export function terminationHandlerTag(owner: Owner): string {
  return `ekstack:drain/${owner.name}`;
}

/** Marks a group as one that this cluster's autoscaler may scale. */
export function autoscalerTag(owner: Owner): string {
  return `k8s.io/cluster-autoscaler/${owner.name}`;
}

/** With the value `owned`, marks what belongs to the cluster for Kubernetes' own controllers. */
export function kubernetesClusterTag(owner: Pick<Owner, "name">): string {
  return `kubernetes.io/cluster/${owner.name}`;
}
