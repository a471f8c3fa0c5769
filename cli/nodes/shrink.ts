import type { Report } from "../ui";
import { type Asg, labelOf, type Member, nodesOf } from "./asg";
import { each } from "./each";
import { type DrainOptions, emptyNodes } from "./evict";
import type { Fleet } from "./fleet";
import { cordon } from "./node";
import { inRetiringOrder } from "./order";
import { podsOn, refuseBarePods } from "./pods";

function surplusOf(asg: Asg, size: number): Member[] {
  return inRetiringOrder(asg, asg.members).slice(0, Math.max(asg.members.length - size, 0));
}

/** Drains and terminates nodes, one at a time, until no ASG has more than its size. Its minimum must allow that. */
export async function shrink(
  fleet: Fleet,
  sizeOf: (asg: Asg) => number,
  options: DrainOptions,
  report: Report,
): Promise<void> {
  const { kubernetes } = fleet.connection;
  const { deadline, pause = 0, evictBarePods } = options;
  const surplusIn = (asgs: readonly Asg[]): Member[] => asgs.flatMap((asg) => surplusOf(asg, sizeOf(asg)));
  await fleet.cancelLaunches(sizeOf, deadline);
  let surplus = surplusIn(await fleet.look());
  if (!evictBarePods) refuseBarePods(await podsOn(kubernetes, nodesOf(surplus)));

  for (let [next] = surplus; next; [next] = surplus) {
    // All of them, so that no pod moves to a node that is about to go.
    await each(nodesOf(surplus), (node) => cordon(kubernetes, node));
    const { id } = next;
    const title = `${labelOf(next)}, ${surplus.length} to go`;
    report(`${title}: draining`);
    const now = surplusIn(await fleet.look()).filter((member) => member.id === id);
    await emptyNodes(kubernetes, nodesOf(now), options, (detail) => report(`${title}: ${detail}`));
    surplus = surplusIn(await fleet.terminate(now, sizeOf, deadline));
    report(`${title}: terminated`);
    if (surplus.length > 0) await deadline.sleep(pause);
  }
  // An instance that ended by itself meanwhile has left its place to be filled.
  await fleet.cancelLaunches(sizeOf, deadline);
  if (surplusIn(await fleet.look()).length > 0) await shrink(fleet, sizeOf, options, report);
}
