import { listed, type Thing } from "../destroy/leftover";
import { count } from "../ui";
import type { Finding } from "./difference";

/** One of the three comparisons. */
export interface Comparison {
  readonly findings: readonly Finding[];
  /** Why a part of it could not be made. */
  readonly errors: readonly string[];
}

export interface DriftReport {
  readonly config: Comparison;
  readonly aws: Comparison;
  readonly kubernetes: Comparison;
  readonly unmanaged: readonly Thing[];
  readonly notes: readonly string[];
}

const TITLES = {
  config: "The file against the stored config",
  aws: "The state against AWS",
  kubernetes: "Releases and manifests against the live objects",
} as const;
const PARTS = Object.keys(TITLES) as (keyof typeof TITLES)[];

export const EXIT_CODES = { clean: 0, unknown: 1, drifted: 2 } as const;
type Status = keyof typeof EXIT_CODES;

/** Drift that was found is certain, whatever else could not be seen. */
function statusOf(...comparisons: readonly Comparison[]): Status {
  if (comparisons.some(({ findings }) => findings.length > 0)) return "drifted";
  return comparisons.some(({ errors }) => errors.length > 0) ? "unknown" : "clean";
}

export const overallStatus = (report: DriftReport): Status => statusOf(...PARTS.map((part) => report[part]));

export function reportAsJson(report: DriftReport): object {
  const plain = ({ resource, field, expected = null, actual = null, added }: Finding): object => ({
    resource,
    field,
    expected,
    actual,
    added: added ?? false,
  });
  const parts = PARTS.map((part) => {
    const { findings, errors } = report[part];
    return [part, { status: statusOf(report[part]), findings: findings.map(plain), errors }];
  });
  const { unmanaged, notes } = report;
  return { status: overallStatus(report), ...Object.fromEntries(parts), unmanaged, notes };
}

export function renderReport(report: DriftReport): string {
  const { unmanaged, notes } = report;
  return [
    ...PARTS.map((part) => renderComparison(TITLES[part], report[part])),
    ...(unmanaged.length > 0 ? [`Unmanaged, and not counted as drift\n${listed(unmanaged)}`] : []),
    [...notes, verdict(report)].join("\n"),
  ].join("\n\n");
}

function renderComparison(title: string, comparison: Comparison): string {
  const { findings, errors } = comparison;
  const outcome = { clean: "clean", unknown: "could not tell", drifted: count(findings.length, "difference") };
  const lines = [`${title}: ${outcome[statusOf(comparison)]}`];
  for (const [index, finding] of findings.entries()) {
    if (finding.resource !== findings[index - 1]?.resource) lines.push(`  ${finding.resource}`);
    lines.push(`    ${renderFinding(finding)}`);
  }
  return [...lines, ...errors.map((error) => `  Not compared: ${error.replaceAll("\n", "\n    ")}`)].join("\n");
}

function renderFinding({ field, expected, actual, added }: Finding): string {
  if (added) return `${field}: ${show(actual)} was added`;
  return field ? `${field}: expected ${show(expected)}, actual ${show(actual)}` : "is missing";
}

function show(value: unknown): string {
  if (value === undefined) return "(none)";
  // Quoted if it could pass for a number or a switch, or holds anything that a terminal would act on.
  const bare = typeof value === "string" && /^[ -~]+$/.test(value) && !/^([\d.]+|true|false)$/.test(value);
  return bare ? value : JSON.stringify(value);
}

function verdict(report: DriftReport): string {
  const status = overallStatus(report);
  if (status !== "drifted") return status === "clean" ? "No drift." : "Could not tell whether there is drift.";
  const findings = PARTS.flatMap((part) => report[part].findings);
  return [
    "Drifted.",
    ...(findings.some(({ added }) => !added) ? ['"ekstack apply" makes the cluster match the file.'] : []),
    ...(findings.some(({ added }) => added) ? ["What others added is never removed: remove it yourself."] : []),
  ].join(" ");
}
