import type { z } from "zod";

type Schema = z.core.JSONSchema.JSONSchema;

const INTRODUCTION = `# Config reference

Every key of \`cluster.yaml\`. \`npm run generate\` writes this page from the schema; [the config file](config-file.md)
says how the file is read. \`<name>\` is a key of your own choosing, and \`[]\` an item of a list.`;

const TYPE_WORDS: Readonly<Record<string, string>> = { string: "text", integer: "number", boolean: "true, false" };

const code = (value: unknown): string => `\`${typeof value === "string" ? value : JSON.stringify(value)}\``;
const alternatives = (schema: Schema): Schema[] => schema.anyOf?.flatMap(alternatives) ?? [schema];
const child = (schema: unknown): Schema | undefined => (typeof schema === "object" ? (schema as Schema) : undefined);

function typeOf(schema: Schema): string {
  const words = alternatives(schema).map((each) => {
    if (each.const !== undefined) return code(each.const);
    if (each.enum) return each.enum.map(code).join(", ");
    if (each.type === "array") return child(each.items)?.enum ? `list of ${typeOf(each.items as Schema)}` : "list";
    if (each.type === "object") return each.properties ? "settings" : "map";
    return TYPE_WORDS[String([each.type].flat()[0])] ?? each.type ?? "anything";
  });
  return [...new Set(words)].join(", ");
}

/** The maps of settings below a key, each with the path to it. */
function settingsOf(schema: Schema | undefined, path: string): [string, Schema][] {
  return (schema ? alternatives(schema) : []).flatMap((each): [string, Schema][] => {
    if (each.properties) return [[path, each]];
    if (each.type === "array") return settingsOf(child(each.items), `${path}[]`);
    return settingsOf(child(each.additionalProperties), `${path}.<name>`);
  });
}

function row(key: string, schema: Schema, required: boolean): string {
  const isEmpty = /^(\{\}|\[\]|undefined)$/.test(String(JSON.stringify(schema.default)));
  const fallback = required ? "required" : isEmpty ? "" : code(schema.default);
  const meaning = (schema.description ?? "").replace(/[|<*]/g, "\\$&");
  return `| ${code(key)} | ${typeOf(schema)} | ${fallback} | ${meaning} |`;
}

/** One table for each top-level key. Settings that several places share are described at the first. */
export function configReference(root: Schema): string {
  const describedAt = new Map<string, string>();
  function* rows(path: string, { properties = {}, required = [] }: Schema, deep: boolean): Iterable<string> {
    const entries = Object.entries(properties as Record<string, Schema>);
    const known = entries.filter((entry) => describedAt.has(JSON.stringify(entry)));
    const shared = known.length > 1 ? known : [];
    if (shared.length > 0) {
      const places = new Set(shared.map((entry) => code(describedAt.get(JSON.stringify(entry)))));
      const keys = shared.map(([key]) => code(key)).join(", ");
      yield `| ${code(`${path}.*`)} | | | ${keys}: as under ${[...places].join(" and ")}. |`;
    }
    for (const entry of entries.filter((each) => !shared.includes(each))) {
      const [key, schema] = entry;
      const here = path ? `${path}.${key}` : key;
      if (path && !known.includes(entry)) describedAt.set(JSON.stringify(entry), path);
      yield row(here, schema, required.includes(key));
      for (const [inner, settings] of deep ? settingsOf(schema, here) : []) yield* rows(inner, settings, true);
    }
  }
  const table = (lines: Iterable<string>): string =>
    ["| Key | Takes | Default | Meaning |", "|---|---|---|---|", ...lines].join("\n");

  const parts = [INTRODUCTION, table(rows("", root, false))];
  for (const [key, schema] of Object.entries(root.properties as Record<string, Schema>)) {
    const tables = settingsOf(schema, key).map(([path, settings]) => table(rows(path, settings, true)));
    if (tables.length > 0) parts.push(`## ${key}`, tables.join("\n\nOr:\n\n"));
  }
  return `${parts.join("\n\n")}\n`;
}
