import { setTimeout } from "node:timers/promises";
import { AutoScaling, paginateDescribeAutoScalingGroups } from "@aws-sdk/client-auto-scaling";
import { EKS, ResourceNotFoundException } from "@aws-sdk/client-eks";
import type { ClientSettings } from "./world";

/** Frees what a cluster costs the machine, in seconds where a teardown by Terraform takes a minute. */
export async function discardCluster(settings: ClientSettings, name: string): Promise<void> {
  const eks = new EKS(settings);
  // EKS takes one change at a time, and each takes a moment.
  for (let tries = 1; ; tries++) {
    try {
      await nextStep(eks, name);
    } catch (error) {
      if (error instanceof ResourceNotFoundException && !(await eks.listClusters()).clusters?.includes(name)) break;
      if (tries > 200) throw error;
    }
    await setTimeout(250);
  }
  const client = new AutoScaling(settings);
  const Filters = [{ Name: "tag-key", Values: [`kubernetes.io/cluster/${name}`] }];
  const groups = [];
  for await (const page of paginateDescribeAutoScalingGroups({ client }, { Filters })) {
    groups.push(...(page.AutoScalingGroups ?? []));
  }
  for (const { AutoScalingGroupName } of groups) {
    await client.deleteAutoScalingGroup({ AutoScalingGroupName, ForceDelete: true });
  }
}

async function nextStep(eks: EKS, name: string): Promise<unknown> {
  const clusterName = name;
  const { cluster } = await eks.describeCluster({ name });
  if (cluster?.deletionProtection) return eks.updateClusterConfig({ name, deletionProtection: false });
  const { nodegroups: [nodegroupName] = [] } = await eks.listNodegroups({ clusterName });
  if (nodegroupName) return eks.deleteNodegroup({ clusterName, nodegroupName });
  const { fargateProfileNames: [fargateProfileName] = [] } = await eks.listFargateProfiles({ clusterName });
  if (fargateProfileName) return eks.deleteFargateProfile({ clusterName, fargateProfileName });
  return eks.deleteCluster({ name });
}
