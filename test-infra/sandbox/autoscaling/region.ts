import { invalid } from "./errors";
import type { Group, Member } from "./group";
import type { Launcher } from "./launcher";

/** The groups of one region. */
export class Region {
  readonly groups = new Map<string, Group>();

  constructor(
    readonly name: string,
    readonly launcher: Launcher,
  ) {}

  group({ AutoScalingGroupName: name = "" }: { AutoScalingGroupName?: string }): Group {
    const group = this.groups.get(name);
    if (!group) throw invalid(`AutoScalingGroup name not found - Group ${name} not found`);
    return group;
  }

  member(id = "", among: Iterable<Group> = this.groups.values()): { group: Group; member: Member } {
    for (const group of among) {
      const member = group.members.get(id);
      if (member) return { group, member };
    }
    throw invalid(`Instance Id not found - No managed instance found for instance ID: ${id}`);
  }
}

/** One page of a listing. AWS's pages are small, so a client that reads only the first must fail here too. */
export function page<Item>(
  items: readonly Item[],
  { MaxRecords = 50, NextToken }: { MaxRecords?: number; NextToken?: string },
  largest = 100,
): [Item[], string | undefined] {
  if (MaxRecords > largest) throw invalid(`MaxRecords may not be more than ${largest}.`);
  const start = Number(NextToken ?? 0);
  const end = start + MaxRecords;
  return [items.slice(start, end), end < items.length ? String(end) : undefined];
}
