import { type Asg, isServing, type Member } from "./asg";
import { isRetiring } from "./node";

/**
 * The order in which members should go: one that is half drained, one that serves nothing, then from the fullest
 * zone, so that pods with volumes find a node in theirs, and then the one from the oldest template.
 */
export function inRetiringOrder(asg: Asg, members: readonly Member[]): Member[] {
  const chosen = new Set(members);
  const zoneSizes = new Map<string | undefined, number>();
  // Within a zone, those that stay are counted first: each of the rest ranks by how full the zone is with it.
  const ranked = [...asg.members]
    .sort((a, b) => Number(chosen.has(a)) - Number(chosen.has(b)) || age(a) - age(b))
    .map((member) => {
      const { AvailabilityZone: zone } = member.instance;
      zoneSizes.set(zone, (zoneSizes.get(zone) ?? 0) + 1);
      return { member, urgency: urgencyOf(member), crowding: zoneSizes.get(zone) ?? 0 };
    });
  return ranked
    .filter(({ member }) => chosen.has(member))
    .sort((a, b) => b.urgency - a.urgency || b.crowding - a.crowding || age(b.member) - age(a.member))
    .map(({ member }) => member);
}

export function urgencyOf(member: Member): number {
  return isRetiring(member.node) ? 2 : Number(!isServing(member));
}

function age({ instance }: Member): number {
  return -Number(instance.LaunchTemplate?.Version ?? 0);
}
