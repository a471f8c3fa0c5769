import type { Command } from "commander";
import type { DrainCommandOptions } from "../nodes/drain-command";
import { barePodsOption, noWaitOption, pauseOption } from "../nodes/options";
import { dryRunOption, examples, fileOption, jsonOption, timeoutOption, yesOption } from "../options";

export function register(program: Command): void {
  program
    .command("drain")
    .description("take a node group out of service, and keep it empty")
    .argument("<group>", "a node group")
    .option("--undo", "return the group to service")
    .addOption(pauseOption())
    .addOption(barePodsOption())
    .addOption(noWaitOption())
    .addOption(fileOption())
    .addOption(yesOption())
    .addOption(dryRunOption())
    .addOption(timeoutOption("2h"))
    .addOption(jsonOption())
    .addHelpText("after", examples("ekstack drain workers --pause 1m", "ekstack drain workers --undo"))
    .action(async (group: string, options: DrainCommandOptions) => {
      const { drain } = await import("../nodes/drain-command");
      await drain(group, options);
    });
}
