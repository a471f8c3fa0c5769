import { loadConfig } from "../../config/load";
import { STACK_NAMES } from "../../stacks/layout";
import { UserError } from "../errors";
import { confirm, note, print, printJson } from "../ui";
import { isRunning, thisMachine } from "./holder";
import { breakLease, describeHolder, LEASE, readHolder } from "./lease";
import { StateStore } from "./store";

export interface UnlockOptions {
  readonly file?: string;
  readonly yes?: boolean;
  readonly json?: boolean;
  readonly dryRun?: boolean;
}

/** Releases the lease and Terraform's locks, as they were shown to the user: any taken since then stay. */
export async function unlock({ file, yes, json, dryRun }: UnlockOptions): Promise<void> {
  const store = StateStore.for(loadConfig(file));
  const holder = await readHolder(store);
  const found = await Promise.all(STACK_NAMES.map(async (stack) => ({ stack, lock: await store.readLock(stack) })));
  const locks = found.flatMap(({ stack, lock }) => (lock ? [{ stack, ...lock }] : []));

  if (holder?.machine === thisMachine()) {
    const alive = [holder, ...Object.values(holder.runs)].find(({ pid }) => isRunning(pid));
    if (alive) {
      throw new UserError(
        `The lease is held by ${describeHolder(holder)}, and process ${alive.pid} is still running here. Stop it, or wait for it. If another program has that id by now, delete ${store.files.where(LEASE)}.`,
      );
    }
  }

  const held = [
    ...(holder ? [`the lease of ${describeHolder(holder)}`] : []),
    ...locks.map(({ stack, Who, Created }) => `Terraform's lock on ${stack}, taken by ${Who} at ${Created}`),
  ];
  const releasing = held.length > 0 && !dryRun;
  if (releasing) {
    note(`Found ${held.join(",\nand ")}.`);
    await confirm("If the holder is still running, two runs will change the cluster at once. Release?", { yes });
    for (const { stack, ID } of locks) await store.removeLock(stack, ID);
    if (holder) await breakLease(store, holder);
  }

  if (json) printJson({ released: releasing, held });
  else
    print(held.map((each) => `${dryRun ? "Would release" : "Released"} ${each}.`).join("\n") || "Nothing is locked.");
}
