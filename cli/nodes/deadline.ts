import { isAwsError } from "../aws";
import { UserError } from "../errors";
import { duration, type Report } from "../ui";

const FIRST_POLL_MS = 200;
const SLOWEST_POLL_MS = 5_000;
const THROTTLED = ["Throttling", "ThrottlingException", "RequestLimitExceeded", "TooManyRequestsException"];

/** The time ran out. The message says what was being waited for. */
export class TimedOut extends UserError {}

/** The end of a command's time. Every wait goes through it, so that none outlasts it. */
export class Deadline {
  private readonly endsAt: number;

  constructor(
    private readonly milliseconds: number,
    private readonly stop: AbortController = new AbortController(),
  ) {
    this.endsAt = Date.now() + milliseconds;
  }

  get remaining(): number {
    return Math.max(this.endsAt - Date.now(), 0);
  }

  /** A limit for one wait, which never ends later than this deadline. */
  within(milliseconds: number): Deadline {
    return milliseconds < this.remaining ? new Deadline(milliseconds, this.stop) : this;
  }

  /** Ends every wait now. */
  cancel(): void {
    this.stop.abort();
  }

  /** Throws when the time is up, saying what stood in the way. */
  check(obstacle: string): void {
    if (this.stop.signal.aborted) throw new UserError("Interrupted.");
    if (this.remaining === 0) throw new TimedOut(`Gave up after ${duration(this.milliseconds)}: ${obstacle}`);
  }

  /** Looks again and again, ever less often, until `look` names nothing that is in the way. */
  async until(look: () => Promise<string | undefined>, report?: Report): Promise<void> {
    for (let wait = FIRST_POLL_MS; ; wait = Math.min(wait * 1.5, SLOWEST_POLL_MS)) {
      const obstacle = await look().catch((error: unknown) => {
        if (!isAwsError(error, ...THROTTLED)) throw error;
        return "AWS is throttling the calls.";
      });
      if (obstacle === undefined) return;
      report?.(obstacle);
      this.check(obstacle);
      await this.sleep(wait);
    }
  }

  /** Returns early at the deadline. */
  sleep(milliseconds: number): Promise<void> {
    const { signal } = this.stop;
    return new Promise((resolve) => {
      const wake = (): void => {
        clearTimeout(timer);
        signal.removeEventListener("abort", wake);
        resolve();
      };
      const timer = setTimeout(wake, signal.aborted ? 0 : Math.min(milliseconds, this.remaining));
      signal.addEventListener("abort", wake);
    });
  }
}

/** Several obstacles as one line, or undefined when there is none. */
export function summary(obstacles: readonly string[], most = 3): string | undefined {
  if (obstacles.length === 0) return undefined;
  const rest = obstacles.length - most;
  return [...obstacles.slice(0, most), ...(rest > 0 ? [`And ${rest} more.`] : [])].join(" ");
}

/** For a wait that is worth some time, but that nothing depends on. */
export async function unlessTimedOut(wait: Promise<unknown>): Promise<void> {
  await wait.catch((error: unknown) => {
    if (!(error instanceof TimedOut)) throw error;
  });
}
