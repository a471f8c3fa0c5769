import type { Command } from "commander";
import { examples, fileOption, jsonOption } from "../options";

export function register(program: Command): void {
  program
    .command("validate")
    .description("check a config, offline")
    .addOption(fileOption())
    .addOption(jsonOption())
    .addHelpText("after", examples("ekstack validate -f staging.yaml"))
    .action(async (options: { file?: string; json?: boolean }) => {
      const { validate } = await import("../validate");
      process.exitCode = validate(options) ? 0 : 1;
    });
}
