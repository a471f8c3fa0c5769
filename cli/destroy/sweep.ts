import { isAwsError } from "../aws";
import type { Deadline } from "../nodes/deadline";
import { each } from "../nodes/each";
import type { Report } from "../ui";
import { type Leftover, nameOf, type Thing } from "./leftover";

/** AWS lets go of what a deleted thing held a little later. */
const IN_USE = [
  "DependencyViolation",
  "ResourceInUseException",
  "InvalidNetworkInterface.InUse",
  "InvalidParameterValue",
];

/** Removes leftovers, and remembers which. */
export class Sweeper {
  private readonly done = new Map<string, Thing>();

  constructor(private readonly deadline: Deadline) {}

  get removed(): Thing[] {
    return [...this.done.values()];
  }

  record(things: readonly Thing[]): void {
    for (const { kind, id, detail } of things) this.done.set(`${kind} ${id}`, { kind, id, detail });
  }

  /** Removes what `find` finds until it finds nothing. It may name things that are only to be waited for. */
  async sweep(find: () => Promise<readonly (Leftover | Thing)[]>, report: Report): Promise<void> {
    await this.deadline.until(async () => {
      const found = await find();
      const refusals = await each(found, (thing) => this.remove(thing));
      return found[0] && (refusals.find(Boolean) ?? `waiting for ${nameOf(found[0])} to go`);
    }, report);
  }

  private async remove(thing: Leftover | Thing): Promise<string | undefined> {
    if (!("remove" in thing) || this.done.has(`${thing.kind} ${thing.id}`)) return undefined;
    try {
      await thing.remove();
      this.record([thing]);
      return undefined;
    } catch (error) {
      const { name, message } = error as Error;
      if (!isAwsError(error, ...IN_USE) && !/NotFound/.test(name)) throw error;
      return `${nameOf(thing)}: ${message}`;
    }
  }
}
