import { isStoredConfig } from "../../stacks/stored-format";
import { count } from "../ui";
import { type Field, pathName } from "./fields";
import type { ChangeReport, Report, StackReport } from "./report";
import { describeValues } from "./words";

export interface RenderOptions {
  /** Every resource with its address, and every attribute. */
  readonly detail?: boolean;
}

interface Section {
  readonly title: string;
  readonly lines: readonly string[];
  /** It needs the reader's attention. */
  readonly alert?: boolean;
}

const SIGNS = { create: "+", update: "~", replace: "-/+", delete: "-", forget: "/", none: "=" } as const;
/** More of one kind than this, with the same change, are counted and not named. */
const MOST_NAMED = 3;
const MOST_FIELDS = 4;
const LONGEST_VALUE = 60;

export function renderText(report: Report, options: RenderOptions = {}): string {
  const sections = sectionsOf(report, options).map(({ title, lines }) =>
    [title, ...lines.map((line) => `  ${line}`)].join("\n"),
  );
  return [`Plan for ${report.cluster} in ${report.region}`, ...sections, summaryOf(report)].join("\n\n");
}

/** GitHub takes a comment of at most 65,536 characters. */
const LONGEST_MARKDOWN = 60_000;

/** All that a user wrote goes inside code, where it can neither mention anyone nor add markup. */
export function renderMarkdown(report: Report, options: RenderOptions = {}): string {
  const sections = sectionsOf(report, options);
  const room = LONGEST_MARKDOWN / Math.max(sections.filter(({ lines }) => lines.length > 0).length, 1);
  const render = ({ title, lines, alert }: Section): string => {
    const heading = `**${alert ? ":warning: " : ""}${title.replaceAll("_", "\\_")}**`;
    if (lines.length === 0) return heading;
    let length = 0;
    const shown = lines.filter((line) => {
      length += line.length + 1;
      return length < room;
    });
    const rest = lines.length - shown.length;
    const body = [...shown, ...(rest > 0 ? [`... and ${count(rest, "more line")}`] : [])].join("\n");
    const fence = "`".repeat((body.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length + 1), 3));
    return `${heading}\n\n${fence}diff\n${body}\n${fence}`;
  };
  const title = `### Plan for \`${report.cluster}\` in ${report.region}`;
  return [title, summaryOf(report), ...sections.map(render)].join("\n\n");
}

function sectionsOf(report: Report, options: RenderOptions): Section[] {
  const { removed, outOfDate, rolled } = report.nodeGroups;
  const setApart = (action: string): string[] =>
    report.stacks.flatMap(({ name, changes }) =>
      changes.filter((change) => change.action === action).flatMap((change) => linesOf(change, options, `${name}: `)),
    );
  const alerts: Section[] = [
    { title: "To be replaced", lines: setApart("replace") },
    { title: "To be deleted", lines: setApart("delete") },
    {
      title: "Nodes",
      lines: [
        ...removed.map((group) => `node group ${group}: its nodes are drained, and the group is deleted`),
        ...rolled.map((group) => `node group ${group}: AWS replaces running nodes as soon as this is applied`),
        ...outOfDate.map((group) => `node group ${group}: its nodes become out of date, until "ekstack roll ${group}"`),
      ],
    },
    { title: "Edited by hand, to be put back", lines: report.repairs ?? [] },
    { title: "Not planned: what is inside the cluster", lines: report.unreachable ? [report.unreachable] : [] },
    { title: "Refused", lines: report.refusals },
  ];
  return [
    ...(report.config.length > 0 ? [{ title: "All stacks", lines: report.config }] : []),
    ...report.stacks.map((stack) => stackSection(stack, options)),
    ...alerts.filter(({ lines }) => lines.length > 0).map((section) => ({ ...section, alert: true })),
  ];
}

function stackSection({ name, config, changes, outputs, hasChanges }: StackReport, options: RenderOptions): Section {
  if (!hasChanges) return { title: `${name}: no changes`, lines: [] };
  const counts = (["create", "update", "replace", "delete"] as const).map(
    (action) => [action, changes.filter((change) => change.action === action).length] as const,
  );
  const imports = changes.filter(({ importing }) => importing !== undefined).length;
  const kept = changes.filter(({ action }) => action !== "replace" && action !== "delete");
  const isNew = changes.length > 0 && changes.every(({ action }) => action === "create");
  return {
    title: `${name}: ${tally([...counts, ["import", imports]]) || "only its state changes"}`,
    lines: [
      ...config,
      ...(options.detail ? kept.flatMap((change) => linesOf(change, options)) : briefLines(kept)),
      ...(outputs.length > 0 && (options.detail || !isNew) ? [`~ outputs: ${outputs.join(", ")}`] : []),
    ],
  };
}

/** Resources of one kind that change in one way share a line. */
function briefLines(changes: readonly ChangeReport[]): string[] {
  const alike = new Map<string, ChangeReport[]>();
  for (const change of changes) {
    const key = isStoredConfig(change.address) ? "" : [change.action, change.kind, remark(change)].join("\n");
    const others = alike.get(key);
    if (others) others.push(change);
    else alike.set(key, [change]);
  }
  return [...alike].flatMap(([key, [first, ...others]]) => {
    if (!first) return [];
    if (key === "") return [`${SIGNS[first.action]} the stored config`];
    if (others.length < MOST_NAMED || first.kind === "Helm release" || first.kind === "EKS add-on") {
      return [first, ...others].flatMap((change) => linesOf(change, {}));
    }
    const plural = first.kind.replace(/(?<=[^e])y$/, "ie").replace(/s$/, "se");
    return [`${SIGNS[first.action]} ${others.length + 1} ${plural}s${remark(first)}`];
  });
}

function linesOf(change: ChangeReport, { detail }: RenderOptions, prefix = ""): string[] {
  const line = `${SIGNS[change.action]} ${prefix}${change.description}`;
  if (!detail) return [line + remark(change)];
  const forces = ({ forcesReplacement }: Field): string => (forcesReplacement ? " (forces replacement)" : "");
  const fields = change.fields.filter(({ unknown }) => !unknown || change.action !== "create");
  const values = (field: Field): string =>
    describeValues(field).replace(/^\(none\) -> /, change.action === "create" ? "" : "$&");
  return [
    `${line}${remark({ ...change, fields: [] })} [${change.address}]`,
    ...fields.map((field) => `    ${pathName(field.path)}: ${values(field)}${forces(field)}`),
  ];
}

/** What a reader most needs to know of a change, to follow its name. */
function remark({ action, fields, importing, movedFrom }: ChangeReport): string {
  // What the provider merely works out again says little, unless it is all that there is.
  const known = fields.filter(({ unknown }) => !unknown);
  const telling =
    action === "replace" ? fields.filter((field) => field.forcesReplacement) : known.length ? known : fields;
  const shown = action === "create" ? [] : telling;
  const values = (field: Field): string => {
    const text = describeValues(field);
    return text.length > 2 * LONGEST_VALUE ? "changes" : text;
  };
  const parts = [
    ...(importing === undefined ? [] : ["already there, to be taken over"]),
    ...(movedFrom ? [`moved from ${movedFrom}`] : []),
    ...(action === "forget" ? ["stays, and is no longer managed"] : []),
    ...shown.slice(0, MOST_FIELDS).map((field) => `${pathName(field.path)} ${values(field)}`),
    ...(shown.length > MOST_FIELDS ? [`and ${shown.length - MOST_FIELDS} more`] : []),
  ];
  return parts.length > 0 ? `: ${parts.join(", ")}` : "";
}

function tally(counts: readonly (readonly [string, number])[]): string {
  return counts
    .filter(([, amount]) => amount > 0)
    .map(([action, amount]) => `${amount} to ${action}`)
    .join(", ");
}

function summaryOf({ summary, hasChanges, unreachable, repairs = [] }: Report): string {
  if (!hasChanges && repairs.length > 0) return `In all: ${repairs.length} to put back.`;
  if (!hasChanges) return unreachable ? "Nothing changes outside the cluster." : "No changes.";
  return `In all: ${tally(Object.entries(summary)) || "only outputs change"}.`;
}
