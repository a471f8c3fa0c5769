import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { PACKAGE_ROOT } from "../sandbox/paths";

/** The folders of `examples` that hold a config, by name. */
export const EXAMPLES: readonly string[] = readdirSync(join(PACKAGE_ROOT, "examples"))
  .filter((name) => existsSync(exampleFile(name)))
  .sort();

export function exampleFile(name: string): string {
  return join(PACKAGE_ROOT, "examples", name, "cluster.yaml");
}
