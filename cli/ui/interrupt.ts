import { constants } from "node:os";
import { UserError } from "../errors";
import { note, warn } from "./progress";

const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

const cleanups = new Set<() => Promise<unknown>>();
let interrupted = false;

/** Like try and finally, but `cleanup` also runs when a signal ends the command. The newest runs first. */
export async function ensuring<T>(cleanup: () => unknown, work: () => Promise<T>): Promise<T> {
  let cleaning: Promise<unknown> | undefined;
  const once = (): Promise<unknown> => {
    cleaning ??= Promise.resolve().then(cleanup);
    return cleaning;
  };
  if (cleanups.size === 0) for (const signal of SIGNALS) process.on(signal, interrupt);
  cleanups.add(once);
  try {
    return await work();
  } finally {
    // After a signal the handler cleans up, in order, and ends the process.
    if (interrupted) await new Promise(() => {});
    await once().finally(() => {
      cleanups.delete(once);
      if (cleanups.size === 0) for (const signal of SIGNALS) process.off(signal, interrupt);
    });
  }
}

/** Keeps new work from starting while the command is cleaning up. */
export function stopIfInterrupted(): void {
  if (interrupted) throw new UserError("Interrupted.");
}

async function interrupt(signal: (typeof SIGNALS)[number]): Promise<void> {
  // npm and npx pass on a signal that the terminal has already sent us.
  if (interrupted) return;
  interrupted = true;
  // The terminal may be gone, and a failed write must not cut the cleaning short.
  process.stderr.on("error", () => {});
  note("Stopping safely. Run the same command again to finish.");
  for (const cleanup of [...cleanups].reverse()) await cleanup().catch((error: Error) => warn(error.message));
  process.exit(128 + constants.signals[signal]);
}
