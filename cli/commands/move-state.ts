import type { Command } from "commander";
import type { MoveStateOptions } from "../move-state";
import { changingCommand, examples } from "../options";

export function register(program: Command): void {
  changingCommand(program, "move-state")
    .description("move a cluster's local state to the bucket that its config now names")
    .addHelpText("after", examples("ekstack move-state"))
    .action(async (options: MoveStateOptions) => (await import("../move-state")).moveState(options));
}
