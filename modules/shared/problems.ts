import type { z } from "zod";
import { suggest } from "./suggest";

export interface Problem {
  readonly path: readonly PropertyKey[];
  /** What is wrong, in lower case, then the fix as a sentence of its own. */
  readonly message: string;
}

export type Checked<T> = { readonly value: T; readonly problems?: never } | { readonly problems: Problem[] };

export function check<T>(schema: z.ZodType<T>, input: unknown): Checked<T> {
  const result = schema.safeParse(input, { error: explain });
  return result.success ? { value: result.data } : { problems: result.error.issues.flatMap(problemsOf) };
}

/** A module's settings with their defaults filled in. Throws one error that lists every problem. */
export function parseProps<T>(
  where: { readonly node: { readonly path: string } },
  schema: z.ZodType<T>,
  input: unknown,
): T {
  const checked = check(schema, input);
  if (checked.problems) throw propsError(where, checked.problems);
  return checked.value;
}

/** Throws, as `parseProps` does, if a check that needs more than the settings found anything. */
export function refuse(where: { readonly node: { readonly path: string } }, found: Iterable<Problem>): void {
  const problems = [...found];
  if (problems.length > 0) throw propsError(where, problems);
}

function propsError(where: { readonly node: { readonly path: string } }, problems: readonly Problem[]): Error {
  return new Error(problems.map(({ path, message }) => `${where.node.path}: ${pathText(path)}: ${message}`).join("\n"));
}

/** Lets a schema's `superRefine` be written as a generator of problems, as the checks that span modules are. */
export function reporting<T>(find: (value: T) => Iterable<Problem>): (value: T, context: z.RefinementCtx) => void {
  return (value, context) => {
    for (const { path, message } of find(value)) context.addIssue({ code: "custom", path: [...path], message });
  };
}

export function* under(prefix: readonly PropertyKey[], problems: Iterable<Problem>): Iterable<Problem> {
  for (const { path, message } of problems) yield { path: [...prefix, ...path], message };
}

export function pathText(path: readonly PropertyKey[]): string {
  const parts = path.map((key) => (typeof key === "number" ? `[${key}]` : `.${String(key)}`));
  return parts.join("").replace(/^\./, "");
}

/** A value as a message shows it. */
export function shown(value: unknown): string {
  if (Array.isArray(value)) return "a list";
  if (value !== null && typeof value === "object") return "a map";
  const text = JSON.stringify(value) ?? "nothing";
  return text.length > 130 ? `${text.slice(0, 120)}..."` : text;
}

function problemsOf(issue: z.core.$ZodIssue): Problem[] {
  const { path } = issue;
  if (issue.code === "invalid_key") return [...under(path, issue.issues.flatMap(problemsOf))];
  if (issue.code === "unrecognized_keys") {
    const messages = issue.message.split("\n");
    return issue.keys.map((key, index) => ({ path: [...path, key], message: messages[index] ?? issue.message }));
  }
  if (issue.code === "invalid_union") {
    // The branch of the value's own type says more than "none of these".
    const meant = issue.errors.find((branch) => !branch.some((each) => each.path.length === 0 && isOtherType(each)));
    if (meant) return [...under(path, meant.flatMap(problemsOf))];
  }
  return [{ path, message: issue.message }];
}

function isOtherType(issue: z.core.$ZodIssue): boolean {
  return issue.code === "invalid_type" || issue.code === "invalid_value";
}

const TYPE_WORDS: Readonly<Record<string, string>> = {
  string: "text",
  number: "a number",
  int: "a whole number",
  boolean: "true or false",
  array: "a list, such as [a, b]",
  object: "a map of keys to values",
  record: "a map of keys to values",
};

function expectation(issue: z.core.$ZodIssue | z.core.$ZodRawIssue): string[] {
  if (issue.code === "invalid_type") return [TYPE_WORDS[issue.expected] ?? issue.expected];
  if (issue.code === "invalid_union") return issue.errors.flat().flatMap(expectation);
  return issue.code === "invalid_value" ? issue.values.map(shown) : [];
}

/** Our words for zod's findings. A message that a schema gives itself wins. */
function explain(issue: z.core.$ZodRawIssue): string | undefined {
  const value = shown(issue.input);
  switch (issue.code) {
    case "invalid_type":
    case "invalid_union": {
      const wanted = [...new Set(expectation(issue))].join(", or ");
      if (!wanted) return undefined;
      return issue.input === undefined
        ? `this is required. Give ${wanted}.`
        : `${value} does not fit here. Give ${wanted}.`;
    }
    case "invalid_value": {
      const known = issue.values.map(String);
      if (issue.input === undefined) return `this is required. Use one of: ${known.join(", ")}.`;
      return `${value} is not known here. ${suggest(String(issue.input), known)}`;
    }
    case "unrecognized_keys": {
      const known = Object.keys((issue.inst as z.ZodObject).shape);
      return issue.keys.map((key) => `unknown key. ${suggest(key, known)}`).join("\n");
    }
    case "too_small":
      return outOfRange(issue, `at least ${issue.minimum}`, ["small", "short", "few"]);
    case "too_big":
      return outOfRange(issue, `at most ${issue.maximum}`, ["large", "long", "many"]);
    default:
      return undefined;
  }
}

function outOfRange(issue: z.core.$ZodRawIssue, bound: string, [size, length, count]: readonly string[]): string {
  if (Array.isArray(issue.input)) return `too ${count} items (${issue.input.length}). Give ${bound}.`;
  if (typeof issue.input === "string") return `${shown(issue.input)} is too ${length}. Use ${bound} characters.`;
  // cdktf passes a number that only Terraform will know as a huge negative one.
  if (Number(issue.input) < -1e280) return "this must be known at synth. Give a number, not a Terraform token.";
  return `${shown(issue.input)} is too ${size}. Use ${bound}.`;
}
