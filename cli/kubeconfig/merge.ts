import { type Document, isMap, isScalar, isSeq, parse, parseDocument, Scalar, visit, type YAMLMap } from "yaml";
import { UserError } from "../errors";

/** One way into one cluster. Its cluster, user and context share the name. */
export interface Entry {
  readonly name: string;
  readonly cluster: { readonly server: string; readonly "certificate-authority-data": string };
  readonly user: { readonly exec: object };
}

/** The kubeconfig with this entry added or renewed. All else stays as it was written, comments included. */
export function withEntry(text: string, file: string, entry: Entry, makeCurrent: boolean): string {
  // The failsafe schema takes every value for text, so none is rewritten.
  const document: Document = parseDocument(text, { schema: "failsafe" });
  const refuse = (why: string): never => {
    throw new UserError(`${file} is not a kubeconfig, and was left as it is: ${why}`);
  };
  const [error] = document.errors;
  if (error) refuse(error.message.split("\n")[0]?.replace(/:$/, ".") ?? "");
  if (isNothing(document.contents)) document.contents = document.createNode({});
  if (!isMap(document.contents)) refuse("it holds no map.");
  const node = (value: unknown): unknown => quoted(document, value);
  for (const [key, value] of Object.entries({ apiVersion: "v1", kind: "Config" })) {
    if (isNothing(document.get(key, true))) document.set(key, node(value));
    if (document.get(key) !== value) refuse(`its ${key} is ${document.get(key)}.`);
  }

  const { name, cluster, user } = entry;
  for (const [part, fields] of Object.entries({ cluster, user, context: { cluster: name, user: name } })) {
    if (isNothing(document.get(`${part}s`, true))) document.set(`${part}s`, node([]));
    const list = document.get(`${part}s`);
    if (!isSeq(list)) return refuse(`${part}s is not a list.`);
    list.flow = list.flow && list.items.length > 0;
    const known = list.items.find((item): item is YAMLMap => isMap(item) && item.get("name") === name);
    // Field by field, since the user may have given the entry a namespace or a proxy.
    if (known) for (const [key, value] of Object.entries(fields)) known.setIn([part, key], node(value));
    else list.add(node({ name, [part]: fields }));
  }
  if (makeCurrent) document.set("current-context", node(name));
  const merged = document.toString({ lineWidth: 0, indentSeq: false });
  // A tool that keeps its kubeconfig as JSON expects to find it so.
  return text.trimStart().startsWith("{") ? `${JSON.stringify(parse(merged), null, 2)}\n` : merged;
}

const isNothing = (node: unknown): boolean => !node || (isScalar(node) && /^(|~|null)$/.test(String(node.value ?? "")));

/** kubectl reads YAML 1.1, in which a cluster named `no` or `123` is not text. */
function quoted(document: Document, value: unknown): unknown {
  const node = document.createNode(value);
  visit(node, {
    Scalar(_, scalar) {
      const reread = parseDocument(String(scalar.value), { version: "1.1" }).contents;
      if (!isScalar(reread) || reread.value !== scalar.value) scalar.type = Scalar.QUOTE_DOUBLE;
    },
  });
  return node;
}
