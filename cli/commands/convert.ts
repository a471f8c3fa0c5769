import type { Command } from "commander";
import type { ConvertOptions } from "../convert";
import { examples, jsonOption } from "../options";

export function register(program: Command): void {
  program
    .command("convert")
    .description("print an eksctl ClusterConfig as an ekstack config; exit 2 if a setting was left behind")
    .argument("<file>", "the eksctl file")
    .option("--admin <arn>", "a role or user to administer the cluster; repeat it for more", collect)
    .addOption(jsonOption())
    .addHelpText(
      "after",
      examples("ekstack convert eksctl.yaml --admin arn:aws:iam::111122223333:role/admin > cluster.yaml"),
    )
    .action(async (file: string, options: ConvertOptions) => {
      const { convert } = await import("../convert");
      process.exitCode = convert(file, options) ? 0 : 2;
    });
}

function collect(value: string, earlier: readonly string[] = []): string[] {
  return [...earlier, value];
}
