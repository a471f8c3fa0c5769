import type { Command } from "commander";
import { examples, fileOption, jsonOption, timeoutOption } from "../options";
import type { GetConfigOptions } from "../stored/get-config";

export function register(program: Command): void {
  program
    .command("get")
    .description("read something from a cluster")
    .addHelpText("after", examples("ekstack get config --name demo --region us-east-1"))
    .command("config")
    .description("print the config that the cluster was last applied from")
    .option("--name <name>", "the cluster (default: the config's)")
    .option("--region <region>", "its region")
    .addOption(fileOption())
    .addOption(jsonOption())
    .addOption(timeoutOption("2m"))
    .addHelpText("after", examples("ekstack get config --name demo --region us-east-1 > cluster.yaml"))
    .action(async (options: GetConfigOptions) => (await import("../stored/get-config")).getConfig(options));
}
