import type { Command } from "commander";
import type { ApplyCommand } from "../apply/command";
import { changingCommand, examples } from "../options";

export function register(program: Command): void {
  changingCommand(program, "apply", "2h")
    .description("make the cluster match the config")
    .option("--prune", "with --yes, also drain and delete the node groups that have left the config")
    .option("--evict-bare-pods", "when draining, also evict pods that no controller would bring back")
    .option("--detail", "show every resource and attribute")
    .addHelpText("after", examples("ekstack apply", "ekstack apply -f staging.yaml --yes --prune"))
    .action(async (options: ApplyCommand) => (await import("../apply/command")).apply(options));
}
