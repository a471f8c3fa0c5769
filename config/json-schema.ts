import { z } from "zod";
import { specSchema } from "./spec";

/** For editors. It knows the keys and their types; `ekstack validate` knows much more. */
export function jsonSchema(): z.core.JSONSchema.JSONSchema {
  return { title: "ekstack cluster config", ...z.toJSONSchema(specSchema, { io: "input", target: "draft-7" }) };
}
