import { existsSync } from "node:fs";
import { dirname } from "node:path";
import { ConfigError } from "./errors";
import { API_VERSION, type Spec, specSchema } from "./spec";
import { examine } from "./validate";
import { parseYaml, readText } from "./yaml-file";
import { YamlValues } from "./yaml-values";

/** The config that commands use when none is named. */
export function defaultConfigFile(): string {
  return process.env.EKSTACK_CONFIG || "cluster.yaml";
}

/** Reads and checks a config file. Throws a `ConfigError` with every problem and its place. */
export function loadConfig(file: string = defaultConfigFile()): Spec {
  if (!existsSync(file)) {
    const message = 'there is no such file. Write one with "ekstack init", or name yours with -f or EKSTACK_CONFIG.';
    throw new ConfigError(file, [{ path: [], message }]);
  }
  return parseConfig(readText(file), file);
}

/** As `loadConfig`, for text that is already at hand. */
export function parseConfig(text: string, file = "cluster.yaml"): Spec {
  const source = parseYaml(text, file);
  const [document, second] = source.documents;
  if (!document) {
    throw new ConfigError(file, [
      { path: [], message: 'this file is empty. "ekstack init" writes a config to start from.' },
    ]);
  }
  if (second) {
    const message =
      'a second YAML document starts here, but a file describes one cluster. Remove the "---", or split the file.';
    throw new ConfigError(file, [{ path: [], message, position: source.positionOf(second.range[0]) }]);
  }

  const values = new YamlValues(source, document, specSchema);
  const foreign = otherFormat(document.get("apiVersion"), file);
  if (foreign) {
    throw new ConfigError(file, [
      { path: ["apiVersion"], message: foreign, position: values.positionOf(["apiVersion"]) },
    ]);
  }
  const { spec, problems } = examine(values.value, dirname(file));
  const placed = problems.map((problem) => ({ ...problem, position: values.positionOf(problem.path) }));
  if (values.problems.length + placed.length > 0) throw new ConfigError(file, [...values.problems, ...placed]);
  return spec;
}

/** Another format's keys would all be reported as unknown, which hides the cause. */
function otherFormat(apiVersion: unknown, file: string): string | undefined {
  if (typeof apiVersion !== "string" || apiVersion === API_VERSION) return undefined;
  if (apiVersion.startsWith("eksctl.io/"))
    return `this is an eksctl config. Run "ekstack convert ${file}" to get ours.`;
  if (/^ekstack\/v([2-9]|\d\d)/.test(apiVersion)) {
    return `${apiVersion} is later than this ekstack, which reads ${API_VERSION}. Install a newer ekstack.`;
  }
  return undefined;
}
