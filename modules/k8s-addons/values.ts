import { Fn, Token } from "cdktf";
import { isMap } from "../shared/maps";
import { literal } from "../shared/text";
import type { Values } from "./workloads/schema";

/** As Helm merges: maps key by key, while anything else, a list or a null too, takes the place of what was there. */
export function merge(base: Values, over: Values = {}): Values {
  const merged = new Map(Object.entries(base));
  for (const [key, value] of Object.entries(over)) {
    const under = merged.get(key);
    if (value !== undefined) merged.set(key, isMap(under) && isMap(value) ? merge(under, value) : value);
  }
  return Object.fromEntries(merged);
}

/** Terraform would normalize accents, and YAML folds or refuses some other characters. It takes no escaped pairs. */
const FRAGILE = /[\u007f-\ud7ff\ue000-\uffff]/g;
const UNQUOTED = /"\\u0000(\$\{TfToken\[[^\]]+\]\})"/g;

/** Values as JSON, which is YAML too, for an attribute. Text arrives unchanged, and tokens of any type resolve. */
export function document(values: Values): string {
  const json = JSON.stringify(values, (_, value) =>
    typeof value !== "string" && value !== null && Token.isUnresolved(value) ? `\0${Fn.jsonencode(value)}` : value,
  );
  const escaped = json.replace(FRAGILE, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
  return literal(escaped.replace(UNQUOTED, "$1"));
}
