import {
  type Alias,
  type Document,
  isAlias,
  isMap,
  isScalar,
  isSeq,
  type Node,
  type Scalar,
  visit,
  type YAMLMap,
} from "yaml";
import type { z } from "zod";
import { pathText } from "../modules/shared/problems";
import { hasToken } from "../modules/shared/token";
import { ConfigError, type PlacedProblem, type Position } from "./errors";
import { LIMITS } from "./limits";
import { alternatives, childSchema, definition, itemSchema, mapAlternative } from "./schema-walk";
import { NO_BREAK_SPACE, type YamlFile } from "./yaml-file";

type Path = readonly PropertyKey[];
type Schema = z.core.$ZodType | undefined;

/**
 * A document's values, read as their author meant them. The schema says where text is wanted, so that `1.30` and
 * `012345678901` stay as typed, and where a key left empty means nothing was set. Without one, Helm's rules hold.
 */
export class YamlValues {
  readonly value: unknown;
  /** What is wrong beside the values themselves, such as a key given twice. */
  readonly problems: PlacedProblem[] = [];
  private readonly offsets = new Map<string, number>();
  private readonly anchored = new Map<Alias, Node | undefined>();
  private readonly spent = { values: 0, text: 0 };

  constructor(
    private readonly source: YamlFile,
    document: Document.Parsed,
    schema?: z.core.$ZodType,
  ) {
    const anchors = new Map<string, Node>();
    visit(document, {
      Node: (_, node) => {
        if (isAlias(node)) this.anchored.set(node, anchors.get(node.source));
        else if (node.anchor) anchors.set(node.anchor, node);
      },
    });
    this.offsets.set("", document.contents?.range[0] ?? 0);
    this.value = this.read(document.contents, schema, []);
  }

  /** Where a key is written or, if it is missing, the nearest key above it. */
  positionOf(path: Path): Position {
    const offset = this.offsets.get(pathText(path));
    return offset === undefined ? this.positionOf(path.slice(0, -1)) : this.source.positionOf(offset);
  }

  private read(written: unknown, schema: Schema, path: Path): unknown {
    const node = this.resolve(written, path, path.length);
    if (isMap(node)) return this.readMap(node, schema, path);
    if (isScalar(node)) return this.readScalar(node, schema, path);
    if (!isSeq(node)) return null;
    const item = schema && itemSchema(schema);
    return node.items.map((child, index) => {
      this.offsets.set(pathText([...path, index]), (child as Node).range?.[0] ?? 0);
      return this.read(child, item, [...path, index]);
    });
  }

  private readScalar(node: Scalar, schema: Schema, path: Path): unknown {
    const { value } = node;
    if (node.tag?.startsWith("!") && node.tag !== "!")
      this.report(path, `the tag ${node.tag} means nothing here. Quote the value.`);
    const types = schema ? alternatives(schema).map(definition) : [];
    // Helm values and manifests are read as Helm and kubectl read them, by YAML 1.1.
    const isFree = types.every((def) => def.type === "unknown" || def.type === "any");
    if (isFree && typeof value === "number" && /^0[0-7]+$/.test(node.source ?? "")) return Number(`0o${node.source}`);
    if (typeof value === "string") {
      if (isFree && node.type === "PLAIN" && !node.tag && /^(yes|no|on|off)$/i.test(value))
        return /^(yes|on)/i.test(value);
      if (/^(0|[1-9]\d*)$/.test(value) && types.length > 0 && types.every(takesNumber)) return Number(value);
      this.spent.text += value.length;
      if (hasToken(value))
        this.report(path, 'cdktf would take "{TfToken[" for one of its own marks. Write it another way.');
      return value;
    }
    const fits = types.some(
      (def) => def.type === typeof value || (def.type === "literal" && def.values.includes(value as never)),
    );
    const wantsText = types.some((def) => def.type === "string" || def.type === "enum");
    return value !== null && wantsText && !fits ? node.source : value;
  }

  private readMap(node: YAMLMap, schema: Schema, path: Path): Record<string, unknown> {
    const entries = this.entries(node, path, path.length);
    const map = schema && mapAlternative(schema, [...entries.keys()]);
    const result: [string, unknown][] = [];
    for (const [key, { offset, value: child }] of entries) {
      const here = [...path, key];
      this.offsets.set(pathText(here), offset);
      const wanted = map && childSchema(map, key);
      const value = this.read(child, wanted, here);
      const meant = value === null && map && wanted ? emptyValue(map, wanted) : value;
      if (meant !== undefined) result.push([key, meant]);
    }
    return Object.fromEntries(result);
  }

  /** A map's own keys, and then those that `<<` merges in. */
  private entries(node: YAMLMap, path: Path, depth: number): Map<string, { offset: number; value: unknown }> {
    const entries = new Map<string, { offset: number; value: unknown }>();
    const merged: unknown[] = [];
    for (const pair of node.items) {
      const key = this.resolve(pair.key, path, depth);
      if (!isScalar(key)) this.stop(path, 'a key here is a list or a map. Quote text that starts with "{" or "[".');
      const name = typeof key.value === "string" ? key.value : (key.source ?? "");
      const offset = key.range?.[0] ?? 0;
      if (name.startsWith("\u00a0")) {
        throw new ConfigError(this.source.file, [
          { path: [], message: NO_BREAK_SPACE, position: this.source.positionOf(offset) },
        ]);
      }
      const earlier = entries.get(name);
      if (name === "<<" && key.type === "PLAIN") {
        const from = this.resolve(pair.value, path, depth);
        merged.push(...(isSeq(from) ? from.items : [from]));
      } else if (earlier) {
        const message = `this key is also on line ${this.source.positionOf(earlier.offset).line}. Keep one of the two.`;
        this.problems.push({ path: [...path, name], message, position: this.source.positionOf(offset) });
      } else entries.set(name, { offset, value: pair.value });
    }
    for (const item of merged) {
      const from = this.resolve(item, path, depth + 1);
      if (!isMap(from)) this.stop(path, '"<<" merges maps. Give it an alias of one, such as *defaults.');
      for (const [name, entry] of this.entries(from, path, depth + 1)) if (!entries.has(name)) entries.set(name, entry);
    }
    return entries;
  }

  /** What an alias stands for. Every value passes here, so this is where the limits hold. */
  private resolve(node: unknown, path: Path, depth: number): unknown {
    if (++this.spent.values > LIMITS.values || this.spent.text > LIMITS.text) {
      this.stop(
        path.slice(0, 2),
        `its aliases make this file larger than the limit of ${LIMITS.values} values or 16 MiB. Use fewer.`,
      );
    }
    if (depth > LIMITS.nesting) {
      this.stop(
        path.slice(0, 2),
        `its aliases nest deeper than the limit of ${LIMITS.nesting} levels. Check for one inside its own anchor.`,
      );
    }
    if (!isAlias(node)) return node;
    return (
      this.anchored.get(node) ??
      this.stop(path, `no anchor &${node.source} stands above this. Add one, or quote the text.`)
    );
  }

  private report(path: Path, message: string): void {
    this.problems.push({ path, message, position: this.positionOf(path) });
  }

  private stop(path: Path, message: string): never {
    throw new ConfigError(this.source.file, [{ path, message, position: this.positionOf(path) }]);
  }
}

function takesNumber(def: ReturnType<typeof definition>): boolean {
  return def.type === "number" || (def.type === "literal" && typeof def.values[0] === "number");
}

/** An empty setting is one left out. An empty entry of the user's own naming is there, with nothing in it. */
function emptyValue(map: z.core.$ZodType, child: z.core.$ZodType): unknown {
  const types = alternatives(child).map((each) => definition(each).type);
  if (types.includes("unknown") || types.includes("any")) return null;
  if (definition(map).type !== "record") return undefined;
  if (types.includes("string")) return "";
  return types.includes("object") ? {} : null;
}
