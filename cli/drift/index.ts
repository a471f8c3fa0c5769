import { loadSpec } from "../plan/command";
import { abandonOn } from "../target";
import { abortAfter, withTerraform } from "../terraform";
import { print, printJson, step } from "../ui";
import { compareAll } from "./compare";
import { EXIT_CODES, overallStatus, renderReport, reportAsJson } from "./report";

export interface DriftOptions {
  readonly file?: string;
  readonly json?: boolean;
  readonly timeout: number;
}

/** Prints the report, and returns the exit code. It takes no lease, and writes nothing. */
export async function drift(options: DriftOptions): Promise<number> {
  const spec = loadSpec(options.file);
  const signal = abortAfter(options.timeout, "the comparisons were not done.");
  const report = await withTerraform((terraform) =>
    step("Compare", () => abandonOn(signal, compareAll(terraform, spec, signal))),
  );
  if (options.json) printJson(reportAsJson(report));
  else print(renderReport(report));
  return EXIT_CODES[overallStatus(report)];
}
