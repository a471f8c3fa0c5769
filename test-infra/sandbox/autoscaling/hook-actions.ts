import type * as Api from "@aws-sdk/client-auto-scaling";
import { invalid } from "./errors";
import { type Group, LAUNCHING, type Member, TERMINATING } from "./group";
import type { Region } from "./region";

export function putHook(group: Group, given: Partial<Api.LifecycleHookSpecification>): void {
  const name = given.LifecycleHookName ?? "";
  const hook = { DefaultResult: "ABANDON", HeartbeatTimeout: 3600, ...group.hooks.get(name), ...given };
  if (!/^[\w/-]{1,255}$/.test(name)) throw invalid(`LifecycleHookName "${name}" is not valid.`);
  if (hook.LifecycleTransition !== LAUNCHING && hook.LifecycleTransition !== TERMINATING) {
    throw invalid(`LifecycleTransition must be ${LAUNCHING} or ${TERMINATING}.`);
  }
  if (hook.HeartbeatTimeout < 30 || hook.HeartbeatTimeout > 7200)
    throw invalid("HeartbeatTimeout must be from 30 to 7200.");
  const GlobalTimeout = Math.min(hook.HeartbeatTimeout * 100, 172_800);
  group.hooks.set(name, { ...hook, GlobalTimeout, AutoScalingGroupName: group.settings.AutoScalingGroupName });
}

function waiting(
  group: Group,
  { InstanceId = "", LifecycleHookName = "" }: Api.RecordLifecycleActionHeartbeatType,
): Member {
  const member = group.members.get(InstanceId);
  if (!member?.waits.has(LifecycleHookName)) {
    throw invalid(`No active Lifecycle Action found with instance ID ${InstanceId}`);
  }
  return member;
}

export const hookActions = {
  PutLifecycleHook(region: Region, input: Api.PutLifecycleHookType): void {
    putHook(region.group(input), input);
  },

  DescribeLifecycleHooks(region: Region, input: Api.DescribeLifecycleHooksType): Api.DescribeLifecycleHooksAnswer {
    const hooks = [...region.group(input).hooks].filter(([name]) => input.LifecycleHookNames?.includes(name) ?? true);
    return { LifecycleHooks: hooks.map(([, hook]) => hook) };
  },

  DeleteLifecycleHook(region: Region, input: Api.DeleteLifecycleHookType): void {
    const group = region.group(input);
    const name = input.LifecycleHookName ?? "";
    const result = group.hooks.get(name)?.LifecycleTransition === LAUNCHING ? "ABANDON" : "CONTINUE";
    if (!group.hooks.delete(name)) throw invalid(`No Lifecycle Hook found with name '${name}'`);
    for (const member of group.members.values()) if (member.waits.has(name)) group.completeAction(member, name, result);
  },

  CompleteLifecycleAction(region: Region, input: Api.CompleteLifecycleActionType): void {
    const { LifecycleHookName = "", LifecycleActionResult: result } = input;
    if (result !== "CONTINUE" && result !== "ABANDON")
      throw invalid("LifecycleActionResult must be CONTINUE or ABANDON.");
    const group = region.group(input);
    group.completeAction(waiting(group, input), LifecycleHookName, result);
  },

  RecordLifecycleActionHeartbeat(region: Region, input: Api.RecordLifecycleActionHeartbeatType): void {
    waiting(region.group(input), input)
      .waits.get(input.LifecycleHookName ?? "")
      ?.refresh();
  },
};
