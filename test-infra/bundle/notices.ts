import { readdirSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { PACKAGE_ROOT } from "../sandbox/paths";

/** The licence of each package that one of these files is from. */
export function notices(files: readonly string[]): string {
  const folders = new Set(files.flatMap((file) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(file)?.[0] ?? []));
  const entries = [...folders].sort().map((name) => {
    const folder = resolve(PACKAGE_ROOT, name);
    const manifest = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
    const texts = readdirSync(folder)
      .filter((file) => /^(licen[cs]e|notice)/i.test(file))
      .map((file) => readFileSync(join(folder, file), "utf8"));
    return [`${manifest.name} ${manifest.version} (${manifest.license})`, ...texts].join("\n\n");
  });
  const heading = "The bundle.js files hold code of these packages. Each one's source is in its npm package.";
  return [heading, ...entries].join(`\n\n${"=".repeat(80)}\n`);
}
