import type { KubernetesObject } from "../../kubernetes";
import { child, type Difference, isObject } from "../difference";
import { type ManagedFields, Ownership } from "./ownership";

/** A field's name, a position in a list, or the key of a list's item. */
type Step = string | number | Record<string, unknown>;

/** A place where a live object has left its manifest. */
export interface Edit extends Difference {
  readonly path: readonly Step[];
}

/**
 * What was changed in, removed from, or added by hand to a live object. Defaults, fields that controllers
 * own, and labels and annotations that the manifest does not name are not edits.
 */
export function findEdits(manifest: KubernetesObject, live: KubernetesObject): Edit[] {
  const { apiVersion: _version, kind: _kind, status: _status, metadata, ...body } = manifest;
  const { status: _liveStatus, apiVersion: _liveVersion, kind: _liveKind, ...liveBody } = live;
  const expected = { ...body, metadata: { labels: metadata.labels, annotations: metadata.annotations } };
  const owners = Ownership.of((live.metadata as { managedFields?: ManagedFields[] }).managedFields);
  return compare(expected, liveBody, owners, []);
}

/** The live object with these edits undone, and nothing else touched. */
export function undo(edits: readonly Edit[], live: KubernetesObject): KubernetesObject {
  const repaired = structuredClone(live);
  for (const { path, expected } of edits) {
    const parent = valueAt(repaired, path.slice(0, -1));
    const last = path.at(-1) as Step;
    if (Array.isArray(parent) && isObject(last)) {
      if (expected === undefined) parent.splice(parent.indexOf(valueAt(parent, [last])), 1);
      else parent.push(expected);
    } else {
      Object.assign(parent as object, { [last as string]: expected });
    }
  }
  return repaired;
}

export function valueAt(root: unknown, path: readonly Step[]): unknown {
  return path.reduce<unknown>((value, step) => {
    if (!isObject(step)) return (value as Record<string, unknown> | undefined)?.[step];
    return (value as unknown[] | undefined)?.find((item) => hasKey(item, step));
  }, root);
}

function compare(expected: unknown, actual: unknown, owners: Ownership, path: Step[]): Edit[] {
  if (owners.byController) return [];
  const edit = (): Edit[] => [{ path, field: describe(path), expected: expected ?? undefined, actual }];

  if (expected === undefined || expected === null) {
    if (actual === undefined || actual === null || path.includes("metadata")) return [];
    return owners.byHand ? edit() : [];
  }
  // The API server leaves out most empty values.
  if (actual === undefined || actual === null) return isEmpty(expected) ? [] : edit();

  if (isObject(expected) && isObject(actual)) {
    const keys = new Set([...Object.keys(expected), ...Object.keys(actual)]);
    return [...keys].flatMap((key) => compare(expected[key], actual[key], owners.field(key), [...path, key]));
  }
  if (Array.isArray(expected) && Array.isArray(actual)) {
    if (owners.itemKeys.length > 0) return compareByKey(expected, actual, owners, path);
    if (expected.length !== actual.length) return edit();
    const inside = expected.flatMap((item, index) => compare(item, actual[index], owners, [...path, index]));
    return inside.length > 0 && !expected.every(isObject) ? edit() : inside;
  }
  // An empty string asks for the default, or for a controller to fill it in.
  if (expected === "" && !owners.byHand) return [];
  return expected === actual || sameQuantity(expected, actual, path) ? [] : edit();
}

function compareByKey(expected: unknown[], actual: unknown[], owners: Ownership, path: Step[]): Edit[] {
  const keyOf = (item: unknown): Record<string, unknown> =>
    Object.fromEntries(
      owners.itemKeys.map((name) => [name, valueAt(item, [name]) ?? (name === "protocol" ? "TCP" : undefined)]),
    );
  // Of two items with one key, such as a repeated environment variable, the last counts.
  const byKey = (items: unknown[]): Map<string, unknown> =>
    new Map(items.map((item) => [JSON.stringify(keyOf(item)), item]));
  const [wanted, found] = [byKey(expected), byKey(actual)];
  return [...new Map([...wanted, ...found])].flatMap(([id, item]) =>
    compare(wanted.get(id), found.get(id), owners.item(keyOf(item)), [...path, keyOf(item)]),
  );
}

const hasKey = (item: unknown, key: Record<string, unknown>): boolean =>
  isObject(item) && Object.entries(key).every(([name, value]) => item[name] === value);

function isEmpty(value: unknown): boolean {
  if (Array.isArray(value)) return value.length === 0;
  return isObject(value) ? Object.values(value).every(isEmpty) : !value;
}

function describe(path: readonly Step[]): string {
  return path.reduce<string>((field, step) => {
    if (typeof step === "string") return child(field, step);
    return `${field}[${isObject(step) ? Object.values(step).join("/") : step}]`;
  }, "");
}

const HOLDS_QUANTITIES =
  /^(limits|requests|hard|sizeLimit|divisor|capacity|overhead|max|min|default(Request)?|target)$/;
const POWERS: Record<string, number> = { n: -3, u: -2, m: -1, "": 0, k: 1, K: 1, M: 2, G: 3, T: 4, P: 5, E: 6 };

/** The API server rewrites `0.5` as `500m`, and `1024Mi` as `1Gi`. */
function sameQuantity(expected: unknown, actual: unknown, path: readonly Step[]): boolean {
  if (!path.slice(-2).some((step) => HOLDS_QUANTITIES.test(String(step)))) return false;
  const [left = Number.NaN, right = Number.NaN] = [expected, actual].map((value) => {
    const [, digits, unit = "", binary] = /^([\d.]+(?:[eE][+-]?\d+)?)([numkKMGTPE]?)(i?)$/.exec(String(value)) ?? [];
    return Number(digits) * (binary ? 1024 : 1000) ** (POWERS[unit] ?? 0);
  });
  return Math.abs(left - right) <= left * 1e-12;
}
