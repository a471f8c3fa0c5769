import type { Connection } from "../kubernetes";
import type { Report } from "../ui";
import { type Asg, labelOf, type Member, membersOf, nodesOf } from "./asg";
import { each } from "./each";
import { type DrainOptions, emptyNodes } from "./evict";
import { Fleet } from "./fleet";
import { type Hold, holding } from "./hold";
import { markOutOfDate } from "./node";
import { inRetiringOrder, urgencyOf } from "./order";
import { awaitReady, type Need } from "./readiness";
import { shrink } from "./shrink";

export interface ReplaceOptions extends DrainOptions {
  /**
   * How many nodes are replaced at once, and so how far the group grows meanwhile.
   * @default 1
   */
  readonly surge?: number;
}

/** Replaces these members of self-managed ASGs, each only once its replacement is Ready. */
export async function replaceMembers(
  connection: Connection,
  asgs: readonly Asg[],
  old: readonly Member[],
  options: ReplaceOptions,
  report: Report,
): Promise<void> {
  const fleet = Fleet.of(connection, asgs);
  const ids = new Set(old.map(({ id }) => id));
  await holding(fleet, options.deadline, (hold) => new Replacement(fleet, hold, ids, options, report).run());
  await fleet.awaitDepartures(options.deadline, report);
}

/** Each step starts from what the ASGs and nodes show, so that it makes no difference who took the step before. */
class Replacement {
  constructor(
    private readonly fleet: Fleet,
    private readonly hold: Hold,
    private readonly old: ReadonlySet<string>,
    private readonly options: ReplaceOptions,
    private readonly report: Report,
  ) {
    for (const id of old) hold.keep.add(id);
  }

  async run(): Promise<void> {
    const { fleet, options } = this;
    let asgs = await fleet.look();
    await each(nodesOf(this.oldIn(asgs)), (node) => markOutOfDate(fleet.connection.kubernetes, node));
    while (this.oldIn(asgs).length > 0) {
      options.deadline.check(`${this.oldIn(asgs).length} of ${this.old.size} nodes are still to be replaced.`);
      const before = await this.replaceSome(asgs);
      const pausing = !!options.pause && this.oldIn(before).length > 0;
      if (pausing) await options.deadline.sleep(options.pause);
      asgs = pausing ? await fleet.look() : before;
    }
    // An old instance that ended by itself was replaced twice.
    const surplus = (asg: Asg): boolean => asg.desired > this.sizeOf(asg);
    if (asgs.some(surplus)) await shrink(fleet, (asg) => this.sizeOf(asg), options, this.report);
  }

  private async replaceSome(asgs: readonly Asg[]): Promise<Asg[]> {
    const { fleet, options } = this;
    const { deadline, surge = 1 } = options;
    const remaining = this.oldIn(asgs);
    const chosen = remaining.toSorted((a, b) => urgencyOf(b) - urgencyOf(a)).slice(0, surge);
    const shareOf = (asg: Asg): number => chosen.filter(({ asgName }) => asgName === asg.name).length;
    const done = this.old.size - remaining.length;
    const report: Report = (detail) => this.report(`${done + chosen.length} of ${this.old.size}: ${detail}`);

    const expected = new Map<string, number>();
    for (const asg of asgs) {
      const desired = Math.max(asg.desired, this.sizeOf(asg) + shareOf(asg));
      if (desired > asg.desired) await fleet.resize(asg.name, { desired, max: Math.max(asg.max, desired) });
      expected.set(asg.name, desired);
    }
    report("asked for new capacity");
    const grown = await awaitReady(fleet, (asg) => this.needOf(asg, shareOf(asg)), deadline, report);

    const batch = grown.flatMap((asg) => inRetiringOrder(asg, this.oldIn([asg])).slice(0, shareOf(asg)));
    const names = batch.map(labelOf).join(", ");
    report(`draining ${names}`);
    await emptyNodes(fleet.connection.kubernetes, nodesOf(batch), options, report);
    report(`drained ${names}`);

    // Whoever resizes the group by hand in the meantime means it.
    for (const asg of await fleet.look()) {
      const change = asg.desired - (expected.get(asg.name) ?? asg.desired);
      if (change === 0) continue;
      const size = Math.max(this.sizeOf(asg) + change, asg.min);
      await this.hold.change(asg, { size, max: Math.max(this.hold.of(asg).max, size) });
    }
    const after = await fleet.terminate(batch, (asg) => this.sizeOf(asg), deadline);
    report(`terminated ${names}`);
    return after;
  }

  /** Enough new nodes that, once `share` old ones are gone, the ASG has its full size. */
  private needOf(asg: Asg, share: number): Need {
    const members = asg.members.filter(({ id }) => !this.old.has(id));
    const old = asg.members.length - members.length;
    const size = Math.min(this.sizeOf(asg), asg.desired - share);
    return { members, ready: share === 0 ? 0 : size - Math.max(old - share, 0) };
  }

  private oldIn(asgs: readonly Asg[]): Member[] {
    return membersOf(asgs).filter(({ id }) => this.old.has(id));
  }

  private sizeOf(asg: Asg): number {
    return this.hold.of(asg).size;
  }
}
