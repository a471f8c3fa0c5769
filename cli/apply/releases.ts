import { isDeepStrictEqual } from "node:util";
import { RELEASE_DESCRIPTION } from "../../modules/k8s-addons/helm/names";
import type { Kubernetes } from "../kubernetes";
import { type Revision, readHistory, setStatus } from "../kubernetes/helm";
import { changesOf, type Plan } from "../plan/changes";

// A run that is killed while Helm works leaves a release that is in no state, or one that Helm takes to be busy.

/** A `helm_release`'s attributes in a plan. */
interface Planned {
  readonly name?: string;
  readonly namespace?: string;
  readonly values?: readonly (string | null)[];
}

/** The id by which to import a release that a plan would create, if it is there already and ekstack installed it. */
export async function findOwnRelease(kubernetes: Kubernetes, planned: Planned): Promise<string | undefined> {
  const { name, namespace } = planned;
  if (!name || !namespace) return undefined;
  const history = await readHistory(kubernetes, namespace, name);
  return isOurs(history, planned) ? `${namespace}/${name}` : undefined;
}

/** Helm writes our description only when an install ends. Before that, only the very same values show whose it is. */
export function isOurs(history: readonly Revision[], { values: [values] = [] }: Planned): boolean {
  if (history.some(({ info }) => info.description === RELEASE_DESCRIPTION)) return true;
  const [only, second] = history;
  if (!only || second || !values || only.info.status !== "pending-install") return false;
  return isDeepStrictEqual(only.config ?? {}, JSON.parse(values));
}

/** Marks as failed what was cut off, in the releases that the plan changes, since Helm upgrades none that is busy. */
export async function recoverReleases(plan: Plan): Promise<void> {
  const kubernetes = plan.live.connection?.kubernetes;
  if (!kubernetes) return;
  const recoveries = changesOf(plan, "helm_release").map(async ({ before }) => {
    if (!before || !/^(pending-|uninstalling)/.test(String(before.status))) return;
    const [newest] = await readHistory(kubernetes, String(before.namespace), String(before.name));
    if (newest?.info.status === before.status) await setStatus(kubernetes, newest as Revision, "failed");
  });
  await Promise.all(recoveries);
}
