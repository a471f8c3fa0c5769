import type { z } from "zod";
import { check, type Problem } from "../modules/shared/problems";
import { accountChecks } from "./account";
import { computeChecks } from "./compute";
import { ConfigError } from "./errors";
import { networkChecks } from "./network";
import { childSchema, definition, mapAlternative } from "./schema-walk";
import { type Config, type Spec, specSchema } from "./spec";
import { inlineFiles } from "./workload-files";
import { workloadChecks } from "./workloads";

const CHECKS = [...networkChecks, ...accountChecks, ...computeChecks, ...workloadChecks];

/** Thrown at a check that reads a value which has already been reported. */
const BROKEN = Symbol("broken");

/** Checks a config that a program made. Throws a `ConfigError` with every problem. */
export function validateConfig(config: Config): Spec {
  const { spec, problems } = examine(config);
  if (problems.length > 0) throw new ConfigError("config", problems);
  return spec;
}

/** All the problems of a config. The spec is whole only if there are none. It names files from `folder`. */
export function examine(config: unknown, folder = "."): { spec: Spec; problems: Problem[] } {
  const { config: input, problems } = inlineFiles(config, folder);
  const checked = check(specSchema, input);
  const spec = checked.problems ? (salvage(specSchema, input) as Spec) : checked.value;
  for (const problem of checked.problems ?? []) problems.push(problem);
  for (const find of (spec as unknown) === BROKEN ? [] : CHECKS) {
    try {
      for (const problem of find(spec)) problems.push(problem);
    } catch (error) {
      if (error !== BROKEN) throw error;
    }
  }
  return { spec, problems };
}

/** The sound parts of a value, so that one mistake does not hide those that the checks across modules find. */
function salvage(schema: z.core.$ZodType, input: unknown): unknown {
  const whole = (schema as z.ZodType).safeParse(input);
  if (whole.success) return whole.data;
  if (typeof input !== "object" || input === null || Array.isArray(input)) return BROKEN;
  const map = mapAlternative(schema, Object.keys(input));
  if (!map) return BROKEN;

  const def = definition(map);
  const parts: Record<string, unknown> = {};
  for (const key of new Set([...(def.type === "object" ? Object.keys(def.shape) : []), ...Object.keys(input)])) {
    const child = childSchema(map, key);
    const badKey = def.type === "record" && !(def.keyType as z.ZodType).safeParse(key).success;
    if (!child || badKey) continue;
    const part = salvage(child, (input as Record<string, unknown>)[key]);
    if (part === BROKEN) Object.defineProperty(parts, key, { enumerable: true, get: readBroken });
    else if (part !== undefined) parts[key] = part;
  }
  return parts;
}

function readBroken(): never {
  throw BROKEN;
}
