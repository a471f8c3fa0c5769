import type { Command } from "commander";
import type { InitOptions } from "../init/answers";
import { examples, fileOption } from "../options";

const items = (text: string, earlier: string[] = []): string[] => [...earlier, ...text.split(/[\s,]+/).filter(Boolean)];

export function register(program: Command): void {
  program
    .command("init")
    .description("write a config to start from; on a terminal it asks for what the flags leave out")
    .addOption(fileOption())
    .option("--name <name>", "the cluster's name")
    .option("--region <region>", "its region")
    .option("--admin <arn>", "a role or user that manages it; whoever deploys must be one", items)
    .option("--public-access-cidr <cidr>", "where you deploy from, over the internet", items)
    .option("--private-access-cidr <cidr>", "where you deploy from, in or beside the VPC", items)
    .option("--kubernetes-version <version>", "default: the newest that ekstack knows well")
    .option("--zones <zones>", "default: three of the region's", items)
    .option("--account-id <id>", "default: the first admin's")
    .option("--profile <name>", "the AWS profile for every call")
    .option("--state-bucket <bucket>", "keep state in S3 (default: in local files)")
    .option("--create-bucket", "make the config's state bucket, versioned, encrypted and private")
    .addHelpText(
      "after",
      examples(
        "ekstack init",
        "ekstack init --name prod --region eu-west-1 --admin arn:aws:iam::111122223333:role/admin --public-access-cidr 203.0.113.7/32",
        "ekstack init --create-bucket    # for the state.bucket of a config that is already there",
      ),
    )
    .action(async (options: InitOptions) => (await import("../init/init")).init(options));
}
