import { isDeepStrictEqual } from "node:util";

/** One field that is not as it should be. An absent value is undefined. */
export interface Difference {
  readonly field: string;
  readonly expected: unknown;
  readonly actual: unknown;
}

/** A difference, and what it is in. */
export interface Finding extends Difference {
  readonly resource: string;
  /** Set when someone added it. `apply` leaves such things alone. */
  readonly added?: true;
}

export const HIDDEN = "(hidden)";
const PRESENT = "(present)";

export const absence = (resource: string): Finding => ({ resource, field: "", expected: PRESENT, actual: undefined });

export function addition(resource: string, field: string, actual: unknown): Finding {
  return { resource, field, expected: undefined, actual, added: true };
}

export const isObject = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" && value !== null && !Array.isArray(value);

/** `a.b`, or `a["b.c"]` where a dot would mislead. */
export function child(field: string, key: string): string {
  if (!/^[\w/-]+$/.test(key)) return `${field}[${JSON.stringify(key)}]`;
  return field ? `${field}.${key}` : key;
}

/** The fields in which two JSON values differ. Lists of plain values, or of unequal length, are compared whole. */
export function differences(expected: unknown, actual: unknown, field = ""): Difference[] {
  if (isDeepStrictEqual(expected ?? null, actual ?? null)) return [];
  if (isObject(expected) && isObject(actual)) {
    const keys = new Set([...Object.keys(expected), ...Object.keys(actual)]);
    return [...keys].flatMap((key) => differences(expected[key], actual[key], child(field, key)));
  }
  if (
    Array.isArray(expected) &&
    Array.isArray(actual) &&
    expected.length === actual.length &&
    expected.every(isObject)
  ) {
    return expected.flatMap((item, index) => differences(item, actual[index], `${field}[${index}]`));
  }
  return [{ field, expected: expected ?? undefined, actual: actual ?? undefined }];
}

/** The difference with neither value, but still saying which side has one. */
export function hide<T extends Difference>(difference: T): T {
  const mask = (value: unknown): unknown => (value === undefined ? undefined : HIDDEN);
  return { ...difference, expected: mask(difference.expected), actual: mask(difference.actual) };
}

const SECRET_NAME = /passw|secret|token|credential|(api|access|private).?key/i;

/** Hides the values if anything in the difference is named like a secret. */
export function hideIfNamedSecret<T extends Difference>(difference: T): T {
  const nested = [difference.expected, difference.actual].filter((value) => typeof value === "object");
  return SECRET_NAME.test(difference.field + JSON.stringify(nested)) ? hide(difference) : difference;
}

/** For Helm values, manifests and user data, where any text may be a secret: only numbers and switches are shown. */
export function hideText<T extends Difference>(difference: T): T {
  const harmless = [difference.expected, difference.actual].every((value) =>
    ["number", "boolean", "undefined"].includes(typeof value),
  );
  return harmless ? hideIfNamedSecret(difference) : hide(difference);
}
