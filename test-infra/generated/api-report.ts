import { readFileSync } from "node:fs";
import { join } from "node:path";
import { PACKAGE_ROOT } from "../sandbox/paths";

const read = (file: string): string =>
  readFileSync(join(PACKAGE_ROOT, "dist/stacks", `${file}.d.ts`), "utf8").replace(/^ *\/\*\*.*?\*\/\n/gms, "");

/** The declaration of everything that the library exports, from the build, without comments or private members. */
export function apiReport(): string {
  const declarations = [...read("index").matchAll(/^export (?:type )?\{([^}]+)\} from "(.+)";/gm)].flatMap(
    ([, list = "", file = ""]) => {
      const statements = read(file).split(/^(?=[a-z])/m);
      return (list.match(/\b(?!type\b)\w+/g) ?? []).map((name) => {
        const found = statements.find((each) => new RegExp(`^export (declare |abstract )*\\w+ ${name}\\b`).test(each));
        if (!found) throw new Error(`${file} does not declare ${name}. Export it from the file that does.`);
        return { name, text: found.replace(/^ *private .*\n/gm, "") };
      });
    },
  );
  return declarations
    .sort((a, b) => a.name.localeCompare(b.name, "en"))
    .map(({ text }) => text)
    .join("\n");
}
