import { existsSync } from "node:fs";
import { defaultConfigFile, loadConfig } from "../config/load";
import { clusterName, region as regionName } from "../modules/shared/values";
import { UserError } from "./errors";
import type { Located } from "./state";

export interface TargetOptions {
  readonly file?: string;
  readonly name?: string;
  readonly region?: string;
}

/** The cluster that a command which needs no config is for: the one that its flags name, or else the config's. */
export function targetOf({ file, name, region }: TargetOptions): Located {
  if (name === undefined && region === undefined && (file || existsSync(defaultConfigFile()))) return loadConfig(file);
  if (file) throw new UserError("-f names the cluster already. Leave out either it, or --name and --region.");
  if (!name || !region) throw new UserError("Say which cluster: give both --name and --region, or a config with -f.");
  const [problem] = [clusterName.safeParse(name), regionName.safeParse(region)].flatMap((it) => it.error?.issues ?? []);
  if (problem) throw new UserError(problem.message);
  return { name, region };
}

/** For work that only reads, and so may be left where it is when the signal comes. */
export function abandonOn<T>(signal: AbortSignal, work: Promise<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    signal.addEventListener("abort", () => reject(signal.reason));
    work.then(resolve, reject);
  });
}
