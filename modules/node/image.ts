import { hasGpu } from "./identity";
import type { NodeSettings } from "./schema";

type ImageChoice = Pick<NodeSettings, "os" | "architecture" | "gpu" | "instanceTypes" | "kubernetesVersion">;

/** The SSM parameter in which AWS publishes the newest image for a group. */
export function imageParameter(group: ImageChoice, clusterVersion: string): string {
  const { architecture, kubernetesVersion: version = clusterVersion } = group;
  const gpu = hasGpu(group);
  return group.os === "bottlerocket"
    ? `/aws/service/bottlerocket/aws-k8s-${version}${gpu ? "-nvidia" : ""}/${architecture}/latest/image_id`
    : `/aws/service/eks/optimized-ami/${version}/amazon-linux-2023/${architecture}/${gpu ? "nvidia" : "standard"}/recommended/image_id`;
}
