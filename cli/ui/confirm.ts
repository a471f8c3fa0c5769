import { createInterface } from "node:readline/promises";
import { UserError } from "../errors";

/** Returns once the user has agreed, in person or with `--yes`, and throws otherwise. */
export async function confirm(question: string, { yes }: { readonly yes?: boolean }): Promise<void> {
  if (yes) return;
  if (!process.stdin.isTTY) {
    throw new UserError(`There is no terminal to ask "${question}" Nothing was changed. Pass --yes to go ahead.`);
  }
  // Not in raw mode, so that Ctrl-C stays a signal and the lease is released.
  const lines = createInterface({ input: process.stdin, terminal: false });
  process.stderr.write(`${question} Type yes to go ahead: `);
  const { value: answer = "" } = await lines[Symbol.asyncIterator]().next();
  lines.close();
  if (answer.trim().toLowerCase() !== "yes") throw new UserError("Cancelled. Nothing was changed.");
}
