import type { Command } from "commander";
import type { DrainCommandOptions } from "../nodes/drain-command";
import { barePodsOption, noWaitOption, pauseOption } from "../nodes/options";
import { changingCommand, examples } from "../options";

export function register(program: Command): void {
  changingCommand(program, "drain", "2h")
    .description("take a node group out of service, and keep it empty")
    .argument("<group>", "a node group")
    .option("--undo", "return the group to service")
    .addOption(pauseOption())
    .addOption(barePodsOption())
    .addOption(noWaitOption())
    .addHelpText("after", examples("ekstack drain workers --pause 1m", "ekstack drain workers --undo"))
    .action(async (group: string, options: DrainCommandOptions) => {
      const { drain } = await import("../nodes/drain-command");
      await drain(group, options);
    });
}
