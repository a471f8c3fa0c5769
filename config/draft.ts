import type { Field } from "./eksctl/field";
import type { Comment } from "./print";

/** A value of a config being written, with what its reader should know and, from eksctl, the field that gave it. */
export class Marked<T> {
  constructor(
    readonly value: T,
    readonly from?: Field,
    readonly note?: string,
  ) {}
}

/** A part of a config in which any value may be marked or missing. */
export type Draft<T> = Parts<T> | Marked<Parts<T>> | undefined;
export type Parts<T> = T extends object ? { readonly [K in keyof T]?: Draft<T[K]> } : T;

/** A value that was our choice or eksctl's default, and why. */
export function noted<const T>(value: T, note: string | undefined): Marked<T> {
  return new Marked(value, undefined, note);
}

/** Undefined for a list or map with nothing in it, so that it is not printed. */
export function some<T extends object>(all: T): T | undefined {
  return Object.values(all).some((each) => each !== undefined) ? all : undefined;
}

export interface Settled {
  readonly value: unknown;
  readonly comments: readonly Comment[];
  /** The field to blame for the value at a path: its own, else the last within it, else the nearest around it. */
  originOf(path: readonly PropertyKey[]): Field | undefined;
}

/** Takes the marks off a draft. */
export function settle(draft: unknown): Settled {
  const comments: Comment[] = [];
  const origins = new Map<string, Field>();
  const within = new Map<string, Field>();
  const around = (path: readonly PropertyKey[]): string[] =>
    path.map((_, length) => JSON.stringify(path.slice(0, length))).reverse();

  const plain = (part: unknown, path: readonly PropertyKey[]): unknown => {
    if (part instanceof Marked) {
      if (part.note) comments.push({ path, text: part.note });
      const value = plain(part.value, path);
      if (part.from?.canBeRefused) {
        origins.set(JSON.stringify(path), part.from);
        for (const outer of around(path)) within.set(outer, part.from);
      }
      return value;
    }
    if (typeof part !== "object" || part === null) return part;
    if (Array.isArray(part)) return part.filter(isThere).map((item, index) => plain(item, [...path, index]));
    const entries = Object.entries(part).map(([key, child]) => [key, plain(child, [...path, key])]);
    return Object.fromEntries(entries.filter(([, child]) => isThere(child)));
  };
  const originOf = (path: readonly PropertyKey[]): Field | undefined => {
    const id = JSON.stringify(path);
    return [origins.get(id), within.get(id), ...around(path).map((outer) => origins.get(outer))].find(isThere);
  };

  return { value: plain(draft, []), comments, originOf };
}

function isThere<T>(value: T | undefined): value is T {
  return value !== undefined;
}
