import { type Change, describeResource, type Field, pathName, type StackPlan } from "../plan";
import { absence, type Finding, HIDDEN } from "./difference";

/**
 * What a plan of the applied config says about one stack. A refresh alone also finds what is not ours, such as a
 * group's desired size, so drift is what the plan would put back.
 *
 * Unless the stacks are `settled`, known to be what was last applied in full, a plan has changes of its own. Then
 * a field counts only if the refresh found it changed too.
 */
export function plannedDrift({ changes, drift }: StackPlan, settled: boolean): (Finding & { type: string })[] {
  const refreshed = new Map(drift.map((change) => [change.address, change]));
  return changes.flatMap((change) => {
    const findings = findingsOf(change, refreshed.get(change.address), settled);
    return findings.map((finding) => ({ ...finding, type: change.type }));
  });
}

function findingsOf(change: Change, refresh: Change | undefined, settled: boolean): Finding[] {
  if (refresh?.action === "delete") return change.action === "create" ? [absence(describeResource(refresh))] : [];
  const resource = describeResource(change);
  if (change.action === "create") return settled ? [absence(resource)] : [];

  const changed = new Set(refresh?.fields.map(({ path }) => path[0]));
  // An unknown value follows from another change, or from a replacement.
  const fields = change.fields.filter(({ path, unknown }) => !unknown && (settled || changed.has(path[0])));
  const telling = change.action === "replace" ? fields.filter(({ path }) => changed.has(path[0])) : fields;
  // `tags_all` repeats `tags`.
  return telling.filter(({ path }) => path[0] !== "tags_all").map((field) => asFinding(resource, field));
}

function asFinding(resource: string, { path, before, after, sensitive }: Field): Finding {
  return { resource, field: pathName(path), expected: sensitive ? HIDDEN : after, actual: sensitive ? HIDDEN : before };
}
