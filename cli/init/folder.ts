import { randomUUID } from "node:crypto";
import { appendFileSync, existsSync, readFileSync, writeFileSync } from "node:fs";
import { join, relative, resolve, sep } from "node:path";
import { PACKAGE_FOLDER } from "../../stacks/version";

const IGNORED = [".ekstack/", "cdktf.out/", "node_modules/", "*.tfstate", "*.tfstate.*"];

/** A file of this package, as seen from a folder: through its node_modules where it is installed there. */
export function packagePath(folder: string, file: string): string {
  const installed = join("node_modules", "ekstack", file);
  const own = relative(resolve(folder), join(PACKAGE_FOLDER, file));
  return (existsSync(join(folder, installed)) ? installed : own).replaceAll(sep, "/");
}

/** Makes `cdktf` work in the folder, and keeps state out of git. Returns the files that it wrote. */
export function prepareFolder(folder: string): string[] {
  const written: string[] = [];
  const cdktfFile = join(folder, "cdktf.json");
  if (!existsSync(cdktfFile)) {
    const app = `node "${packagePath(folder, "dist/stacks/app.js")}"`;
    const settings = { language: "typescript", app, projectId: randomUUID(), sendCrashReports: false };
    writeFileSync(cdktfFile, `${JSON.stringify(settings, null, 2)}\n`);
    written.push(cdktfFile);
  }
  const ignoreFile = join(folder, ".gitignore");
  const text = existsSync(ignoreFile) ? readFileSync(ignoreFile, "utf8") : "";
  const lines = text.split("\n").map((line) => line.trim());
  const missing = IGNORED.filter((pattern) => !lines.includes(pattern));
  if (missing.length > 0) {
    appendFileSync(ignoreFile, `${lines.at(-1) ? "\n" : ""}${missing.join("\n")}\n`);
    written.push(ignoreFile);
  }
  return written;
}
