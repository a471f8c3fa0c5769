import { z } from "zod";
import { ConfigError } from "../errors";
import { LIMITS } from "../limits";
import { parseYaml } from "../yaml-file";
import { YamlValues } from "../yaml-values";
import type { LeftBehind, Reading } from "./field";

export interface Source extends Reading {
  /** The file's documents other than the ClusterConfig. */
  readonly others: readonly LeftBehind[];
  lineOf(path: readonly PropertyKey[]): number;
}

/** Asks for text at every depth, so that each value comes back as it was typed. */
const ALL_TEXT = Array.from({ length: LIMITS.nesting }).reduce<z.ZodType>(
  (inner) => z.union([z.string(), z.array(inner), z.record(z.string(), inner)]),
  z.string(),
);

/** The ClusterConfig in a file's text. Throws a `ConfigError` if there is none. */
export function readSource(text: string, file: string): Source {
  const yaml = parseYaml(text, file);
  const document = yaml.documents.find(
    (each) => each.get("kind") === "ClusterConfig" && String(each.get("apiVersion")).startsWith("eksctl.io/"),
  );
  if (!document) {
    const message = String(yaml.documents[0]?.get("apiVersion")).startsWith("ekstack/")
      ? "this is already an ekstack config. Use it as it is."
      : 'this is not an eksctl config. Give a file with "apiVersion: eksctl.io/v1alpha5" and "kind: ClusterConfig".';
    throw new ConfigError(file, [{ path: [], message }]);
  }
  const values = new YamlValues(yaml, document);
  if (values.problems.length > 0) throw new ConfigError(file, values.problems);
  return {
    value: values.value,
    typed: new YamlValues(yaml, document, ALL_TEXT).value,
    lineOf: (path) => values.positionOf(path).line,
    others: yaml.documents
      .filter((each) => each !== document)
      .map((each) => ({
        path: [`the document on line ${yaml.positionOf(each.contents?.range[0] ?? 0).line}`],
        reason: "only a file's first ClusterConfig is converted.",
      })),
  };
}
