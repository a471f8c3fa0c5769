import type { Command } from "commander";
import { changingCommand, examples } from "../options";
import type { UnlockOptions } from "../state/unlock";

export function register(program: Command): void {
  changingCommand(program, "unlock")
    .description("release the lease and state locks of a run that died on another machine")
    .addHelpText("after", examples("ekstack unlock --dry-run", "ekstack unlock"))
    .action(async (options: UnlockOptions) => (await import("../state/unlock")).unlock(options));
}
