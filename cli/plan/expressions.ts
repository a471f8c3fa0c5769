const IN_TEXT = /\$\$\{|%%\{|[$%]\{/g;
const IN_QUOTES = /\$\$\{|%%\{|[$%]\{|\\.|"/gs;
const IN_CODE = /[{}"]/g;

/** Applies `rewrite` to the code in a Terraform template, and never to its text, which may be the user's. */
export function rewriteCode(template: string, rewrite: (code: string) => string): string {
  const within = [IN_TEXT];
  let [result, at] = ["", 0];
  for (;;) {
    const pattern = within.at(-1) ?? IN_TEXT;
    pattern.lastIndex = at;
    const match = pattern.exec(template);
    const passed = template.slice(at, match?.index);
    result += pattern === IN_CODE ? rewrite(passed) : passed;
    if (!match) return result;

    const [mark] = match;
    result += mark;
    at = match.index + mark.length;
    if (mark === '"' && pattern === IN_CODE) within.push(IN_QUOTES);
    else if (mark === '"' || mark === "}") within.pop();
    else if (/^[$%]?\{$/.test(mark)) within.push(IN_CODE);
  }
}

/** A copy of a part of a configuration, with `rewriteCode` applied to each of its strings. */
export function rewriteAll<T>(value: T, rewrite: (code: string) => string): T {
  if (typeof value === "string") return (value.includes("{") ? rewriteCode(value, rewrite) : value) as T;
  if (Array.isArray(value)) return value.map((item) => rewriteAll(item, rewrite)) as T;
  if (typeof value !== "object" || value === null) return value;
  const entries = Object.entries(value).map((entry) => entry.map((each) => rewriteAll(each, rewrite)));
  return Object.fromEntries(entries);
}
