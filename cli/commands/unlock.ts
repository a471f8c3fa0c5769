import type { Command } from "commander";
import { dryRunOption, examples, fileOption, jsonOption, yesOption } from "../options";
import type { UnlockOptions } from "../state/unlock";

export function register(program: Command): void {
  program
    .command("unlock")
    .description("release the lease and state locks of a run that died on another machine")
    .addOption(fileOption())
    .addOption(yesOption())
    .addOption(dryRunOption())
    .addOption(jsonOption())
    .addHelpText("after", examples("ekstack unlock --dry-run", "ekstack unlock"))
    .action(async (options: UnlockOptions) => (await import("../state/unlock")).unlock(options));
}
