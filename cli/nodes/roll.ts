import { UserError } from "../errors";
import { count, step } from "../ui";
import { findCompute } from "./groups";
import { isUnfinished } from "./hold";
import { ManagedGroup } from "./managed";
import { type ReplaceOptions, replaceMembers } from "./replace";
import type { Target } from "./session";
import { lags, type Surveyed, survey } from "./survey";

/** A number of nodes, or a percentage of the group. */
export type Surge = number | { readonly percent: number };

export interface RollOptions extends Omit<ReplaceOptions, "surge"> {
  /** @default 1 */
  readonly surge?: Surge;
}

/** Whether a roll has anything to do here. A drained group is left as it is. */
export function needsRoll(group: Surveyed): boolean {
  const { drained, outOfDate, asgs, nodegroup } = group;
  return !drained && (outOfDate.length > 0 || asgs.some(isUnfinished) || nodegroup?.status === "UPDATING");
}

/** The groups of these names, as they are now. */
async function surveyGroups({ connection, spec }: Target, names?: readonly string[]): Promise<Surveyed[]> {
  const { groups } = await findCompute(connection, spec);
  return survey(connection, spec, names ? groups.filter(({ name }) => names.includes(name)) : groups);
}

/** Replaces the out-of-date nodes of the named groups, one group after another. Returns how many there were. */
export async function rollGroups(target: Target, names: readonly string[], options: RollOptions): Promise<number> {
  let replaced = 0;
  for (const name of new Set(names)) {
    // Read afresh: the group before it may have taken hours.
    for (const group of (await surveyGroups(target, [name])).filter(needsRoll)) {
      await (group.nodegroup ? rollManaged(target, group, options) : rollSelfManaged(target, group, options));
      replaced += group.outOfDate.length;
      const left = (await surveyGroups(target, [name])).flatMap(({ outOfDate }) => outOfDate);
      if (left.length > 0) {
        throw new UserError(
          `${name} still has ${count(left.length, "out-of-date node")}: its settings changed meanwhile, or its launch template is not the config's. Run "ekstack apply", then this again.`,
        );
      }
    }
  }
  return replaced;
}

function rollSelfManaged({ connection }: Target, group: Surveyed, options: RollOptions): Promise<void> {
  const { name, asgs, outOfDate } = group;
  const { surge: given = 1 } = options;
  const size = asgs.reduce((sum, asg) => sum + asg.desired, 0);
  const surge = typeof given === "number" ? given : Math.max(Math.ceil((size * given.percent) / 100), 1);
  return step(`Roll ${name}`, (report) => replaceMembers(connection, asgs, outOfDate, { ...options, surge }, report));
}

/** With `newestImage`, also when no node is out of date. */
export async function rollManaged(
  target: Target,
  { name, nodegroup }: Surveyed,
  { deadline }: RollOptions,
  newestImage = false,
): Promise<void> {
  if (!nodegroup) return;
  await step(`Roll ${name} through EKS`, async (report) => {
    const managed = new ManagedGroup(target.connection, nodegroup, deadline, report);
    // An update that a killed run started goes on by itself, and may be all that is needed.
    const { nodegroupName, amiType, releaseVersion, launchTemplate } = await managed.resume();
    await managed.uncordon();
    const now = (await surveyGroups(target, [name])).find((group) => group.nodegroup?.nodegroupName === nodegroupName);
    if (!now || (now.outOfDate.length === 0 && !newestImage)) return;

    // Without a release EKS takes the newest, and without a version the control plane's.
    const pinned = target.spec.managedNodeGroups[name]?.releaseVersion;
    const release = lags(now, now.version) ? pinned : newestImage ? undefined : releaseVersion;
    const version = lags(now, now.version) ? now.version : now.nodegroup?.version;
    await managed.update({
      ...(amiType !== "CUSTOM" && { version, releaseVersion: release }),
      launchTemplate: launchTemplate && { id: launchTemplate.id, version: launchTemplate.version },
    });
  });
}
