import type { Instance } from "@aws-sdk/client-ec2";
import { NODE_POOL_TAG } from "../../modules/k8s-addons/controllers";
import { kubernetesClusterTag } from "../../modules/shared/node-tags";
import { all, tagMap } from "../aws";
import { inVpc, type Leftover, type Site } from "./leftover";

/** Whether this cluster's Karpenter launched it. Those of Auto Mode are EKS's to remove. */
export function isKarpenterNode({ Tags, Operator }: Instance, name: string): boolean {
  const tags = tagMap(Tags);
  return tags[kubernetesClusterTag({ name })] === "owned" && NODE_POOL_TAG in tags && !Operator?.Managed;
}

export async function findKarpenterNodes(site: Site): Promise<Leftover[]> {
  const { ec2 } = site.aws;
  const Filters = [
    inVpc(site),
    { Name: `tag:${kubernetesClusterTag(site)}`, Values: ["owned"] },
    { Name: "instance-state-name", Values: ["pending", "running", "stopping", "stopped", "shutting-down"] },
  ];
  const reservations = await all(ec2.paginateDescribeInstances({ Filters }), (page) => page.Reservations);
  return reservations
    .flatMap(({ Instances = [] }) => Instances)
    .filter((instance) => isKarpenterNode(instance, site.name))
    .map(({ InstanceId: id = "", Tags }) => ({
      kind: "Karpenter node",
      id,
      detail: tagMap(Tags)[NODE_POOL_TAG],
      remove: () => ec2.terminateInstances({ InstanceIds: [id] }),
    }));
}

/** Karpenter deletes its launch templates a while after their last use, if it still runs then. */
export async function findKarpenterTemplates({ aws: { ec2 }, name }: Site): Promise<Leftover[]> {
  const Filters = [{ Name: "tag:karpenter.k8s.aws/cluster", Values: [name] }];
  const templates = await all(ec2.paginateDescribeLaunchTemplates({ Filters }), (page) => page.LaunchTemplates);
  return templates.map(({ LaunchTemplateId: id = "" }) => ({
    kind: "launch template",
    id,
    remove: () => ec2.deleteLaunchTemplate({ LaunchTemplateId: id }),
  }));
}
