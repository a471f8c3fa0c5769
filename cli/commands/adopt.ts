import type { Command } from "commander";
import type { AdoptOptions } from "../adopt";
import { dryRunOption, examples, fileOption, jsonOption, timeoutOption, yesOption } from "../options";

export function register(program: Command): void {
  program
    .command("adopt")
    .description("write a running cluster's config and take the cluster over, changing nothing in AWS")
    .requiredOption("--name <name>", "the cluster's name")
    .requiredOption("--region <region>", "its region")
    .addOption(fileOption())
    .option("--state-bucket <bucket>", "keep the states in this S3 bucket, not in local files")
    .option("--profile <profile>", "the AWS profile, which goes into the config")
    .option("--assume-role-arn <arn>", "the role to act as, which goes into the config")
    .addOption(yesOption())
    .addOption(dryRunOption())
    .addOption(jsonOption())
    .addOption(timeoutOption("15m"))
    .addHelpText("after", examples("ekstack adopt --name prod --region eu-west-1 -f prod.yaml"))
    .action(async (options: AdoptOptions) => {
      const { adopt } = await import("../adopt");
      await adopt(options);
    });
}
