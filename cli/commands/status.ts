import type { Command } from "commander";
import { dryRunOption, examples, fileOption, jsonOption, timeoutOption } from "../options";
import type { StatusOptions } from "../status/status";

export function register(program: Command): void {
  program
    .command("status")
    .description("show versions, nodes, add-ons and what is out of date")
    .addOption(fileOption())
    .addOption(timeoutOption("1m"))
    .addOption(jsonOption())
    // It changes nothing anyway, but a script may pass this to every command.
    .addOption(dryRunOption().hideHelp())
    .addHelpText("after", examples("ekstack status", "ekstack status --json"))
    .action(async (options: StatusOptions) => {
      const { status } = await import("../status/status");
      await status(options);
    });
}
