import type * as Api from "@aws-sdk/client-auto-scaling";
import { AwsError } from "../account/protocol";
import { invalid } from "./errors";
import { type Group, isLeaving } from "./group";
import { page, type Region } from "./region";

function limited(ids: string[] = [], most: number): string[] {
  if (ids.length > most) throw invalid(`The number of instance ids that may be passed in is limited to ${most}`);
  return ids;
}

function decrement({ settings }: Group, by: number): void {
  const { DesiredCapacity = 0, MinSize = 0 } = settings;
  if (DesiredCapacity - by < MinSize) {
    throw invalid(
      `Currently, desiredSize equals minSize (${MinSize}). Terminating instance without replacement will violate ` +
        "group's min size constraint. Either set shouldDecrementDesiredCapacity flag to false or lower group's min size.",
    );
  }
  settings.DesiredCapacity = DesiredCapacity - by;
}

export const instanceActions = {
  DescribeAutoScalingInstances(
    region: Region,
    input: Api.DescribeAutoScalingInstancesType,
  ): Api.AutoScalingInstancesType {
    const ids = limited(input.InstanceIds, 50);
    const found = [...region.groups].flatMap(([AutoScalingGroupName, group]) =>
      [...group.members]
        .filter(([id]) => ids.length === 0 || ids.includes(id))
        // This action alone spells the health status in capitals.
        .map(([, { instance }]) => ({
          ...instance,
          AutoScalingGroupName,
          HealthStatus: instance.HealthStatus?.toUpperCase(),
        })),
    );
    const [AutoScalingInstances, NextToken] = page(found, input, 50);
    return { AutoScalingInstances, NextToken };
  },

  TerminateInstanceInAutoScalingGroup(
    region: Region,
    input: Api.TerminateInstanceInAutoScalingGroupType,
  ): Api.ActivityType {
    const { group, member } = region.member(input.InstanceId);
    if (isLeaving(member)) {
      throw new AwsError("ScalingActivityInProgress", `The instance ${input.InstanceId} is already being terminated.`);
    }
    if (input.ShouldDecrementDesiredCapacity) decrement(group, 1);
    return { Activity: group.retire(member) };
  },

  DetachInstances(region: Region, input: Api.DetachInstancesQuery): Api.DetachInstancesAnswer {
    const group = region.group(input);
    const ids = limited(input.InstanceIds, 20);
    const unfit = ids.find((id) => region.member(id, [group]).member.instance.LifecycleState !== "InService");
    if (unfit) throw invalid(`The instance ${unfit} is not in InService or Standby.`);
    if (input.ShouldDecrementDesiredCapacity) decrement(group, ids.length);
    for (const id of ids) group.members.delete(id);
    return { Activities: ids.map((id) => group.record(`Detaching EC2 instance: ${id}`)) };
  },

  SetInstanceProtection(region: Region, input: Api.SetInstanceProtectionQuery): void {
    const members = limited(input.InstanceIds, 50).map((id) => region.member(id, [region.group(input)]).member);
    const leaving = members.find(isLeaving)?.instance.InstanceId;
    if (leaving) throw invalid(`The instance ${leaving} is not in InService or EnteringStandby or Standby.`);
    for (const { instance } of members) instance.ProtectedFromScaleIn = input.ProtectedFromScaleIn;
  },

  SetInstanceHealth(region: Region, input: Api.SetInstanceHealthQuery): void {
    region.member(input.InstanceId).member.instance.HealthStatus = input.HealthStatus;
  },
};
