import type { StackName } from "../../stacks/layout";
import { isDead, type Lease, readHolder } from "./lease";
import type { StateStore } from "./store";

const ATTEMPT = "attempt.json";

/** The last run that set out to change the stacks. It is written before the first change. */
export interface Attempt {
  readonly command: string;
  readonly who: string;
  readonly startedAt: string;
  readonly finishedAt?: string;
  readonly outcome: "running" | "interrupted" | "failed" | "succeeded";
  /** The stacks that it has yet to finish. */
  readonly pending: readonly StackName[];
  /** The first line of what stopped it. */
  readonly error?: string;
  /** The id of its lease. */
  readonly lease: string;
}

export async function lastAttempt(store: StateStore): Promise<Attempt | undefined> {
  const attempt = await store.readJson<Attempt>(ATTEMPT);
  if (attempt?.outcome !== "running") return attempt;
  const holder = await readHolder(store);
  return holder?.id === attempt.lease && !isDead(holder) ? attempt : { ...attempt, outcome: "interrupted" };
}

export function forgetAttempt(store: StateStore): Promise<void> {
  return store.files.remove(ATTEMPT);
}

/** Runs `work` on the record. It calls `finished` as each of `stacks` is done. */
export async function recordingAttempt(
  { store, holder }: Lease,
  stacks: readonly StackName[],
  work: (finished: (stack: StackName) => Promise<void>) => Promise<void>,
): Promise<void> {
  const now = (): string => new Date().toISOString();
  const { command, who, id } = holder;
  let attempt: Attempt = { command, who, startedAt: now(), outcome: "running", pending: stacks, lease: id };
  let writing = Promise.resolve();
  const update = (change: Partial<Attempt>): Promise<void> => {
    attempt = { ...attempt, ...change };
    const write = (): Promise<void> => store.files.write(ATTEMPT, JSON.stringify(attempt));
    writing = writing.then(write, write);
    return writing;
  };

  await update({});
  try {
    await work((stack) => update({ pending: attempt.pending.filter((each) => each !== stack) }));
  } catch (error) {
    // Whatever stopped the work, such as expired credentials, may stop this too. It then reads as interrupted.
    await update({ outcome: "failed", finishedAt: now(), error: (error as Error).message.split("\n")[0] }).catch(
      () => {},
    );
    throw error;
  }
  await update({ outcome: "succeeded", finishedAt: now(), pending: [] });
}

export function describeAttempt({ command, who, startedAt, outcome, pending, error }: Attempt): string {
  const run = `The last ${command}, by ${who} at ${startedAt.replace(/T(\d+:\d+).*/, " $1 UTC")},`;
  const left = pending.length > 0 ? ` with ${pending.join(", ")} still to do` : "";
  if (outcome === "succeeded") return `${run} finished.`;
  if (outcome === "running") return `${run} is still running${left}.`;
  const ending = outcome === "failed" ? `failed${left} (${error?.replace(/\.$/, "")})` : `was interrupted${left}`;
  return `${run} did not finish: it ${ending}. Run "ekstack ${command}" again.`;
}
