import { STRING_TOKEN } from "./token";

const TOKEN_SPLIT = new RegExp(`(${STRING_TOKEN.source})`);

/**
 * Text that Terraform will not read as a template, while cdktf's tokens in it still resolve.
 * Apply it once, last, to the whole value of an attribute or a local: cdktf's `Fn` escapes differently.
 */
export function literal(text: string): string {
  const parts = text.split(TOKEN_SPLIT);
  return parts.map((part, index) => (index % 2 === 1 ? part : escapePart(part, index < parts.length - 1))).join("");
}

function escapePart(text: string, beforeToken: boolean): string {
  const escaped = text.replace(/[$%]\{/g, (opening) => opening[0] + opening);
  if (!beforeToken) return escaped;
  // A dollar sign just before a token would escape it, and after an unclosed "${" cdktf drops the token's braces.
  const unclosed = escaped.lastIndexOf("${") > escaped.lastIndexOf("}");
  if (!unclosed && !escaped.endsWith("$")) return escaped;
  return escaped.replace(/(?<!\$)\$*$/, (dollars) => `\${"${dollars}"}`);
}

/** `literal` for the keys and values of a map, such as tags. */
export function literalMap(map: Readonly<Record<string, string>>): Record<string, string> {
  return Object.fromEntries(Object.entries(map).map(([key, value]) => [literal(key), literal(value)]));
}

/** A value as JSON text, for an attribute that takes a document. A token in it must not resolve to a quote. */
export function literalJson(value: unknown): string {
  return literal(JSON.stringify(value));
}
