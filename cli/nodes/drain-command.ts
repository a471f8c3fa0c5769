import { zonesOf } from "../../config/network";
import { ownerOf } from "../../config/spec";
import { asgsOf } from "../../modules/asg_nodegroup/layout";
import { DRAINED_TAG } from "../../modules/node/marks";
import { UserError } from "../errors";
import type { Connection } from "../kubernetes";
import { count, type Report, step } from "../ui";
import { factsOf, isServing, labelOf, membersOf } from "./asg";
import type { Deadline } from "./deadline";
import type { DrainOptions } from "./evict";
import { Fleet } from "./fleet";
import { configOf, findCompute, type Group, groupsNamed } from "./groups";
import { hazardsOf } from "./hazards";
import { holding, isUnfinished } from "./hold";
import { ManagedGroup } from "./managed";
import { instanceIdOf, isReady } from "./node";
import { allReady, awaitReady } from "./readiness";
import { type Proposal, type SessionOptions, session, type Target } from "./session";
import { shrink } from "./shrink";

export interface DrainCommandOptions extends SessionOptions, Omit<DrainOptions, "deadline"> {
  readonly undo?: boolean;
}

export function drain(name: string, options: DrainCommandOptions): Promise<void> {
  return session("drain", options, (target) =>
    options.undo ? proposeUndo(target, name) : proposeDrain(target, name, options),
  );
}

async function proposeDrain(
  { spec, connection }: Target,
  name: string,
  options: DrainCommandOptions,
): Promise<Proposal> {
  const compute = await findCompute(connection, spec);
  const groups = groupsNamed(compute.groups, name, spec);
  const asgs = groups.flatMap((group) => group.asgs);
  const members = membersOf(asgs);
  const warnings = await hazardsOf(connection.kubernetes, members, options);
  const ids = new Set<string | undefined>(members.map(({ id }) => id));
  if (members.some(isServing) && !compute.nodes.some((node) => isReady(node) && !ids.has(instanceIdOf(node)))) {
    warnings.push("The cluster has no other Ready node for the pods to move to.");
  }
  const facts = { group: name, nodes: members.map(factsOf), warnings };

  const empty = members.length === 0 && asgs.every((asg) => asg.desired === 0 && !isUnfinished(asg));
  if (empty && groups.every(({ drained }) => drained)) return { facts, text: `Nothing to do: ${name} is drained.` };
  const lines = [
    `${name}: drain and terminate ${count(members.length, "node")}, and keep the group empty`,
    ...members.map((member) => `  ${labelOf(member)}`),
    ...warnings.map((warning) => `Warning: ${warning}`),
  ];
  const run = async (_: unknown, deadline: Deadline): Promise<string> => {
    for (const group of groups) {
      await step(`Drain ${name}`, (report) => drainGroup(connection, group, { ...options, deadline }, report));
    }
    return `${name} is drained, and stays empty until "ekstack drain ${name} --undo".`;
  };
  return { facts, text: lines.join("\n"), action: { question: `Take ${name} out of service?`, run } };
}

async function drainGroup(connection: Connection, group: Group, options: DrainOptions, report: Report): Promise<void> {
  const { deadline } = options;
  if (group.nodegroup) return new ManagedGroup(connection, group.nodegroup, deadline, report).drain(options);
  const fleet = Fleet.of(connection, group.asgs);
  await holding(fleet, deadline, async (hold) => {
    for (const { name, members } of group.asgs) {
      for (const { id } of members) hold.keep.add(id);
      await fleet.tag(name, DRAINED_TAG, "true");
      await fleet.resize(name, { min: 0 });
    }
    await shrink(fleet, () => 0, options, report);
  });
  await fleet.awaitDepartures(deadline, report);
}

async function proposeUndo(target: Target, name: string): Promise<Proposal> {
  const { spec, connection } = target;
  const named = groupsNamed((await findCompute(connection, spec)).groups, name, spec);
  const groups = named.filter(({ drained, asgs }) => drained || asgs.some(isUnfinished));
  const min = configOf(spec, name)?.min;
  const facts = { group: name, min };
  if (groups.length === 0) return { facts, text: `Nothing to do: ${name} is in service.` };
  if (min === undefined) throw new UserError(`The config has no node group "${name}". Put it back there first.`);

  const run = async (_: unknown, deadline: Deadline): Promise<string> => {
    for (const group of groups) {
      await step(`Return ${name} to service`, (report) =>
        group.nodegroup
          ? new ManagedGroup(connection, group.nodegroup, deadline, report).undrain(min)
          : undrain(target, group, deadline, report),
      );
    }
    return `${name} is in service.`;
  };
  const text = `${name}: return to service, with at least ${count(min, "node")}`;
  return { facts, text, action: { question: `Return ${name} to service?`, run } };
}

async function undrain({ spec, connection }: Target, group: Group, deadline: Deadline, report: Report): Promise<void> {
  const config = spec.nodeGroups[group.name];
  const layout = config ? asgsOf(ownerOf(spec), group.name, config, zonesOf(spec)) : [];
  const fleet = Fleet.of(connection, group.asgs);
  await holding(fleet, deadline, async (hold) => {
    for (const asg of group.asgs) {
      const min = layout.find(({ name }) => name === asg.name)?.min ?? 0;
      await hold.change(asg, { min, autoscaler: config?.autoscaling ?? false });
      if (DRAINED_TAG in asg.tags) await fleet.untag(asg.name, DRAINED_TAG);
    }
  });
  await awaitReady(fleet, allReady(), deadline, report);
}
