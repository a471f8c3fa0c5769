export { Deadline } from "./deadline";
export type { DrainOptions } from "./evict";
export { waitForNodes } from "./readiness";
export { type Removals, retireNodes } from "./retire";
