import { Document, isMap, isNode, isScalar, isSeq, type Node, Scalar, visit } from "yaml";
import type { Config } from "./spec";

export interface Comment {
  /** The key that it stands above or, if the config has no such key, the nearest one on the way to it. */
  readonly path: readonly PropertyKey[];
  readonly text: string;
}

export interface PrintOptions {
  /** Paragraphs of comment at the top of the file. */
  readonly header?: readonly string[];
  readonly comments?: readonly Comment[];
}

const WIDTH = 120;
/** A list of plain values that is no longer than this stands on one line. */
const SHORT_LIST = 70;

/** A config as YAML that a person would go on editing. Keys whose value is undefined are left out. */
export function printConfig(config: Partial<Config>, { header = [], comments = [] }: PrintOptions = {}): string {
  // Quoted wherever YAML 1.1 would read it differently too, such as "on", for the other tools that read the file.
  const document = new Document(config, { aliasDuplicateObjects: false, compat: "yaml-1.1" });
  visit(document, {
    Seq: (_, list) => {
      list.flow =
        list.items.every(isScalar) && list.items.join(", ").length <= SHORT_LIST && !/\n/.test(list.items.join());
    },
    Scalar: (_, scalar) => {
      // Bare, this key would merge.
      if (scalar.value === "<<") scalar.type = Scalar.QUOTE_DOUBLE;
    },
  });
  const top = isMap(document.contents) ? document.contents.items : [];
  for (const { key, value } of top) if (isNode(key) && isMap(value)) key.spaceBefore = true;

  const homeless: string[] = [];
  const keys: KeyIndex = new Map();
  for (const { path, text } of comments) {
    const { node, depth } = nearest(document.contents, path, keys);
    if (!node) homeless.push(text);
    else node.commentBefore = (node.commentBefore ? `${node.commentBefore}\n` : "") + wrap(text, WIDTH - 2 * depth);
  }
  const paragraphs = [...header, ...homeless].map((text) => wrap(text, WIDTH - 2));
  if (paragraphs.length > 0) document.commentBefore = paragraphs.join("\n");
  return document.toString({ lineWidth: 0, flowCollectionPadding: false });
}

/** Each map's pairs by key, since yaml searches a map from its start. */
type KeyIndex = Map<unknown, Map<unknown, { key: unknown; value: unknown }>>;

function nearest(root: unknown, path: readonly PropertyKey[], keys: KeyIndex): { node?: Node; depth: number } {
  let found: { node?: Node; depth: number } = { depth: 0 };
  let parent = root;
  for (const step of path) {
    if (isMap(parent) && !keys.has(parent)) {
      keys.set(parent, new Map(parent.items.map((pair) => [(pair.key as Scalar).value, pair])));
    }
    const item = isSeq(parent) && !parent.flow ? parent.items[Number(step)] : undefined;
    const { key, value } = keys.get(parent)?.get(step) ?? { key: item, value: item };
    if (!isNode(key)) break;
    found = { node: key, depth: found.depth + 1 };
    parent = value;
  }
  return found;
}

/** The lines of a comment. A control character, which could end it, becomes a space. */
function wrap(text: string, width: number): string {
  return text
    .split("\n")
    .flatMap((paragraph) => {
      const plain = paragraph.replace(/[\p{Cc}\u2028\u2029]/gu, " ");
      const indent = /^ *(- )?/.exec(plain)?.[0].length ?? 0;
      const lines: string[] = [];
      for (const word of plain.split(" ")) {
        const last = lines.pop();
        if (last === undefined) lines.push(word);
        else if (last.length + word.length < width) lines.push(`${last} ${word}`);
        else lines.push(last, " ".repeat(indent) + word);
      }
      return lines.map((line) => ` ${line}`.trimEnd() || " ");
    })
    .join("\n");
}
