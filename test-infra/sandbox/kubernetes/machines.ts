/** The account's running instances, each with its user data read once, for all the clusters together. */
import type { Machine, World } from "../world";
import { type Bootstrap, readUserData } from "./user-data";

export interface BootedMachine {
  readonly machine: Machine;
  readonly bootstrap: Bootstrap;
}

const POLL_MS = 500;

export class Machines {
  booted: readonly BootedMachine[] = [];
  /** Why an instance is not a node, by its id. */
  readonly refusals = new Map<string, string>();
  private bootstraps = new Map<string, Bootstrap | undefined>();
  private readonly listeners = new Set<() => void>();
  private polling = false;

  constructor(private readonly world: Pick<World, "machines" | "log">) {}

  /** Instances are polled only while somebody listens. Returns the way to stop listening. */
  listen(changed: () => void): () => void {
    this.listeners.add(changed);
    if (!this.polling) void this.poll();
    return () => this.listeners.delete(changed);
  }

  refuse(id: string, reason: string): void {
    if (this.refusals.get(id) !== reason) this.world.log(`Instance ${id} does not join: ${reason}.`);
    this.refusals.set(id, reason);
  }

  private async poll(): Promise<void> {
    this.polling = this.listeners.size > 0;
    if (!this.polling) return;
    await this.refresh().catch((error: unknown) => this.world.log(`Could not list instances: ${error}`));
    setTimeout(() => void this.poll(), POLL_MS).unref();
  }

  private async refresh(): Promise<void> {
    const running = await this.world.machines();
    const known = this.bootstraps;
    if (running.length === known.size && running.every(({ id }) => known.has(id))) return;

    const bootstraps = new Map<string, Bootstrap | undefined>();
    for (const machine of running) {
      bootstraps.set(machine.id, known.has(machine.id) ? known.get(machine.id) : await this.boot(machine));
    }
    this.bootstraps = bootstraps;
    this.booted = running.flatMap((machine) => {
      const bootstrap = bootstraps.get(machine.id);
      return bootstrap ? [{ machine, bootstrap }] : [];
    });
    for (const changed of this.listeners) changed();
  }

  private async boot({ id, image, userData }: Machine): Promise<Bootstrap | undefined> {
    try {
      if (!image) throw new Error("its AMI is not an EKS image");
      return await readUserData(image.os, userData);
    } catch (error) {
      this.refuse(id, (error as Error).message);
      return undefined;
    }
  }
}
