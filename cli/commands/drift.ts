import type { Command } from "commander";
import type { DriftOptions } from "../drift";
import { examples, fileOption, jsonOption, timeoutOption } from "../options";

export function register(program: Command): void {
  program
    .command("drift")
    .description("find what was changed by hand; exits 0 if nothing was, 2 if so, 1 if it could not tell")
    .addOption(fileOption())
    .addOption(jsonOption())
    .addOption(timeoutOption("15m"))
    .addHelpText("after", examples("ekstack drift", "ekstack drift --json > drift.json"))
    .action(async (options: DriftOptions) => {
      process.exitCode = await (await import("../drift")).drift(options);
    });
}
