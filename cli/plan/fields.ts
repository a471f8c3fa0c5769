import { isDeepStrictEqual } from "node:util";
import type { Mask, RawChange } from "../terraform";

export type Path = readonly (string | number)[];

/** One value that differs. It is safe to print: a sensitive one has neither `before` nor `after`. */
export interface Field {
  readonly path: Path;
  readonly before?: unknown;
  readonly after?: unknown;
  readonly sensitive: boolean;
  /** Known only after the apply. */
  readonly unknown: boolean;
  readonly forcesReplacement: boolean;
}

type Values = Omit<RawChange, "actions">;

/** The values that differ. `isSecret` hides more than Terraform marks. */
export function fieldsOf(change: Values, isSecret: (path: Path) => boolean = () => false): Field[] {
  const forces = (path: Path): boolean =>
    (change.replace_paths ?? []).some((other) => other.slice(0, path.length).every((key, at) => key === path[at]));

  const walk = (values: Values, path: Path): Field[] => {
    const { before, after, after_unknown, before_sensitive, after_sensitive } = values;
    const same = isDeepStrictEqual(before, after) || (isNothing(before) && isNothing(after));
    if (same && !isMarked(after_unknown)) return [];

    const whole = before_sensitive === true || after_sensitive === true || after_unknown === true || isSecret(path);
    const keys = whole ? undefined : keysOf(before, after, after_unknown);
    if (keys) {
      return keys.flatMap((key) => {
        const parts = { before, after, after_unknown, before_sensitive, after_sensitive };
        const inner = Object.entries(parts).map(([name, value]) => [name, childOf(value, key)]);
        return walk(Object.fromEntries(inner), [...path, key]);
      });
    }
    const sensitive = isMarked(before_sensitive) || isMarked(after_sensitive) || holdsSecret([before, after], path);
    const unknown = isMarked(after_unknown);
    const shown = sensitive ? {} : { before: before ?? undefined, after: unknown ? undefined : (after ?? undefined) };
    return [{ path, ...shown, sensitive, unknown, forcesReplacement: forces(path) }];
  };

  const holdsSecret = (values: readonly unknown[], path: Path): boolean =>
    isSecret(path) ||
    values.some(
      (value) => isContainer(value) && Object.entries(value).some(([key, item]) => holdsSecret([item], [...path, key])),
    );
  return walk(change, []);
}

/** `vpc_config.public_access_cidrs`, `tags["kubernetes.io/role"]`. A block that occurs once needs no index. */
export function pathName(path: Path): string {
  const part = (key: string | number): string =>
    key === 0 ? "" : typeof key === "string" && /^[\w-]+$/.test(key) ? `.${key}` : `[${JSON.stringify(key)}]`;
  return path.map(part).join("").replace(/^\./, "");
}

export function isMarked(mask: Mask | undefined): boolean {
  return mask === true || (isContainer(mask) && Object.values(mask).some(isMarked));
}

export function childOf(value: unknown, key: string | number): unknown {
  return isContainer(value) && Object.hasOwn(value, key) ? (value as Record<string, unknown>)[key] : undefined;
}

function isContainer(value: unknown): value is object {
  return typeof value === "object" && value !== null;
}

/** Providers give null, "" and an empty collection for one and the same absence. */
function isNothing(value: unknown): boolean {
  return (value ?? "") === "" || (isContainer(value) && Object.keys(value).length === 0);
}

/** Where to look further in. A list of plain values, or one that grows or shrinks, is shown whole. */
function keysOf(before: unknown, after: unknown, unknown: unknown): Path | undefined {
  const sides = [before, after].filter((side) => !isNothing(side));
  if (!sides.every(isContainer)) return undefined;
  const all = [...sides, unknown].filter(isContainer);
  if (!all.some(Array.isArray)) return [...new Set(all.flatMap(Object.keys))];
  const [first = [], second = first] = sides;
  if (!Array.isArray(first) || !Array.isArray(second) || first.length !== second.length) return undefined;
  return first.length > 0 && [...first, ...second].every(isContainer) ? [...first.keys()] : undefined;
}
