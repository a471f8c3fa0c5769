import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { PACKAGE_ROOT } from "../sandbox/paths";

export const MANUAL: readonly string[] = readdirSync(join(PACKAGE_ROOT, "docs"), { recursive: true, encoding: "utf8" })
  .filter((file) => file.endsWith(".md"))
  .map((file) => `docs/${file}`);

export const PAGES: readonly string[] = ["README.md", "CONTRIBUTING.md", "CHANGELOG.md", ...MANUAL];

export function readPage(page: string): string {
  return readFileSync(join(PACKAGE_ROOT, page), "utf8");
}

/** The code blocks of one language, on all pages. A block with a title after its language is not among them. */
export function samples(language: string): [place: string, text: string][] {
  const block = new RegExp(`^\`\`\`${language}\\n(.*?)^\`\`\``, "gms");
  return PAGES.flatMap((page) =>
    [...readPage(page).matchAll(block)].map(([, text = ""], index): [string, string] => [
      `${page}, sample ${index + 1}`,
      text,
    ]),
  );
}
