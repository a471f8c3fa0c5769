import type { FargateProfile, Nodegroup, Taint } from "@aws-sdk/client-eks";
import { noted, type Parts, some } from "../../config/draft";
import type { FargateProfileConfig } from "../../modules/fargate_profile/schema";
import type { ManagedNodeGroupConfig } from "../../modules/managed_nodegroup/schema";
import { tagsOf } from "./tags";

const EFFECTS = { NO_SCHEDULE: "NoSchedule", PREFER_NO_SCHEDULE: "PreferNoSchedule", NO_EXECUTE: "NoExecute" };

export function managedGroupOf(group: Nodegroup, clusterVersion?: string): Parts<ManagedNodeGroupConfig> {
  const { amiType, launchTemplate, remoteAccess, scalingConfig, updateConfig, version } = group;
  const isHeld = version !== undefined && version !== clusterVersion && amiType !== "CUSTOM";
  return {
    physicalName: group.nodegroupName,
    capacity: group.capacityType?.toLowerCase().replace("_", "-") as ManagedNodeGroupConfig["capacity"],
    instanceTypes: some(group.instanceTypes ?? []),
    min: scalingConfig?.minSize,
    max: scalingConfig?.maxSize,
    amiType,
    os: amiType?.startsWith("BOTTLEROCKET") ? "bottlerocket" : undefined,
    architecture: amiType?.includes("ARM_64") ? "arm64" : undefined,
    kubernetesVersion: isHeld ? noted(version, "Behind the control plane. Remove this line to move it up.") : undefined,
    subnetIds: group.subnets?.toSorted(),
    roleArn: group.nodeRole,
    launchTemplate: launchTemplate ? { id: launchTemplate.id, version: launchTemplate.version } : false,
    volume: group.diskSize && !launchTemplate ? { size: group.diskSize } : undefined,
    sshKeyName: remoteAccess?.ec2SshKey,
    sshSourceSecurityGroupIds: remoteAccess?.ec2SshKey ? (remoteAccess.sourceSecurityGroups ?? []) : undefined,
    labels: some(group.labels ?? {}),
    taints: taintsOf(group.taints ?? []),
    maxUnavailable: countOrShare(updateConfig?.maxUnavailable, updateConfig?.maxUnavailablePercentage),
    repair: repairOf(group),
    tags: tagsOf(group),
  };
}

function taintsOf(taints: readonly Taint[]): ManagedNodeGroupConfig["taints"] {
  const byKey = new Map<string, string[]>();
  for (const { key = "", value, effect = "NO_SCHEDULE" } of taints) {
    byKey.set(key, [...(byKey.get(key) ?? []), value ? `${value}:${EFFECTS[effect]}` : EFFECTS[effect]]);
  }
  return some(Object.fromEntries([...byKey].map(([key, texts]) => [key, texts.length > 1 ? texts : texts.join()])));
}

function countOrShare(count?: number, percentage?: number): number | string | undefined {
  return percentage ? `${percentage}%` : count;
}

function repairOf({ nodeRepairConfig: repair }: Nodegroup): ManagedNodeGroupConfig["repair"] {
  if (!repair?.enabled) return repair?.enabled;
  const limits = {
    maxUnhealthy: countOrShare(repair.maxUnhealthyNodeThresholdCount, repair.maxUnhealthyNodeThresholdPercentage),
    maxParallel: countOrShare(repair.maxParallelNodesRepairedCount, repair.maxParallelNodesRepairedPercentage),
  };
  return some(limits) ?? true;
}

export function fargateProfileOf(profile: FargateProfile): Parts<FargateProfileConfig> {
  return {
    physicalName: profile.fargateProfileName,
    selectors: profile.selectors?.map(({ namespace, labels }) => ({ namespace, labels: some(labels ?? {}) })),
    subnetIds: profile.subnets?.toSorted(),
    roleArn: profile.podExecutionRoleArn,
    tags: tagsOf(profile),
  };
}
