import { z } from "zod";
import { specSchema } from "./spec";

/** For editors. It knows the keys and their types; `ekstack validate` knows much more. */
export function jsonSchema(): z.core.JSONSchema.JSONSchema {
  const schema = z.toJSONSchema(specSchema, { io: "input", target: "draft-7", override: takeAsTyped });
  return { title: "ekstack cluster config", ...schema };
}

/** The loader takes an unquoted `1.36` or `true` as text where text is wanted, so an editor should too. */
function takeAsTyped({ jsonSchema: schema }: { jsonSchema: z.core.JSONSchema.BaseSchema }): void {
  if (schema.type === "string" && !schema.enum && !schema.const) {
    Object.assign(schema, { type: ["string", "number", "boolean"] });
  }
}
