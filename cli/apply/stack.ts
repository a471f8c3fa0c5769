import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import type { StackName } from "../../stacks/layout";
import { UserError } from "../errors";
import type { Deadline } from "../nodes/deadline";
import type { Change } from "../plan";
import type { Lease, State } from "../state";
import {
  type Document,
  type Message,
  PARALLELISM,
  PLAN_FILE,
  type Root,
  STACK_FILE,
  type Terraform,
  typesIn,
} from "../terraform";
import { UNSAVED_STATE } from "../terraform/host/files";
import { ensuring, type Report } from "../ui";
import { Progress } from "./progress";

/** One stack on its real backend, under the cluster's lease. */
export class StackRun {
  private constructor(
    private readonly terraform: Terraform,
    private readonly lease: Lease,
    private readonly name: StackName,
    readonly root: Root,
    readonly state: State | undefined,
  ) {}

  static async open(terraform: Terraform, lease: Lease, name: StackName, document: Document): Promise<StackRun> {
    const state = await lease.store.readState(name);
    const types = [...typesIn(document), ...(state?.resources ?? []).map(({ type }) => type)];
    const root = await terraform.root(name, { files: { [STACK_FILE]: document }, types, hasBackend: true });
    return new StackRun(terraform, lease, name, root, state);
  }

  /** Runs a command that writes the state, and keeps the lease told, so that a later run can clear up after a kill. */
  async change(args: readonly string[], signal?: AbortSignal, onMessage?: (message: Message) => void): Promise<void> {
    const { lease, name } = this;
    await lease.check();
    let pid = 0;
    let locked = false;
    // A lost lease is found again by the last write, which is awaited.
    let noting: Promise<unknown> = Promise.resolve();
    const note = (withLock: boolean): void => {
      const lock = async (): Promise<string | undefined> =>
        withLock ? (await lease.store.readLock(name))?.ID : undefined;
      noting = noting.then(async () => lease.record(name, { pid, lock: await lock() })).catch(() => {});
    };
    const running = this.root.run(args, {
      signal,
      onStart: (started) => {
        pid = started;
        note(false);
      },
      onMessage: (message) => {
        if (message.hook && !locked) note(true);
        locked ||= message.hook !== undefined;
        onMessage?.(message);
      },
    });
    const settle = async (): Promise<void> => {
      await running.catch(() => {});
      await noting;
      this.rescueState();
    };
    // On Ctrl-C every stack is stopped at once, and each has saved its state before the lease is released.
    let ended = false;
    await ensuring(
      () => (ended ? settle() : this.terraform.interrupt().then(settle)),
      () => running.finally(() => (ended = true)),
    );
    await lease.record(name);
  }

  /** Applies the plan that `root.plan` saved. */
  apply(changes: readonly Change[], deadline: Deadline, report: Report): Promise<void> {
    const progress = new Progress(changes, report);
    const args = ["apply", "-json", "-lock-timeout=30s", PARALLELISM, PLAN_FILE];
    const signal = signalOf(deadline, () => `${this.name} was waiting for ${progress.waitingFor()}.`);
    return this.change(args, signal, (message) => progress.follow(message)).finally(() => progress.end());
  }

  /** Where the backend could not be written, as when credentials expire, the only record of the run is in its folder. */
  private rescueState(): void {
    const unsaved = join(this.root.folder, UNSAVED_STATE);
    if (!existsSync(unsaved)) return;
    const kept = resolve(".ekstack", `unsaved-${this.name}-${Date.now()}.tfstate`);
    mkdirSync(".ekstack", { recursive: true });
    writeFileSync(kept, readFileSync(unsaved), { mode: 0o600 });
    rmSync(unsaved);
    throw new UserError(
      `${this.name}: Terraform could not save its state, so it is in ${kept}. Before any other run, copy that file to ${this.lease.store.files.where(`${this.name}.tfstate`)}, then run "ekstack unlock".`,
    );
  }
}

/** Aborts at the deadline, with the deadline's own error. */
export function signalOf(deadline: Deadline, obstacle: () => string): AbortSignal {
  const controller = new AbortController();
  const look = (): void => {
    try {
      deadline.check(`${obstacle()} Run it again to finish.`);
      setTimeout(look, deadline.remaining).unref();
    } catch (error) {
      controller.abort(error);
    }
  };
  look();
  return controller.signal;
}
