import type { Spec } from "../../config/spec";
import { minorOf } from "../../modules/shared/kubernetes-versions";
import { mapValues } from "../../modules/shared/maps";
import { membersOf, nodesOf } from "../nodes/asg";
import { configOf, type GroupConfig } from "../nodes/groups";
import { isUnfinished } from "../nodes/hold";
import { kubeletVersions } from "../nodes/node";
import { lags, lowest, type Surveyed } from "../nodes/survey";

/** A group, and the AMI that it launches now. */
export type Running = Surveyed & { readonly image?: string };

/** The minors after `from`, up to `to`. */
export function versionsAfter(from: string, to: string): string[] {
  const length = Math.max(minorOf(to) - minorOf(from), 0);
  return Array.from({ length }, (_, index) => `1.${minorOf(from) + index + 1}`);
}

/** Whether an upgrade can move the group's nodes. An AMI of one's own moves only when the config names another. */
export function followsUpgrade(spec: Spec, { name, drained, nodegroup }: Surveyed): boolean {
  const config = configOf(spec, name);
  return !!config && !drained && !config.ami && nodegroup?.amiType !== "CUSTOM";
}

/** Whether the rest of the upgrade will replace the group's nodes. */
export function movesBeyond(spec: Spec, group: Surveyed, version: string): boolean {
  const last = configOf(spec, group.name)?.kubernetesVersion ?? spec.kubernetesVersion;
  return followsUpgrade(spec, group) && minorOf(last) > minorOf(version);
}

/** Whether the group has yet to catch up with the control plane, or with the version that it is held at. */
export function isBehind(spec: Spec, group: Surveyed): boolean {
  if (!configOf(spec, group.name)) return false;
  if (lags(group, group.version)) return true;
  if (group.drained) return false;
  const members = followsUpgrade(spec, group) ? membersOf(group.asgs) : group.outOfDate;
  const [oldest = group.version] = kubeletVersions(nodesOf(members));
  return minorOf(oldest) < minorOf(group.version) || group.asgs.some(isUnfinished);
}

/**
 * The config as it would read at a version on the way. An AMI or a release that it names is meant for its final
 * version, and would put the kubelets ahead of the control plane, so it waits until then.
 */
export function specAt(spec: Spec, version: string, groups: readonly Running[]): Spec {
  const atVersion = <T extends GroupConfig>(config: T, name: string): T => {
    if (minorOf(config.kubernetesVersion ?? spec.kubernetesVersion) <= minorOf(version)) return config;
    const group = groups.find((each) => each.name === name);
    const unchanged = group?.nodegroup?.version === version;
    return {
      ...config,
      ...(config.kubernetesVersion && { kubernetesVersion: lowest(config.kubernetesVersion, version) }),
      ...(config.ami && { ami: group?.image ?? config.ami }),
      ...(isPinned(config) && { releaseVersion: unchanged ? group.nodegroup?.releaseVersion : undefined }),
    };
  };
  return {
    ...spec,
    kubernetesVersion: version,
    nodeGroups: mapValues(spec.nodeGroups, atVersion),
    managedNodeGroups: mapValues(spec.managedNodeGroups, atVersion),
  };
}

function isPinned(config: GroupConfig): boolean {
  return "releaseVersion" in config && !!config.releaseVersion;
}
