import { kubernetesClusterTag } from "../shared/node-tags";

// How to tell what the controllers have made in AWS. Without cdktf, for commands too.

/** On all that the load balancer controller makes. Its value is the cluster's name. */
export const LOAD_BALANCER_TAG = "elbv2.k8s.aws/cluster";

/** On all that Karpenter makes. Its value is the pool's name. */
export const NODE_POOL_TAG = "karpenter.sh/nodepool";

/** EC2's filters for the instances that Karpenter runs for a cluster. */
export function karpenterInstanceFilters(cluster: { readonly name: string }): { name: string; values: string[] }[] {
  return [
    { name: `tag:${kubernetesClusterTag(cluster)}`, values: ["owned"] },
    { name: "tag-key", values: [NODE_POOL_TAG] },
  ];
}
