import type { Command } from "commander";
import type { KubeconfigOptions } from "../kubeconfig";
import { dryRunOption, examples, fileOption, jsonOption, timeoutOption } from "../options";

export function register(program: Command): void {
  program
    .command("kubeconfig")
    .description("add the cluster to your kubeconfig, and switch to it")
    .addOption(fileOption())
    .option("--name <name>", "the cluster (default: the config's)")
    .option("--region <region>", "its region")
    .option("--kubeconfig <file>", "the file to add it to (default: the first of $KUBECONFIG, else ~/.kube/config)")
    .option("--keep-context", "leave the current context as it is")
    .addOption(dryRunOption())
    .addOption(jsonOption())
    .addOption(timeoutOption("2m"))
    .addHelpText("after", examples("ekstack kubeconfig", "ekstack kubeconfig --name demo --region us-east-1"))
    .action(async (options: KubeconfigOptions) => (await import("../kubeconfig")).kubeconfig(options));
}
