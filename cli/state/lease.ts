import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type { StackName } from "../../stacks/layout";
import { UserError } from "../errors";
import { duration, ensuring, note, step } from "../ui";
import { isRunning, thisMachine, whoAmI } from "./holder";
import { type Located, StateStore } from "./store";

export const LEASE = "lease.json";

export interface Holder {
  readonly id: string;
  readonly command: string;
  readonly who: string;
  readonly since: string;
  readonly machine: string;
  readonly pid: number;
  /** Terraform outlives a killed command for as long as it takes to save its state. */
  readonly runs: Partial<Record<StackName, Run>>;
}

export interface Run {
  readonly pid: number;
  /** The id of its lock on the state, once it has one. */
  readonly lock?: string;
}

/** The right to change one cluster. Terraform locks a state at a time, which would let two applies interleave. */
export class Lease {
  readonly holder: Holder;
  private writing: Promise<unknown> = Promise.resolve();

  constructor(
    readonly store: StateStore,
    command: string,
  ) {
    const since = new Date().toISOString();
    this.holder = {
      id: randomUUID(),
      command,
      who: whoAmI(),
      since,
      machine: thisMachine(),
      pid: process.pid,
      runs: {},
    };
  }

  async take(): Promise<void> {
    while (!(await this.store.files.create(LEASE, JSON.stringify(this.holder)))) {
      const holder = await readHolder(this.store);
      // A request that was sent again, after its answer was lost, finds its own first try.
      if (holder?.id === this.holder.id) return;
      if (holder && !isDead(holder)) throw new UserError(refusal(holder));
      if (holder) await this.clearAfter(holder);
      else if ((await this.store.files.read(LEASE))?.trim() === "") await this.store.files.remove(LEASE);
    }
  }

  /** Notes a run of Terraform, or with none its end. Throws if the lease was taken away. */
  record(stack: StackName, run?: Run): Promise<void> {
    this.holder.runs[stack] = run;
    const write = async (): Promise<void> => {
      await this.check();
      await this.store.files.write(LEASE, JSON.stringify(this.holder));
    };
    const written = this.writing.then(write);
    this.writing = written.catch(() => {});
    return written;
  }

  async check(): Promise<void> {
    if (await this.isHeld()) return;
    throw new UserError('Someone released this run\'s lease with "ekstack unlock", so it stops here. Run it again.');
  }

  async release(): Promise<void> {
    await this.writing;
    if (await this.isHeld()) await this.store.files.remove(LEASE);
  }

  private async isHeld(): Promise<boolean> {
    return (await readHolder(this.store))?.id === this.holder.id;
  }

  private async clearAfter(dead: Holder): Promise<void> {
    const runs = Object.entries(dead.runs) as [StackName, Run][];
    const saving = (): boolean => runs.some(([, { pid }]) => isRunning(pid));
    if (saving()) {
      await step("Wait for the interrupted run to save its state", async () => {
        const deadline = Date.now() + SAVING_MS;
        while (saving()) {
          if (Date.now() > deadline) throw new UserError(refusal(dead));
          await sleep(100);
        }
      });
    }

    // Of two commands that find the same dead holder, the slower must not remove the faster one's new lease.
    const claim = claimOn(dead);
    if (!(await this.store.files.create(claim, JSON.stringify(this.holder)))) throw new UserError(refusal(dead));
    try {
      if ((await readHolder(this.store))?.id !== dead.id) return;
      for (const [stack, { lock }] of runs) if (lock) await this.store.removeLock(stack, lock);
      await this.store.files.remove(LEASE);
      note(`Released the lease of ${describeHolder(dead)}: its process is gone.`);
    } finally {
      await this.store.files.remove(claim);
    }
  }
}

const SAVING_MS = 120_000;
const claimOn = ({ id }: Holder): string => `lease.${id}.claim`;

/** Runs `work` as the only command that is changing this cluster. */
export function withLease<T>(spec: Located, command: string, work: (lease: Lease) => Promise<T>): Promise<T> {
  const lease = new Lease(StateStore.for(spec), command);
  const taking = lease.take();
  return ensuring(
    () =>
      taking.then(
        () => lease.release(),
        () => {},
      ),
    () => taking.then(() => work(lease)),
  );
}

export function readHolder(store: StateStore): Promise<Holder | undefined> {
  return store.readJson(LEASE);
}

/** Takes the lease from this holder, and from no later one. */
export async function breakLease(store: StateStore, holder: Holder): Promise<void> {
  if ((await readHolder(store))?.id === holder.id) await store.files.remove(LEASE);
  await store.files.remove(claimOn(holder));
}

/** Only ever true with proof: nothing can be known of a process on another machine. */
export function isDead({ machine, pid }: Holder): boolean {
  return machine === thisMachine() && !isRunning(pid);
}

export function describeHolder({ command, who, pid, since }: Holder): string {
  return `"ekstack ${command}" by ${who} (process ${pid}, started ${duration(Date.now() - Date.parse(since))} ago)`;
}

function refusal(holder: Holder): string {
  return `The cluster's lease is held by ${describeHolder(holder)}. Wait for it to end or, if it is no longer running, run "ekstack unlock".`;
}
