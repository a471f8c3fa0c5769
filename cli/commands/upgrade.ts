import type { Command } from "commander";
import { barePodsOption, noWaitOption, pauseOption, surgeOption } from "../nodes/options";
import { changingCommand, examples } from "../options";
import type { UpgradeOptions } from "../upgrade/upgrade";

export function register(program: Command): void {
  changingCommand(program, "upgrade", "12h")
    .description("move to the config's Kubernetes version, one minor at a time")
    .option("--ignore-insights", "go ahead although an EKS upgrade insight reports an error")
    .addOption(surgeOption())
    .addOption(pauseOption())
    .addOption(barePodsOption())
    .addOption(noWaitOption())
    .addHelpText("after", examples("ekstack upgrade --dry-run", "ekstack upgrade --surge 2"))
    .action(async (options: UpgradeOptions) => {
      const { upgrade } = await import("../upgrade/upgrade");
      await upgrade(options);
    });
}
