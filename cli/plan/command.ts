import { defaultConfigFile, loadConfig } from "../../config/load";
import type { Spec } from "../../config/spec";
import { refuseStrandedState } from "../../stacks/state-safety";
import { describeAttempt, lastAttempt, StateStore } from "../state";
import { abortAfter, withTerraform } from "../terraform";
import { print, printJson, step, warn } from "../ui";
import { renderMarkdown, renderText } from "./render";
import { reportOf } from "./report";
import { planWithStrays } from "./strays";

export interface PlanCommand {
  readonly file?: string;
  readonly json?: boolean;
  readonly markdown?: boolean;
  readonly detail?: boolean;
  readonly detailedExitcode?: boolean;
  readonly timeout: number;
}

export function loadSpec(file: string = defaultConfigFile()): Spec {
  const spec = loadConfig(file);
  refuseStrandedState(spec, file);
  return spec;
}

/** Prints the plan, and returns the exit code. */
export async function plan(options: PlanCommand): Promise<number> {
  const spec = loadSpec(options.file);
  const signal = abortAfter(options.timeout, "the plan was not done.");
  const report = await withTerraform(async (terraform) => {
    const attempt = await lastAttempt(StateStore.for(spec));
    if (attempt && attempt.outcome !== "succeeded") warn(describeAttempt(attempt));
    const afterFailure = attempt?.outcome === "failed" || attempt?.outcome === "interrupted";
    const planned = await step("Plan", () => planWithStrays(terraform, spec, { signal, afterFailure }));
    return { ...reportOf(planned), lastAttempt: attempt };
  });

  if (options.json) printJson(report);
  else print((options.markdown ? renderMarkdown : renderText)(report, options));
  if (report.refusals.length > 0 || report.unreachable) return 1;
  return options.detailedExitcode && report.hasChanges ? 2 : 0;
}
