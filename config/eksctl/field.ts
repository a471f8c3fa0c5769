import { isMap } from "../../modules/shared/maps";
import { pathText } from "../../modules/shared/problems";
import { Marked } from "../draft";

/** A setting of eksctl's that the converted config does not have. */
export interface LeftBehind {
  readonly path: readonly PropertyKey[];
  readonly reason: string;
}

/** What one pass over a file has made of its fields, by path. */
export class Ledger {
  readonly opened = new Set<string>();
  readonly taken = new Set<string>();
  readonly left = new Map<string, LeftBehind>();

  /** `refused` are fields whose values our config turned down in an earlier pass. They read as if not there. */
  constructor(readonly refused: Map<string, LeftBehind>) {
    for (const [id, entry] of refused) this.left.set(id, entry);
  }
}

/** One value, as YAML reads it and as it was typed: `1.30` is a number, but `"1.30"` is the version meant. */
export interface Reading {
  readonly value: unknown;
  readonly typed: unknown;
}

// eksctl reads YAML 1.1.
const TRUE = /^(y|yes|true|on)$/i;
const FALSE = /^(n|no|false|off)$/i;

/**
 * A place in an eksctl file. Reading it accounts for it, and `unread` reports all that nothing has read: so a
 * setting that the converter has never heard of cannot be dropped silently.
 */
export class Field {
  readonly id: string;

  constructor(
    private readonly ledger: Ledger,
    private readonly reading: Reading,
    readonly path: readonly PropertyKey[] = [],
  ) {
    this.id = JSON.stringify(path);
  }

  private get value(): unknown {
    return this.ledger.refused.has(this.id) ? undefined : (this.reading.value ?? undefined);
  }

  /** Whether the file sets anything here that may still be used. */
  get isSet(): boolean {
    return !isEmpty(this.value);
  }

  /** Whether the file sets anything here, even what was turned down. */
  get isWritten(): boolean {
    return !isEmpty(this.reading.value);
  }

  /** Whether turning it down would change anything: the file has the key, and it has not been turned down yet. */
  get canBeRefused(): boolean {
    return this.reading !== NOTHING && !this.ledger.refused.has(this.id);
  }

  get isList(): boolean {
    return Array.isArray(this.value);
  }

  /** A key below this one. eksctl takes its keys in any letter case. */
  at(key: string, ...deeper: readonly string[]): Field {
    const keys = this.keys();
    const written = keys.includes(key) ? key : keys.find((each) => each.toLowerCase() === key.toLowerCase());
    const child = written ? this.child(written) : this.absent(key);
    const [next, ...rest] = deeper;
    return next ? child.at(next, ...rest) : child;
  }

  /** A place below this one that the file does not have. */
  absent(key: string): Field {
    return new Field(this.ledger, NOTHING, [...this.path, key]);
  }

  entries(): [string, Field][] {
    return this.keys()
      .map((key): [string, Field] => [key, this.child(key)])
      .filter(([, field]) => !this.ledger.refused.has(field.id));
  }

  items(): Field[] {
    if (!Array.isArray(this.value)) return this.wrongType("a list") ?? [];
    this.ledger.opened.add(this.id);
    return this.value.map((_, index) => this.child(index)).filter((item) => item.isSet);
  }

  text(): string | undefined {
    if (!this.isSet || typeof this.value === "object") return this.wrongType("text");
    return this.take(String(this.reading.typed));
  }

  number(): number | undefined {
    const text = this.text();
    return text !== undefined && /^\d+$/.test(text) ? Number(text) : this.wrongType("a whole number");
  }

  flag(): boolean | undefined {
    const text = this.text() ?? "";
    return TRUE.test(text) || (FALSE.test(text) ? false : this.wrongType("true or false"));
  }

  /** A free-form value, whole. */
  data(): unknown {
    return this.take(this.value);
  }

  /** A map or a list, whole, with every value in it as text. */
  dataAsText(): object | undefined {
    const { typed } = this.reading;
    return this.isSet && typeof typed === "object" && typed ? this.take(typed) : this.wrongType("a map or a list");
  }

  /** Our word for one of eksctl's, which it takes in any letter case. */
  oneOf<const T>(words: Readonly<Record<string, T>>): T | undefined {
    const text = this.text();
    if (text === undefined) return undefined;
    const found = Object.entries(words).find(([word]) => word.toLowerCase() === text.toLowerCase());
    return found ? found[1] : this.leave(`ekstack has no "${text}" here, only ${Object.keys(words).join(", ")}.`);
  }

  /** A value of our config that comes from this field: if our config turns it down, the field is left behind. */
  gives<const T>(value: T | undefined, note?: string): Marked<T> | undefined {
    return value === undefined ? undefined : new Marked(value, this, note);
  }

  asText(): Marked<string> | undefined {
    return this.gives(this.text());
  }

  asNumber(): Marked<number> | undefined {
    return this.gives(this.number());
  }

  asTexts(): Marked<string>[] {
    return this.items().flatMap((item) => item.asText() ?? []);
  }

  /** Labels or tags, without those whose keys `skip` accounts for. */
  asTextMap(skip: (key: string) => boolean = () => false): Record<string, Marked<string>> {
    const texts = this.entries().map(([key, field]) => [key, new Marked(field.text() ?? "", field)] as const);
    return Object.fromEntries(texts.filter(([key]) => !skip(key)));
  }

  /** A switch that ekstack has in one position only. */
  always(position: boolean, otherwise: string): void {
    if (this.flag() === !position) this.leave(otherwise);
  }

  /** Accounts for a field that asks for nothing which ekstack does not do anyway. */
  needless(): void {
    this.take(undefined);
  }

  /** Reports the field, if the file has it. */
  leave(reason: string): undefined {
    return this.isSet ? this.report(reason) : undefined;
  }

  /** Leaves a repeat behind for good, so that it does not step in, pass after pass, for one that is turned down. */
  discard(reason: string): void {
    this.report(reason);
    this.ledger.refused.set(this.id, { path: this.path, reason });
  }

  /** Reports the field, even one that eksctl would have filled in. */
  report(reason: string): undefined {
    if (!this.ledger.left.has(this.id)) this.ledger.left.set(this.id, { path: this.path, reason });
    return undefined;
  }

  /** The highest fields that nothing has read. A switch that is off, as `eksctl --dry-run` prints many, asks for nothing. */
  *unread(): Iterable<Field> {
    const { taken, left, opened } = this.ledger;
    if (taken.has(this.id) || left.has(this.id) || isEmpty(this.value, [false])) return;
    if (!opened.has(this.id)) yield this;
    else for (const child of this.isList ? this.items() : this.entries().map(([, each]) => each)) yield* child.unread();
  }

  toString(): string {
    return pathText(this.path);
  }

  private keys(): string[] {
    if (!isMap(this.value)) return this.wrongType("a map") ?? [];
    this.ledger.opened.add(this.id);
    return Object.keys(this.value);
  }

  private child(key: string | number): Field {
    const pick = (parent: unknown): unknown => (parent as Record<string | number, unknown>)[key];
    return new Field(this.ledger, { value: pick(this.value), typed: pick(this.reading.typed) }, [...this.path, key]);
  }

  private take<T>(value: T): T {
    this.ledger.taken.add(this.id);
    return value;
  }

  private wrongType(wanted: string): undefined {
    return this.leave(`eksctl takes ${wanted} here.`);
  }
}

const NOTHING: Reading = { value: undefined, typed: undefined };

function isEmpty(value: unknown, blanks: readonly unknown[] = []): boolean {
  if (typeof value === "object" && value !== null) return Object.values(value).every((each) => isEmpty(each, blanks));
  return value === undefined || value === null || value === "" || blanks.includes(value);
}
