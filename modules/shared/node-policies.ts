import { awsPolicyArn } from "./partition";

/** What a node needs to join, pull images and be reached through SSM. The CNI has a role of its own. */
export function nodePolicyArns(region: string): string[] {
  return ["AmazonEKSWorkerNodePolicy", "AmazonEC2ContainerRegistryPullOnly", "AmazonSSMManagedInstanceCore"].map(
    (name) => awsPolicyArn(region, name),
  );
}
