import { partitionOf } from "../../modules/shared/partition";
import { type Problem, pathText } from "../../modules/shared/problems";
import { settle } from "../draft";
import { ConfigError } from "../errors";
import { printConfig } from "../print";
import type { Config } from "../spec";
import { examine } from "../validate";
import { configFrom } from "./cluster-config";
import { Field, Ledger, type LeftBehind } from "./field";
import { reasonFor } from "./reasons";
import { isOfAddons, Remedies } from "./remedies";
import { readSource } from "./source";

export interface Conversion {
  readonly config: Config;
  /** The config as YAML, with a comment for each choice made and each setting left behind. */
  readonly text: string;
  /** In the order of the file. */
  readonly leftBehind: readonly LeftBehind[];
}

export interface ConvertOptions {
  readonly file: string;
  /** ARNs for `access.admins`. The config is valid only if it has one, from here or from the file. */
  readonly admins?: readonly string[];
}

/**
 * An eksctl ClusterConfig as our config. Throws a `ConfigError` if the text is none.
 *
 * Our own checks judge the result: a field that gave a value which they turn down is left behind, in their words,
 * and the file is converted again without it. So the converter repeats none of their rules.
 */
export function convertEksctl(text: string, { file, admins = [] }: ConvertOptions): Conversion {
  const source = readSource(text, file);
  const refused = new Map<string, LeftBehind>();
  const remedies = new Remedies();
  for (;;) {
    const ledger = new Ledger(refused);
    const root = new Field(ledger, source);
    const { value, comments, originOf } = settle(configFrom(root, admins, remedies));
    const config = value as Config;
    const problems = problemsOf(config);
    if (problems.length === 0) {
      for (const field of [...root.unread()]) field.leave(reasonFor(field.path));
      const inOrder = [...ledger.left.values()].sort((a, b) => source.lineOf(a.path) - source.lineOf(b.path));
      const leftBehind = [...inOrder, ...source.others];
      return { config, leftBehind, text: printConfig(config, { header: header(leftBehind), comments }) };
    }

    const known = refused.size + remedies.size;
    const [ofOneValue, ofAddons] = [problems.filter((each) => !isOfAddons(each)), problems.filter(isOfAddons)];
    for (const { path, message } of ofOneValue) {
      const field = originOf(path);
      if (!field || refused.has(field.id)) continue;
      refused.set(field.id, { path: field.path, reason: `as ${pathText(path)}, ${message}` });
    }
    // Last, since a taint that is left behind may give the add-ons a home.
    if (ofOneValue.length === 0) remedies.add(ofAddons);
    if (refused.size + remedies.size === known) throw new ConfigError(`${file}, once converted`, problems);
  }
}

/** A missing admin is for the user to add, and must not hide the other problems of `access`. */
function problemsOf(config: Config): Problem[] {
  const partition = partitionOf(config.region);
  const admins = config.access.admins.length > 0 ? config.access.admins : [`arn:${partition}:iam::000000000000:root`];
  return examine({ ...config, access: { ...config.access, admins } }).problems;
}

function header(leftBehind: readonly LeftBehind[]): string[] {
  const intro = 'Converted from eksctl. It describes a new cluster: "ekstack adopt" takes over a running one.';
  if (leftBehind.length === 0) return [intro];
  return [intro, "", "Left behind:", ...leftBehind.map(({ path, reason }) => `- ${pathText(path)}: ${reason}`)];
}
