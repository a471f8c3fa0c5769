import type { Command } from "commander";
import type { MoveStateOptions } from "../move-state";
import { dryRunOption, examples, fileOption, jsonOption, yesOption } from "../options";

export function register(program: Command): void {
  program
    .command("move-state")
    .description("move a cluster's local state to the bucket that its config now names")
    .addOption(fileOption())
    .addOption(yesOption())
    .addOption(dryRunOption())
    .addOption(jsonOption())
    .addHelpText("after", examples("ekstack move-state"))
    .action(async (options: MoveStateOptions) => (await import("../move-state")).moveState(options));
}
