import type { z } from "zod";

// Reading a zod schema's structure, for the code that walks a value alongside it.

type Schema = z.core.$ZodType;
type Definition = z.core.$ZodTypes["_zod"]["def"];

/** The plain types that a schema accepts, without the wrappers for options, defaults and unions. */
export function alternatives(schema: Schema): Schema[] {
  const def = definition(schema);
  if (def.type === "union") return def.options.flatMap(alternatives);
  if (def.type === "pipe") return alternatives(def.in);
  return "innerType" in def ? alternatives(def.innerType) : [schema];
}

export function definition(schema: Schema): Definition {
  return schema._zod.def as Definition;
}

/** The alternative that a map with these keys was meant for: the one that knows most of them. */
export function mapAlternative(schema: Schema, keys: readonly string[]): Schema | undefined {
  const maps = alternatives(schema).filter((each) => ["object", "record"].includes(definition(each).type));
  const known = (each: Schema): number => keys.filter((key) => childSchema(each, key)).length;
  return maps.length > 1 ? maps.reduce((best, each) => (known(each) > known(best) ? each : best)) : maps[0];
}

export function childSchema(map: Schema, key: string): Schema | undefined {
  const def = definition(map);
  if (def.type === "record") return def.valueType;
  if (def.type !== "object") return undefined;
  if (Object.hasOwn(def.shape, key)) return def.shape[key];
  return def.catchall && definition(def.catchall).type !== "never" ? def.catchall : undefined;
}

export function itemSchema(schema: Schema): Schema | undefined {
  return alternatives(schema)
    .map(definition)
    .find((def) => def.type === "array")?.element;
}
