import type { Problem } from "../modules/shared/problems";
import type { Spec } from "./spec";

/**
 * A check that spans modules. It runs even when other parts of the config are broken, and ends quietly at the
 * first broken value that it reads: so keep each one small.
 */
export type Check = (spec: Spec) => Iterable<Problem>;
