import type { Command } from "commander";
import { barePodsOption, noWaitOption, pauseOption, surgeOption } from "../nodes/options";
import type { RollCommandOptions } from "../nodes/roll-command";
import { changingCommand, examples } from "../options";

export function register(program: Command): void {
  changingCommand(program, "roll", "4h")
    .description("replace out-of-date nodes, new capacity first")
    .argument("[group]", "a node group (default: all of them)")
    .option("--update-ami", "first move to the newest AMI")
    .addOption(surgeOption())
    .addOption(pauseOption())
    .addOption(barePodsOption())
    .addOption(noWaitOption())
    .addHelpText("after", examples("ekstack roll --dry-run", "ekstack roll workers --update-ami --surge 25%"))
    .action(async (group: string | undefined, options: RollCommandOptions) => {
      const { roll } = await import("../nodes/roll-command");
      await roll(group, options);
    });
}
