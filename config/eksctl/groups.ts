import type { AsgNodeGroupConfig } from "../../modules/asg_nodegroup/schema";
import type { FargateProfileConfig } from "../../modules/fargate_profile/schema";
import type { ManagedNodeGroupConfig } from "../../modules/managed_nodegroup/schema";
import { MOST_OF_A_KIND } from "../compute";
import { type Draft, noted, type Parts, some } from "../draft";
import type { Context } from "./context";
import type { Field } from "./field";
import { hardwareOf } from "./hardware";
import { nodeOf, roleOf, sizeOf } from "./node";
import { templateOf } from "./node-template";
import { placementOf } from "./placement";
import { OTHER_VERSION } from "./reasons";

const AUTOSCALER_TAG = "k8s.io/cluster-autoscaler/enabled";

/** eksctl's lists are our maps. */
function byName<T>(list: Field, convert: (item: Field) => Parts<T> | undefined): Draft<Record<string, T>> {
  const all = new Map<string, Draft<T>>();
  for (const [index, item] of list.items().entries()) {
    const name = item.at("name").text();
    if (index >= MOST_OF_A_KIND) item.discard(`ekstack takes ${MOST_OF_A_KIND} of a kind.`);
    else if (name === undefined || all.has(name)) item.discard("it needs a name of its own.");
    else all.set(name, item.gives(convert(item)));
  }
  return list.gives(some(Object.fromEntries(all))) as Draft<Record<string, T>>;
}

function isWindows(group: Field): boolean {
  const family = group.at("amiFamily");
  if (!/^windows/i.test(family.text() ?? "")) return false;
  family.leave(`ekstack has no Windows nodes, so the whole group ${group.at("name").text()} is left out.`);
  group.needless();
  return true;
}

export function selfManagedGroupsOf(context: Context): Draft<Record<string, AsgNodeGroupConfig>> {
  return byName<AsgNodeGroupConfig>(context.root.at("nodeGroups"), (group) => {
    if (isWindows(group)) return undefined;
    const distribution = group.at("instancesDistribution");
    const switches = [group.at("iam", "withAddonPolicies", "autoScaler"), group.at("tags", AUTOSCALER_TAG)];
    const scaled = switches.find((field) => field.flag());
    if (scaled) context.addons.want("cluster-autoscaler", scaled);
    acceptOurUpkeep(group);
    const lifetime = group.at("maxInstanceLifetime");
    const shared = group.at("securityGroups", "withShared").flag() ?? true;
    const sharedGroup = shared ? context.root.at("vpc", "sharedNodeSecurityGroup").asText() : undefined;
    return {
      ...capacityOf(distribution),
      ...hardwareOf(group, distribution.at("instanceTypes")),
      ...sizeOf(context, group, 0),
      autoscaling: scaled !== undefined,
      // eksctl makes one ASG over all zones.
      perZone: false,
      ...placementOf(context.network, group),
      ...nodeOf(context, group),
      ...roleOf(context, group),
      ...templateOf(context, group, [sharedGroup]),
      targetGroupArns: some(group.at("targetGroupARNs").asTexts()),
      maxInstanceLifetime: lifetime.gives(lifetime.number() || undefined),
    };
  });
}

/** ekstack's groups always publish these metrics, and never rebalance across zones. */
function acceptOurUpkeep(group: Field): void {
  for (const process of group.at("asgSuspendProcesses").items()) process.oneOf({ AZRebalance: true });
  for (const collection of group.at("asgMetricsCollection").items()) {
    collection.at("granularity").oneOf({ "1Minute": true });
    for (const metric of collection.at("metrics").items()) {
      if (!metric.text()?.startsWith("Group") || /WarmPool/.test(metric.text() ?? ""))
        metric.leave("ekstack's groups do not publish it.");
    }
  }
}

function capacityOf(distribution: Field): Parts<AsgNodeGroupConfig> {
  const base = distribution.at("onDemandBaseCapacity");
  const share = distribution.at("onDemandPercentageAboveBaseCapacity");
  const percent = share.number() ?? 100;
  const hasBase = Boolean(base.number());
  const strategy = distribution.at("spotAllocationStrategy");
  if (percent === 100) {
    for (const key of ["spotAllocationStrategy", "spotInstancePools", "maxPrice", "capacityRebalance"]) {
      distribution.at(key).needless();
    }
    return { capacity: "on-demand" };
  }
  // Two is Auto Scaling's default.
  distribution.at("spotInstancePools").oneOf({ 2: true });
  const spotAllocationStrategy =
    strategy.gives(strategy.text() as AsgNodeGroupConfig["spotAllocationStrategy"]) ??
    noted("lowest-price", "Auto Scaling's default. Remove this line for spot nodes that are interrupted less often.");
  if (percent === 0 && !hasBase) return { capacity: "spot", spotAllocationStrategy };
  return { capacity: "mixed", onDemand: { base: base.asNumber(), percent: share.asNumber() }, spotAllocationStrategy };
}

export function managedGroupsOf(context: Context): Draft<Record<string, ManagedNodeGroupConfig>> {
  return byName<ManagedNodeGroupConfig>(context.root.at("managedNodeGroups"), (group) => {
    if (isWindows(group)) return undefined;
    const scaled = group.at("iam", "withAddonPolicies", "autoScaler");
    if (scaled.flag()) context.addons.want("cluster-autoscaler", scaled);
    const launchTemplate = launchTemplateOf(group.at("launchTemplate"));
    const release = group.at("releaseVersion");
    const hardware = hardwareOf(group, group.at("instanceTypes"), { managed: true, inTemplate: !!launchTemplate });
    return {
      capacity: group.at("spot").flag() ? "spot" : "on-demand",
      ...hardware,
      ...sizeOf(context, group, 1),
      ...placementOf(context.network, group),
      ...nodeOf(context, group),
      ...roleOf(context, group),
      ...(launchTemplate ? { launchTemplate } : templateOf(context, group, [])),
      releaseVersion: context.sameVersion ? release.asText() : release.leave(OTHER_VERSION),
      maxUnavailable: countOrShare(group.at("updateConfig"), "maxUnavailable", "maxUnavailablePercentage"),
      repair: repairOf(group.at("nodeRepairConfig")),
    };
  });
}

function launchTemplateOf(template: Field): Draft<{ id: string; version: string }> {
  if (!template.isSet) return undefined;
  const version = template.at("version");
  if (!version.isWritten)
    version.report("eksctl looks the template's default version up in AWS, and convert works offline.");
  return template.gives({
    id: template.at("id").text(),
    version: version.asText() ?? noted("1", "Replace this with the version to use."),
  });
}

function countOrShare(parent: Field, count: string, percentage: string): Draft<number | string> {
  const share = parent.at(percentage);
  return parent.at(count).asNumber() ?? (share.number() === undefined ? undefined : share.gives(`${share.number()}%`));
}

function repairOf(repair: Field): Draft<ManagedNodeGroupConfig["repair"]> {
  if (!repair.at("enabled").flag()) return undefined;
  const limits = {
    maxUnhealthy: countOrShare(repair, "maxUnhealthyNodeThresholdCount", "maxUnhealthyNodeThresholdPercentage"),
    maxParallel: countOrShare(repair, "maxParallelNodesRepairedCount", "maxParallelNodesRepairedPercentage"),
  };
  return some(limits) ?? true;
}

export function fargateProfilesOf(context: Context): Draft<Record<string, FargateProfileConfig>> {
  return byName<FargateProfileConfig>(context.root.at("fargateProfiles"), (profile) => {
    profile.at("status").needless();
    const selectors = profile.at("selectors").items();
    return {
      // Each whole or not at all: without one of its labels, a selector would match more pods.
      selectors: selectors.map((selector) => {
        const labels = selector
          .at("labels")
          .entries()
          .map(([key, field]) => [key, field.text() ?? ""]);
        return selector.gives({ namespace: selector.at("namespace").text(), labels: some(Object.fromEntries(labels)) });
      }),
      ...placementOf(context.network, profile, "private"),
      roleArn: profile.at("podExecutionRoleARN").asText(),
      tags: some(profile.at("tags").asTextMap()),
    };
  });
}
