/** A group's settings: AWS's defaults, and what it refuses. */
import type {
  LaunchTemplateSpecification,
  MixedInstancesPolicy,
  Tag,
  TagDescription,
  UpdateAutoScalingGroupType,
} from "@aws-sdk/client-auto-scaling";
import { AwsError } from "../account/protocol";
import { invalid } from "./errors";
import type { Blueprint, Launcher } from "./launcher";

export const DEFAULTS: Blueprint = {
  DefaultCooldown: 300,
  HealthCheckType: "EC2",
  HealthCheckGracePeriod: 0,
  NewInstancesProtectedFromScaleIn: false,
  TerminationPolicies: ["Default"],
  AvailabilityZoneDistribution: { CapacityDistributionStrategy: "balanced-best-effort" },
  SuspendedProcesses: [],
  EnabledMetrics: [],
  LoadBalancerNames: [],
  TargetGroupARNs: [],
  Tags: [],
};

/** A new minimum or maximum pulls the desired capacity along; a desired capacity that is asked for must fit. */
export function resized(current: Blueprint, change: Blueprint): Blueprint {
  const MinSize = change.MinSize ?? current.MinSize;
  const MaxSize = change.MaxSize ?? current.MaxSize;
  if (MinSize === undefined || MaxSize === undefined) throw invalid("MinSize and MaxSize are required.");
  if (MinSize < 0) throw invalid(`Min size ${MinSize} must not be negative.`);
  if (MaxSize < MinSize) throw invalid(`Max bound, ${MaxSize}, must be greater than or equal to min bound, ${MinSize}`);
  const desired = change.DesiredCapacity ?? Math.min(Math.max(current.DesiredCapacity ?? 0, MinSize), MaxSize);
  if (desired < MinSize || desired > MaxSize) {
    throw invalid(
      `Desired capacity:${desired} must be between the specified min size:${MinSize} and max size:${MaxSize}`,
    );
  }
  return { MinSize, MaxSize, DesiredCapacity: desired };
}

export function withTags(group: Blueprint, tags: readonly Tag[]): TagDescription[] {
  const all = new Map(group.Tags?.map((tag) => [tag.Key, tag]));
  for (const { Key = "", Value = "", PropagateAtLaunch = false } of tags) {
    if (Key.length < 1 || Key.length > 128 || Value.length > 256 || Key.startsWith("aws:")) {
      throw invalid(`The tag "${Key}" needs a key of 1 to 128 characters, not under aws:, and a value of at most 256.`);
    }
    const owner = { ResourceId: group.AutoScalingGroupName, ResourceType: "auto-scaling-group" };
    all.set(Key, { ...owner, Key, Value, PropagateAtLaunch });
  }
  if (all.size > 50) throw new AwsError("LimitExceeded", "An Auto Scaling group can have at most 50 tags.");
  return [...all.values()];
}

async function named(launcher: Launcher, template?: LaunchTemplateSpecification): Promise<LaunchTemplateSpecification> {
  return { ...(await launcher.resolve(template)), Version: template?.Version ?? "$Default" };
}

async function mixedPolicy(
  launcher: Launcher,
  current: MixedInstancesPolicy | undefined,
  change: MixedInstancesPolicy,
): Promise<MixedInstancesPolicy> {
  const template = { ...current?.LaunchTemplate, ...change.LaunchTemplate };
  const types = template.Overrides?.map((override) => override.InstanceType) ?? [];
  if (types.length > 40) throw invalid("A mixed instances policy can have at most 40 overrides.");
  if (new Set(types).size < types.length) throw invalid("Cannot add same instance type override more than once.");
  const distribution = {
    OnDemandAllocationStrategy: "prioritized",
    OnDemandBaseCapacity: 0,
    OnDemandPercentageAboveBaseCapacity: 100,
    SpotAllocationStrategy: "lowest-price",
    ...current?.InstancesDistribution,
    ...change.InstancesDistribution,
  };
  if (change.InstancesDistribution?.SpotInstancePools && distribution.SpotAllocationStrategy !== "lowest-price") {
    throw invalid("SpotInstancePools option is only available with the lowest-price allocation strategy.");
  }
  const LaunchTemplateSpecification = await named(launcher, template.LaunchTemplateSpecification);
  return { LaunchTemplate: { ...template, LaunchTemplateSpecification }, InstancesDistribution: distribution };
}

/** The part of a change that needs EC2 to check: what is launched, and where. */
export async function launchSettings(
  launcher: Launcher,
  current: Blueprint,
  { LaunchTemplate, MixedInstancesPolicy, VPCZoneIdentifier }: UpdateAutoScalingGroupType,
): Promise<Blueprint> {
  if (current.AvailabilityZones && !LaunchTemplate && !MixedInstancesPolicy && !VPCZoneIdentifier) return {};
  if (LaunchTemplate && MixedInstancesPolicy) throw invalid("Give either LaunchTemplate or MixedInstancesPolicy.");
  const mixed = MixedInstancesPolicy ?? (LaunchTemplate ? undefined : current.MixedInstancesPolicy);
  const settings: Blueprint = {
    VPCZoneIdentifier: VPCZoneIdentifier ?? current.VPCZoneIdentifier,
    MixedInstancesPolicy: mixed && (await mixedPolicy(launcher, current.MixedInstancesPolicy, mixed)),
    LaunchTemplate: mixed ? undefined : await named(launcher, LaunchTemplate ?? current.LaunchTemplate),
  };
  const subnets = await launcher.subnetsByZone(settings);
  await launcher.rehearse(settings, [...subnets.values()][0]);
  return { ...settings, AvailabilityZones: [...subnets.keys()].sort() };
}
