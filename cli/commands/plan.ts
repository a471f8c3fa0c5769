import { type Command, Option } from "commander";
import { examples, fileOption, jsonOption, timeoutOption } from "../options";
import type { PlanCommand } from "../plan/command";

export function register(program: Command): void {
  program
    .command("plan")
    .description("show what an apply would change, in all five stacks")
    .addOption(fileOption())
    .option("--detail", "show every resource and attribute")
    .addOption(jsonOption())
    .addOption(new Option("--markdown", "print the result for a pull request").conflicts("json"))
    .option("--detailed-exitcode", "exit with 0 for no changes, 2 for changes and 1 for an error")
    .addOption(timeoutOption("15m"))
    .addHelpText("after", examples("ekstack plan", "ekstack plan -f staging.yaml --markdown > plan.md"))
    .action(async (options: PlanCommand) => {
      process.exitCode = await (await import("../plan/command")).plan(options);
    });
}
