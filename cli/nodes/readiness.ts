import type { Spec } from "../../config/spec";
import { UserError } from "../errors";
import { type Connection, likelyCause } from "../kubernetes";
import { count, type Report, step } from "../ui";
import { type Asg, isServing, labelOf, type Member, membersOf } from "./asg";
import { type Deadline, TimedOut } from "./deadline";
import { Fleet, recentLaunches } from "./fleet";
import { configOf, findCompute } from "./groups";
import { survey } from "./survey";

/** As long as the cluster autoscaler gives a node before it calls it lost. */
const JOIN_MS = 15 * 60_000;
const MOST_EXPLAINED = 3;

/** What an ASG is waited for: this many of these members Ready. */
export interface Need {
  readonly members: readonly Member[];
  readonly ready: number;
}

/** Returns the ASGs once each has what it needs. Otherwise says which instances are not Ready, and the likely cause. */
export async function awaitReady(
  fleet: Fleet,
  needOf: (asg: Asg) => Need,
  deadline: Deadline,
  report: Report,
): Promise<Asg[]> {
  let asgs: Asg[] = [];
  const missing = (asg: Asg): number => {
    const { members, ready } = needOf(asg);
    return Math.max(ready - members.filter(isServing).length, 0);
  };
  try {
    await deadline.within(JOIN_MS).until(async () => {
      asgs = await fleet.look();
      const total = asgs.reduce((sum, asg) => sum + missing(asg), 0);
      return total > 0 ? `${count(total, "node is", "nodes are")} not Ready.` : undefined;
    }, report);
    return asgs;
  } catch (error) {
    if (!(error instanceof TimedOut)) throw error;
    const short = asgs.filter((asg) => missing(asg) > 0);
    const causes = await Promise.all(short.map((asg) => explain(fleet.connection, asg, needOf(asg))));
    throw new UserError([error.message, ...causes.flat()].join("\n  "));
  }
}

async function explain(connection: Connection, asg: Asg, { members, ready }: Need): Promise<string[]> {
  const unready = members.filter((member) => !isServing(member));
  const lines = await Promise.all(
    unready.map(async (member, index) => {
      const cause = index < MOST_EXPLAINED ? ` ${await likelyCause(connection, member.id)}` : "";
      return `${labelOf(member)} of ${asg.name} ${member.node ? "is not Ready" : "has not joined"}.${cause}`;
    }),
  );
  if (members.length >= ready) return lines;
  const [latest] = await recentLaunches(connection, asg.name);
  const suspended = asg.settings.SuspendedProcesses?.some(({ ProcessName }) => ProcessName === "Launch");
  const cause = suspended ? "Its Launch process is suspended." : (latest?.failure ?? "Auto Scaling gives no reason.");
  return [...lines, `${asg.name} has not launched ${count(ready - members.length, "instance")}. ${cause}`];
}

/**
 * Waits until each of the config's groups has its minimum of nodes, and none that is not Ready.
 * `except` names ASGs and managed groups, as AWS does, that are on their way out.
 */
export async function waitForNodes(
  connection: Connection,
  spec: Spec,
  deadline: Deadline,
  except: readonly string[] = [],
): Promise<void> {
  if (Object.keys({ ...spec.nodeGroups, ...spec.managedNodeGroups }).length === 0) return;
  await step("Wait for the nodes to be Ready", async (report) => {
    const { groups } = await findCompute(connection, spec);
    const staying = groups
      .filter(({ name, drained }) => configOf(spec, name) && !drained)
      .filter(({ nodegroup }) => !except.includes(nodegroup?.nodegroupName ?? ""))
      .map((group) => ({ ...group, asgs: group.asgs.filter(({ name }) => !except.includes(name)) }));
    const asgs = staying.flatMap((group) => group.asgs);
    const fleet = Fleet.of(connection, asgs);

    // One that never joined runs nothing, and would keep failing for a mistake that the config has since mended.
    const absent = staying.filter(({ nodegroup, asgs }) => !nodegroup && membersOf(asgs).some(({ node }) => !node));
    const failed = (await survey(connection, spec, absent))
      .flatMap(({ outOfDate }) => outOfDate)
      .filter(({ node }) => !node);
    if (failed.length > 0) {
      report(`replacing ${count(failed.length, "out-of-date instance")} that never joined`);
      await fleet.terminate(failed, () => Infinity, deadline);
    }
    await awaitReady(fleet, allReady(), deadline, report);
  });
}

/** Instances that the autoscaler adds meanwhile are not waited for, or a busy cluster would never be done. */
export function allReady(): (asg: Asg) => Need {
  const first = new Map<string, number>();
  return ({ name, members, min, desired }) => {
    if (!first.has(name)) first.set(name, members.length);
    return { members, ready: Math.max(min, Math.min(first.get(name) ?? 0, members.length, desired)) };
  };
}
