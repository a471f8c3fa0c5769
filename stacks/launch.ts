import { mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { Script } from "node:vm";

/** A place in the user's cache. Anything there can be deleted at any time. */
export function userCache(...parts: readonly string[]): string {
  return join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "ekstack", ...parts);
}

/**
 * Runs a folder's bundle with the code that V8 compiled the last time. Node 20 has no compile cache of its own. Only
 * functions that ran are in it, so each `use` has its own.
 */
export function launch(folder: string, use: string): void {
  const filename = join(folder, "bundle.js");
  const source = readFileSync(filename, "utf8");
  // V8 checks its own version and flags, but of the source only its length. The bundle starts with its hash.
  const cache = userCache("code", `${source.slice(2, 34)}-${process.version}-${use}`);
  const cachedData = optional(() => readFileSync(cache));
  const script = new Script(`(function (exports, module, require, __dirname) {${source}\n})`, { filename, cachedData });
  if (script.cachedDataRejected !== false) {
    process.once("exit", () =>
      optional(() => {
        mkdirSync(dirname(cache), { recursive: true, mode: 0o700 });
        writeFileSync(`${cache}.${process.pid}`, script.createCachedData());
        renameSync(`${cache}.${process.pid}`, cache);
      }),
    );
  }
  script.runInThisContext()({}, {}, createRequire(filename), folder);
}

/** A cache that is missing or cannot be written only costs time. */
function optional<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}
