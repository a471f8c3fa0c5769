import { UserError } from "../errors";
import { duration } from "../ui";

/** A signal that stops a run of Terraform when the time is up. It does not keep the process alive. */
export function abortAfter(milliseconds: number, obstacle: string): AbortSignal {
  const controller = new AbortController();
  const error = new UserError(`Gave up after ${duration(milliseconds)}: ${obstacle}`);
  setTimeout(() => controller.abort(error), milliseconds).unref();
  return controller.signal;
}
