import { type Command, InvalidArgumentError, Option } from "commander";

// The options that mean the same in every command.

const UNIT_MS: Readonly<Record<string, number>> = { s: 1000, m: 60_000, h: 3_600_000 };
/** Node's timers cannot wait longer than about 24 days. */
const LONGEST_MS = 24 * 24 * 3_600_000;

/** `90s`, `10m` or `1h30m`, in milliseconds. */
export function parseDuration(text: string): number {
  if (!/^(\d+[smh])+$/.test(text)) throw new InvalidArgumentError("Give a time with its unit, such as 90s or 10m.");
  const parts = [...text.matchAll(/(\d+)([smh])/g)];
  const total = parts.reduce((sum, [, amount, unit = ""]) => sum + Number(amount) * (UNIT_MS[unit] ?? 0), 0);
  if (total > LONGEST_MS) throw new InvalidArgumentError("Give at most 24 days.");
  return total;
}

export function fileOption(): Option {
  return new Option("-f, --file <file>", "the config (default: $EKSTACK_CONFIG, else cluster.yaml)");
}

export function yesOption(): Option {
  return new Option("-y, --yes", "do not ask first");
}

export function jsonOption(): Option {
  return new Option("--json", "print the result as JSON");
}

export function dryRunOption(): Option {
  return new Option("--dry-run", "say what would be done, and change nothing");
}

/** Its value is in milliseconds. */
export function timeoutOption(fallback: string): Option {
  return new Option("--timeout <time>", "give up after this long, as 90s or 10m")
    .argParser(parseDuration)
    .default(parseDuration(fallback), fallback);
}

/** Declares a command that changes something, with the options that all of those have. */
export function changingCommand(program: Command, name: string, timeout?: string): Command {
  const command = program.command(name);
  for (const option of [fileOption(), yesOption(), dryRunOption(), jsonOption()]) command.addOption(option);
  return timeout ? command.addOption(timeoutOption(timeout)) : command;
}

/** For `addHelpText("after", ...)`. */
export function examples(...commands: readonly string[]): string {
  return `\nExample${commands.length > 1 ? "s" : ""}:\n${commands.map((command) => `  ${command}`).join("\n")}`;
}
