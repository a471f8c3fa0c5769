import type { Command } from "commander";
import type { DestroyOptions } from "../destroy";
import { dryRunOption, examples, fileOption, jsonOption, timeoutOption, yesOption } from "../options";

export function register(program: Command): void {
  program
    .command("destroy")
    .description("delete the cluster, its stacks and what its controllers made, and list what is kept")
    .addOption(fileOption())
    .addOption(yesOption())
    .addOption(dryRunOption())
    .addOption(jsonOption())
    .addOption(timeoutOption("1h30m"))
    .addHelpText("after", examples("ekstack destroy --dry-run", "ekstack destroy"))
    .action(async (options: DestroyOptions) => (await import("../destroy")).destroy(options));
}
