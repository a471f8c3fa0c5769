import type { Spec } from "../../config/spec";
import type { Connection } from "../kubernetes";
import { count, step } from "../ui";
import { type Asg, membersOf } from "./asg";
import type { DrainOptions } from "./evict";
import { Fleet } from "./fleet";
import { findCompute, type Group } from "./groups";
import { holding, isUnfinished } from "./hold";
import { ManagedGroup } from "./managed";
import { replaceMembers } from "./replace";
import { shrink } from "./shrink";
import { describeInstances } from "./survey";

/** What an apply is about to take away. Groups go by their names in AWS. */
export interface Removals {
  readonly autoScalingGroups?: readonly string[];
  readonly managedGroups?: readonly string[];
  /** New and lower maximums, of ASGs and of managed groups. */
  readonly maxSizes?: Readonly<Record<string, number>>;
  /** Subnets that the remaining ASGs no longer launch into, but where they may have nodes. */
  readonly subnets?: readonly string[];
}

/** Drains the nodes that AWS would otherwise end with their pods on them. It leaves each maximum at its new value. */
export async function retireNodes(
  connection: Connection,
  spec: Spec,
  { autoScalingGroups = [], managedGroups = [], maxSizes = {}, subnets = [] }: Removals,
  options: DrainOptions,
): Promise<void> {
  const gone = [...autoScalingGroups, ...managedGroups];
  const limits = new Map([...Object.entries(maxSizes), ...gone.map((name) => [name, 0] as const)]);
  if (limits.size + subnets.length === 0) return;
  const { groups } = await findCompute(connection, spec);
  const selfManaged = groups.filter(({ nodegroup }) => !nodegroup);

  const over = (asg: Asg, limit = Infinity): boolean => Math.max(asg.desired, asg.members.length) > limit;
  const shrinking = selfManaged
    .flatMap(({ asgs }) => asgs)
    .filter((asg) => limits.has(asg.name) && (over(asg, limits.get(asg.name)) || isUnfinished(asg)));
  if (shrinking.length > 0) await shrinkAsgs(connection, shrinking, limits, options);

  for (const { name, nodegroup, asgs } of groups) {
    const limit = limits.get(nodegroup?.nodegroupName ?? "");
    if (!nodegroup || limit === undefined || !asgs.some((asg) => over(asg, limit))) continue;
    await step(`Drain the surplus nodes of ${name}`, (report) => {
      const managed = new ManagedGroup(connection, nodegroup, options.deadline, report);
      return limit === 0 ? managed.drain(options) : managed.lowerMax(limit, options);
    });
  }
  if (subnets.length > 0) await leaveSubnets(connection, spec, subnets, options);
}

/** All together, so that pods do not move from one departing group to another. */
function shrinkAsgs(
  connection: Connection,
  asgs: readonly Asg[],
  limits: ReadonlyMap<string, number>,
  options: DrainOptions,
): Promise<void> {
  const fleet = Fleet.of(connection, asgs);
  const limitOf = (asg: Asg): number => limits.get(asg.name) ?? asg.max;
  return step(`Drain the surplus nodes of ${count(asgs.length, "Auto Scaling group")}`, async (report) => {
    await holding(fleet, options.deadline, async (hold) => {
      // A drain that fails halfway must leave the rest of the nodes as they are.
      for (const asg of await fleet.look()) {
        for (const { id } of asg.members) hold.keep.add(id);
        if (asg.min > limitOf(asg)) await fleet.resize(asg.name, { min: limitOf(asg) });
      }
      await shrink(fleet, (asg) => Math.min(limitOf(asg), hold.of(asg).size), options, report);
      for (const asg of asgs) await hold.change(asg, { max: limitOf(asg) });
    });
    await fleet.awaitDepartures(options.deadline, report);
  });
}

async function leaveSubnets(
  connection: Connection,
  spec: Spec,
  subnets: readonly string[],
  options: DrainOptions,
): Promise<void> {
  const staying = (group: Group): Asg[] =>
    group.asgs.filter(({ settings }) => !subnets.some((id) => settings.VPCZoneIdentifier?.includes(id)));
  const groups = (await findCompute(connection, spec)).groups.filter(({ nodegroup }) => !nodegroup);
  const instances = await describeInstances(connection.aws, groups);
  for (const group of groups) {
    const stranded = membersOf(staying(group)).filter(({ id }) => subnets.includes(instances.get(id)?.SubnetId ?? ""));
    if (stranded.length === 0) continue;
    await step(`Move ${count(stranded.length, "node")} of ${group.name} to its other subnets`, (report) =>
      replaceMembers(connection, staying(group), stranded, options, report),
    );
  }
}
