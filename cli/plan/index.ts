import type { Plan } from "./changes";
import { type RenderOptions, renderText } from "./render";
import { reportOf } from "./report";

export { type Change, changesOf, destroys, hasChanges, type Plan, readChanges, type StackPlan } from "./changes";
export { type Field, pathName } from "./fields";
export { type PlanOptions, planStacks } from "./plan";
export { type Report, reportOf } from "./report";
export { planWithStrays } from "./strays";
export { type Documents, synthesizeStacks } from "./synth";
export { describeResource } from "./words";

export function renderPlan(plan: Plan, options?: RenderOptions): string {
  return renderText(reportOf(plan), options);
}
