import { existsSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";

// What the command and the provider host share, in the command's working folder.

/** The types that Terraform may meet, a line each. The command adds to it before each run. */
export const TYPES_FILE = "types.txt";

/** Where Terraform leaves a state that it could not save. */
export const UNSAVED_STATE = "errored.tfstate";

export function socketOf(folder: string, provider: { readonly name: string }): string {
  return join(folder, `${provider.name}.sock`);
}

/** The folder holds copies of states and plans. All of it goes, but for a root with the only copy of a state. */
export function clearFolder(folder: string): void {
  const entries = existsSync(folder) ? readdirSync(folder).map((entry) => join(folder, entry)) : [];
  const spent = entries.filter((entry) => !existsSync(join(entry, UNSAVED_STATE)));
  for (const path of spent.length === entries.length ? [folder] : spent) rmSync(path, { recursive: true, force: true });
}
