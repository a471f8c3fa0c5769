/** The actions that make, read, change and delete groups. */
import { randomUUID } from "node:crypto";
import type * as Api from "@aws-sdk/client-auto-scaling";
import { AwsError } from "../account/protocol";
import { ACCOUNT_ID } from "../world";
import { invalid } from "./errors";
import { Group } from "./group";
import { putHook } from "./hook-actions";
import type { Blueprint } from "./launcher";
import { page, type Region } from "./region";
import { DEFAULTS, launchSettings, resized, withTags } from "./settings";

const PROCESSES = `Launch Terminate AddToLoadBalancer AlarmNotification AZRebalance HealthCheck InstanceRefresh
  ReplaceUnhealthy ScheduledActions`.split(/\s+/);

function processes({ ScalingProcesses = PROCESSES }: Api.ScalingProcessQuery): string[] {
  const unknown = ScalingProcesses.find((name) => !PROCESSES.includes(name));
  if (unknown) throw invalid(`Invalid scaling process: ${unknown}`);
  return ScalingProcesses;
}

/** AWS matches whole values here: `*` is no wildcard. */
function matches(tags: readonly Api.TagDescription[], { Name = "", Values = [] }: Api.Filter): boolean {
  return tags.some(({ Key = "", Value = "", ResourceId = "" }) => {
    if (Name.startsWith("tag:")) return Key === Name.slice(4) && Values.includes(Value);
    const field = { "tag-key": Key, key: Key, "tag-value": Value, value: Value, "auto-scaling-group": ResourceId }[
      Name
    ];
    if (field === undefined) throw invalid(`Filter type ${Name} is not correct.`);
    return Values.includes(field);
  });
}

export const groupActions = {
  async CreateAutoScalingGroup(region: Region, input: Api.CreateAutoScalingGroupType): Promise<void> {
    const { AutoScalingGroupName: name = "", LifecycleHookSpecificationList = [], Tags = [], ...given } = input;
    if (!/^[!-9;-~]{1,255}$/.test(name)) throw invalid(`AutoScalingGroupName "${name}" is not valid.`);
    const launch = await launchSettings(region.launcher, {}, input);
    if (region.groups.has(name)) {
      throw new AwsError("AlreadyExists", `AutoScalingGroup by this name already exists - ${name}`);
    }
    const settings: Blueprint = {
      ...DEFAULTS,
      AutoScalingGroupName: name,
      AutoScalingGroupARN: `arn:aws:autoscaling:${region.name}:${ACCOUNT_ID}:autoScalingGroup:${randomUUID()}:autoScalingGroupName/${name}`,
      ServiceLinkedRoleARN: `arn:aws:iam::${ACCOUNT_ID}:role/aws-service-role/autoscaling.amazonaws.com/AWSServiceRoleForAutoScaling`,
      CreatedTime: new Date(),
      ...given,
      ...launch,
      ...resized({}, input),
      Tags: withTags({ AutoScalingGroupName: name }, Tags),
    };
    const group = new Group(settings, region.launcher);
    for (const hook of LifecycleHookSpecificationList) putHook(group, hook);
    region.groups.set(name, group);
  },

  async UpdateAutoScalingGroup(region: Region, input: Api.UpdateAutoScalingGroupType): Promise<void> {
    const group = region.group(input);
    const launch = await launchSettings(region.launcher, group.settings, input);
    group.settings = { ...group.settings, ...input, ...launch, ...resized(group.settings, input) };
  },

  async DeleteAutoScalingGroup(region: Region, input: Api.DeleteAutoScalingGroupType): Promise<void> {
    const group = region.group(input);
    if (group.members.size > 0 && !input.ForceDelete) {
      const message = "You cannot delete an AutoScalingGroup while there are instances still in the group.";
      throw new AwsError("ResourceInUse", message);
    }
    Object.assign(group.settings, { MinSize: 0, MaxSize: 0, DesiredCapacity: 0, Status: "Delete in progress" });
    // The first pass may be one that is still launching.
    await group.converge();
    for (const member of group.members.values()) group.abandon(member);
    await group.converge();
    region.groups.delete(String(input.AutoScalingGroupName));
  },

  DescribeAutoScalingGroups(region: Region, input: Api.AutoScalingGroupNamesType): Api.AutoScalingGroupsType {
    const { AutoScalingGroupNames: names = [], Filters = [], MaxRecords = 50 } = input;
    if (names.length > MaxRecords) throw invalid(`The number of group names may not be more than ${MaxRecords}.`);
    const found = [...region.groups]
      .filter(([name]) => names.length === 0 || names.includes(name))
      .map(([, group]) => group.describe())
      .filter(({ Tags = [] }) => Filters.every((filter) => matches(Tags, filter)));
    const [AutoScalingGroups, NextToken] = page(found, input);
    return { AutoScalingGroups, NextToken };
  },

  DescribeScalingActivities(region: Region, input: Api.DescribeScalingActivitiesType): Api.ActivitiesType {
    const all = region.groups.get(input.AutoScalingGroupName ?? "")?.activities ?? [];
    const [Activities, NextToken] = page(all, { MaxRecords: 100, ...input });
    return { Activities, NextToken };
  },

  SetDesiredCapacity(region: Region, input: Api.SetDesiredCapacityType): void {
    const { settings } = region.group(input);
    Object.assign(settings, resized(settings, input));
  },

  SuspendProcesses(region: Region, input: Api.ScalingProcessQuery): void {
    const added = processes(input).map((ProcessName) => ({ ProcessName, SuspensionReason: "User suspended" }));
    groupActions.ResumeProcesses(region, input);
    region.group(input).settings.SuspendedProcesses?.push(...added);
  },

  ResumeProcesses(region: Region, input: Api.ScalingProcessQuery): void {
    const { settings } = region.group(input);
    const names = processes(input);
    settings.SuspendedProcesses = settings.SuspendedProcesses?.filter(
      (each) => !names.includes(each.ProcessName ?? ""),
    );
  },

  EnableMetricsCollection(region: Region, input: Api.EnableMetricsCollectionQuery): void {
    const { Granularity, Metrics = [] } = input;
    if (Granularity !== "1Minute") throw invalid("The only valid granularity is 1Minute.");
    groupActions.DisableMetricsCollection(region, input);
    region.group(input).settings.EnabledMetrics?.push(...Metrics.map((Metric) => ({ Metric, Granularity })));
  },

  DisableMetricsCollection(region: Region, input: Api.DisableMetricsCollectionQuery): void {
    const { settings } = region.group(input);
    settings.EnabledMetrics = settings.EnabledMetrics?.filter(
      ({ Metric = "" }) => input.Metrics?.includes(Metric) === false,
    );
  },

  CreateOrUpdateTags(region: Region, { Tags = [] }: Api.CreateOrUpdateTagsType): void {
    for (const tag of Tags) {
      const { settings } = region.group({ AutoScalingGroupName: tag.ResourceId });
      settings.Tags = withTags(settings, [tag]);
    }
  },

  DeleteTags(region: Region, { Tags = [] }: Api.DeleteTagsType): void {
    for (const { ResourceId, Key } of Tags) {
      const { settings } = region.group({ AutoScalingGroupName: ResourceId });
      settings.Tags = settings.Tags?.filter((tag) => tag.Key !== Key);
    }
  },

  DescribeTags(region: Region, input: Api.DescribeTagsType): Api.TagsType {
    const all = [...region.groups.values()].flatMap((group) => group.settings.Tags ?? []);
    const [Tags, NextToken] = page(
      all.filter((tag) => (input.Filters ?? []).every((filter) => matches([tag], filter))),
      input,
    );
    return { Tags, NextToken };
  },
};
