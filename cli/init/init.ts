import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { defaultConfigFile, loadConfig } from "../../config/load";
import { UserError } from "../errors";
import { print, table } from "../ui";
import { completeAnswers, type InitOptions } from "./answers";
import { packagePath, prepareFolder } from "./folder";
import { starterConfig } from "./starter";

export async function init({ file = defaultConfigFile(), createBucket, ...flags }: InitOptions): Promise<void> {
  const fresh = !existsSync(file);
  if (!fresh && (!createBucket || Object.keys(flags).length > 0)) {
    throw new UserError(`${file} exists, and init never writes over a config. Edit it, or name another file with -f.`);
  }
  if (fresh) {
    const answers = await completeAnswers(flags);
    if (createBucket && !answers.stateBucket) throw new UserError("--create-bucket: name it with --state-bucket.");
    const text = starterConfig(answers, packagePath(dirname(file), "cluster.schema.json"));
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, text, { flag: "wx" });
    print(`Wrote ${[file, ...prepareFolder(".")].join(", ")}.`);
  }
  const spec = loadConfig(file);
  if (createBucket) print(await (await import("./bucket")).createBucket(spec));
  if (!fresh) return;

  const flag = file === defaultConfigFile() ? "" : ` -f ${file}`;
  const steps = [
    ...(spec.state && !createBucket ? [[`ekstack init --create-bucket${flag}`, "if the bucket is not there yet"]] : []),
    [`ekstack plan${flag}`, "see what it would make"],
    [`ekstack apply${flag}`, "make it"],
  ];
  print(`\nNext:\n${table(steps.map(([command, why]) => [`  ${command}`, `# ${why}`]))}`);
}
