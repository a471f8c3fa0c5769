import type { Command } from "commander";
import { barePodsOption, noWaitOption, pauseOption, surgeOption } from "../nodes/options";
import { dryRunOption, examples, fileOption, jsonOption, timeoutOption, yesOption } from "../options";
import type { UpgradeOptions } from "../upgrade/upgrade";

export function register(program: Command): void {
  program
    .command("upgrade")
    .description("move to the config's Kubernetes version, one minor at a time")
    .option("--ignore-insights", "go ahead although an EKS upgrade insight reports an error")
    .addOption(surgeOption())
    .addOption(pauseOption())
    .addOption(barePodsOption())
    .addOption(noWaitOption())
    .addOption(fileOption())
    .addOption(yesOption())
    .addOption(dryRunOption())
    .addOption(timeoutOption("12h"))
    .addOption(jsonOption())
    .addHelpText("after", examples("ekstack upgrade --dry-run", "ekstack upgrade --surge 2"))
    .action(async (options: UpgradeOptions) => {
      const { upgrade } = await import("../upgrade/upgrade");
      await upgrade(options);
    });
}
