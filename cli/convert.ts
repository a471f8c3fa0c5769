import { convertEksctl } from "../config/eksctl/convert";
import { readText } from "../config/yaml-file";
import { accessSchema } from "../modules/cluster/access-schema";
import { check, pathText } from "../modules/shared/problems";
import { UserError } from "./errors";
import { count, printJson } from "./ui";

export interface ConvertOptions {
  readonly admin?: readonly string[];
  readonly json?: boolean;
}

/** Prints the converted config, and returns whether all of the file was carried over. */
export function convert(file: string, { admin: admins, json }: ConvertOptions): boolean {
  const [problem] = (admins && check(accessSchema, { admins }).problems) ?? [];
  if (problem) throw new UserError(`--admin: ${problem.message}`);

  const { config, text, leftBehind } = convertEksctl(readText(file), { file, admins });
  const left = leftBehind.map(({ path, reason }) => ({ path: pathText(path), reason }));
  if (json) printJson({ config, leftBehind: left });
  else process.stdout.write(text);

  if (left.length > 0) console.error(`${count(left.length, "setting")} of ${file} left behind:`);
  for (const { path, reason } of left) console.error(`  ${path}: ${reason}`);
  if (!admins) {
    console.error("eksctl makes its caller an admin, and ekstack never does. Name the deployer's role with --admin.");
  }
  return left.length === 0;
}
