export { type ApplyOptions, applyPlan, applyStack } from "./apply";
export { checkPlan } from "./checks";
export { destroyStack } from "./destroy";
