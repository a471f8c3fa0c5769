import { type Change, describeResource } from "../plan";
import type { Message } from "../terraform";
import { count, isLive, type Report } from "../ui";

/** A log gets a line this often at most. A terminal redraws its line each time. */
const LOG_EVERY_MS = 15_000;

/** Turns the messages of an apply into one line. */
export class Progress {
  private readonly names: ReadonlyMap<string, string>;
  private readonly active = new Set<string>();
  private readonly done = new Set<string>();
  private readonly timer: NodeJS.Timeout;

  constructor(changes: readonly Change[], report: Report) {
    const acting = changes.filter(({ action }) => action !== "none" && action !== "forget");
    this.names = new Map(acting.map((change) => [change.address, describeResource(change)]));
    const tell = (): void => report(`${this.done.size} of ${this.names.size} done, waiting for ${this.waitingFor()}`);
    this.timer = setInterval(tell, isLive() ? 200 : LOG_EVERY_MS).unref();
  }

  follow({ type, hook }: Message): void {
    const address = hook?.resource.addr ?? "";
    if (!this.names.has(address)) return;
    if (type === "apply_start") this.active.add(address);
    if (type === "apply_complete" || type === "apply_errored") this.active.delete(address);
    if (type === "apply_complete") this.done.add(address);
  }

  waitingFor(): string {
    const [oldest, ...others] = this.active;
    const rest = others.length > 0 ? ` and ${count(others.length, "other")}` : "";
    return oldest ? `${this.names.get(oldest)}${rest}` : "Terraform";
  }

  end(): void {
    clearInterval(this.timer);
  }
}
