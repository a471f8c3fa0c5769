import { existsSync } from "node:fs";
import { dirname, join } from "node:path";

function enclosingPackage(folder: string): string {
  return existsSync(join(folder, "package.json")) ? folder : enclosingPackage(dirname(folder));
}

/** The same whether this file runs from its source or from `dist`. */
export const PACKAGE_ROOT = enclosingPackage(__dirname);

/** One of the sandbox's files that the compiler does not copy: a script, or a chart. */
export function asset(path: string): string {
  return join(PACKAGE_ROOT, "test-infra/sandbox", path);
}
