import { AUTOSCALING_TAG, DRAINED_TAG } from "../../modules/node/marks";
import type { Connection } from "../kubernetes";
import { count, ensuring, warn } from "../ui";
import { type Asg, isServing, type Member, membersOf, nodesOf } from "./asg";
import { Deadline, unlessTimedOut } from "./deadline";
import { each } from "./each";
import { Fleet } from "./fleet";
import type { Group } from "./groups";
import { annotate, annotationOf, cordon, isMarked, PROTECTED, returnToService } from "./node";
import { workloadPods } from "./pods";

/** On an ASG that ekstack is working on: the settings to put back. */
const HOLD_TAG = "ekstack:restore";
const RECORD = /^size=(\d+) min=(\d+) max=(\d+) autoscaler=(true|false)$/;
const LAUNCH_WAIT_MS = 4_000;
const TERMINATION_WAIT_MS = 20_000;

export interface Settings {
  readonly size: number;
  readonly min: number;
  readonly max: number;
  readonly autoscaler: boolean;
}

/** Whether a run has left the ASG other than it found it: with changed settings, marked nodes or a node too many. */
export function isUnfinished(asg: Asg): boolean {
  return HOLD_TAG in asg.tags || asg.members.some((member) => isProtected(member) || isMarked(member.node));
}

/** The ASG's own settings, whatever a roll has made of them for now. */
export function settingsOf({ tags, desired, min, max }: Asg): Settings {
  const [record, ...fields] = RECORD.exec(tags[HOLD_TAG] ?? "") ?? [];
  if (!record) return { size: desired, min, max, autoscaler: AUTOSCALING_TAG in tags };
  return { size: Number(fields[0]), min: Number(fields[1]), max: Number(fields[2]), autoscaler: fields[3] === "true" };
}

/**
 * Runs `work` with the autoscaler off the fleet's ASGs. However it ends, their settings are put back; after a
 * kill, the next run finds them in a tag and does so.
 */
export function holding(fleet: Fleet, deadline: Deadline, work: (hold: Hold) => Promise<void>): Promise<void> {
  const hold = new Hold(fleet);
  let running = true;
  const working = hold
    .take()
    .then(() => work(hold))
    .finally(() => {
      running = false;
    });
  const release = async (): Promise<void> => {
    if (running) deadline.cancel();
    const failed = await working.then(
      () => false,
      () => true,
    );
    await hold.release().catch((error: Error) => {
      if (!failed) throw error;
      warn(`The group's settings could not be put back. The next run will do so. ${error.message}`);
    });
  };
  return ensuring(release, () => working);
}

export class Hold {
  /** Instances that must not be ended to make an ASG fit its size again. */
  readonly keep = new Set<string>();
  private readonly settings = new Map<string, Settings>();

  constructor(private readonly fleet: Fleet) {}

  /** What the ASG will be left with. */
  of(asg: Asg): Settings {
    return this.settings.get(asg.name) ?? settingsOf(asg);
  }

  async change(asg: Asg, change: Partial<Settings>): Promise<void> {
    const settings = { ...this.of(asg), ...change };
    const { size, min, max, autoscaler } = settings;
    this.settings.set(asg.name, settings);
    await this.fleet.tag(asg.name, HOLD_TAG, `size=${size} min=${min} max=${max} autoscaler=${autoscaler}`);
  }

  async take(): Promise<void> {
    for (const asg of await this.fleet.look()) {
      await this.change(asg, {});
      if (AUTOSCALING_TAG in asg.tags) await this.fleet.untag(asg.name, AUTOSCALING_TAG);
      const kept = asg.members.filter(isProtected);
      if (kept.length === 0) continue;
      const desired = Math.max(asg.desired, asg.members.length);
      await this.fleet.resize(asg.name, { desired, max: Math.max(asg.max, desired) });
      await this.setProtection(asg, kept, false);
    }
  }

  async release(): Promise<void> {
    const { fleet } = this;
    const size = (asg: Asg): number => this.finalOf(asg).size;
    let asgs = await fleet.look();
    if (asgs.some((asg) => asg.desired > size(asg))) {
      await unlessTimedOut(fleet.cancelLaunches(size, new Deadline(LAUNCH_WAIT_MS)));
      const idle = await each(await fleet.look(), (asg) => this.idle(asg, asg.desired - size(asg)));
      await unlessTimedOut(fleet.terminate(idle.flat(), size, new Deadline(TERMINATION_WAIT_MS)));
      asgs = await fleet.look();
    }
    const inService = nodesOf(membersOf(asgs.filter((asg) => !(DRAINED_TAG in asg.tags))));
    await each(inService, (node) => returnToService(fleet.connection.kubernetes, node));
    for (const asg of asgs) await this.restore(asg);
  }

  private finalOf(asg: Asg): Settings {
    const settings = { ...this.of(asg), ...(DRAINED_TAG in asg.tags && { min: 0, autoscaler: false }) };
    const min = Math.min(settings.min, settings.max);
    return { ...settings, min, size: Math.max(min, Math.min(settings.size, asg.desired, settings.max)) };
  }

  private async restore(asg: Asg): Promise<void> {
    const { size, min, max, autoscaler } = this.finalOf(asg);
    if (asg.desired > size) {
      // Auto Scaling would make room by ending the oldest node, drained or not.
      const joined = asg.members.filter(({ node, instance }) => node && !instance.ProtectedFromScaleIn);
      await this.setProtection(asg, joined, true);
      const extra = count(asg.desired - size, "more node");
      warn(`${asg.name} keeps ${extra} than its size, so its nodes are protected from scale-in until the next run.`);
    }
    if (asg.min !== min || asg.max !== max || asg.desired !== size) {
      await this.fleet.resize(asg.name, { min, max, desired: size });
    }
    if (autoscaler) await this.fleet.tag(asg.name, AUTOSCALING_TAG, "true");
    await this.fleet.untag(asg.name, HOLD_TAG);
  }

  /** Up to `most` of the ASG's instances that run nothing, cordoned so that it stays so. */
  private async idle(asg: Asg, most: number): Promise<Member[]> {
    const { kubernetes } = this.fleet.connection;
    const isEmpty = async ({ node }: Member): Promise<boolean> =>
      !node || (await workloadPods(kubernetes, node)).length === 0;
    const candidates = asg.members.filter(({ id }) => !this.keep.has(id));
    const found: Member[] = [];
    for (const member of candidates.sort((a, b) => Number(isServing(a)) - Number(isServing(b)))) {
      if (found.length >= most) break;
      if (!(await isEmpty(member))) continue;
      if (member.node) await cordon(kubernetes, member.node);
      if (await isEmpty(member)) found.push(member);
    }
    return found;
  }

  /** The nodes say that the protection is ours, from before it is set until after it is lifted. */
  private async setProtection(asg: Asg, members: readonly Member[], on: boolean): Promise<void> {
    const { kubernetes } = this.fleet.connection;
    const settled = members.filter(({ instance }) => instance.LifecycleState === "InService");
    if (!on) await this.fleet.protect(asg.name, settled, false);
    await each(nodesOf(settled), (node) => annotate(kubernetes, node, PROTECTED, on ? "true" : null));
    if (on) await this.fleet.protect(asg.name, settled, true);
  }
}

function isProtected({ node }: Member): boolean {
  return annotationOf(node, PROTECTED) !== undefined;
}

/** Restores the settings that a killed run left changed, which Terraform would otherwise force on undrained nodes. */
export async function putBack(connection: Connection, groups: readonly Group[], deadline: Deadline): Promise<void> {
  const names = groups.flatMap(({ asgs }) => asgs.filter(({ tags }) => HOLD_TAG in tags)).map(({ name }) => name);
  if (names.length > 0) await holding(new Fleet(connection, names), deadline, async () => {});
}
