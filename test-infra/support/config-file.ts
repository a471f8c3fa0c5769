import { readFileSync, writeFileSync } from "node:fs";
import { parse, stringify } from "yaml";
import { isMap } from "../../modules/shared/maps";

/** Maps are merged, anything else replaces what is there, and `undefined` removes its key. */
export type Patch = Readonly<Record<string, unknown>>;

function merge(base: Patch, patch: Patch): Patch {
  const merged = Object.entries(patch).map(([key, value]) => {
    const current = base[key];
    return [key, isMap(value) && isMap(current) ? merge(current, value) : value];
  });
  return { ...base, ...Object.fromEntries(merged) };
}

export function readConfig(file: string): Patch {
  return parse(readFileSync(file, "utf8"), { merge: true }) ?? {};
}

export function patchConfig(file: string, patch: Patch): void {
  writeFileSync(file, stringify(merge(readConfig(file), patch), { aliasDuplicateObjects: false }));
}
