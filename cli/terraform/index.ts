export { type Message, TerraformError } from "./diagnostics";
export { type Block, blocksIn, type Document, STACK_FILE, typesIn, withoutEmpty } from "./document";
export type { Mask, RawChange, RawPlan, RawResourceChange } from "./plan-format";
export { PARALLELISM, PLAN_FILE, type Root, type RootOptions, type Terraform, withTerraform } from "./session";
export { abortAfter } from "./timeout";
