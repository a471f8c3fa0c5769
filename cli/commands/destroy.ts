import type { Command } from "commander";
import type { DestroyOptions } from "../destroy";
import { changingCommand, examples } from "../options";

export function register(program: Command): void {
  changingCommand(program, "destroy", "1h30m")
    .description("delete the cluster, its stacks and what its controllers made, and list what is kept")
    .addHelpText("after", examples("ekstack destroy --dry-run", "ekstack destroy"))
    .action(async (options: DestroyOptions) => (await import("../destroy")).destroy(options));
}
