import { inspectReleases, type ReleaseDrift, releasesIn } from "../drift/releases";
import type { Connection } from "../kubernetes";
import { changesOf, type Plan } from "../plan";
import type { States } from "../state";

/** Terraform compares a release with Helm's record of it, and so misses an edit to one of its objects. */
export class HandEdits {
  private ofAll?: Promise<ReleaseDrift>;

  /** Starts on every release before the plan is known, since most plans keep them all. */
  start({ kubernetes }: Connection, states: States): void {
    this.ofAll = inspectReleases(kubernetes, releasesIn(states["k8s-addons"]));
    this.ofAll.catch(() => {});
  }

  /** In the releases that the plan neither removes nor installs again. */
  async find(plan: Plan): Promise<ReleaseDrift | undefined> {
    const { connection } = plan.live;
    if (!connection || !this.ofAll) return undefined;
    const going = changesOf(plan, "helm_release")
      .filter(({ action }) => action !== "update" && action !== "none")
      .map(({ before, after }) => before ?? after);
    if (going.length === 0) return this.ofAll;
    const staying = releasesIn(plan.states["k8s-addons"]).filter(
      ({ name, namespace }) => !going.some((release) => release?.name === name && release.namespace === namespace),
    );
    return inspectReleases(connection.kubernetes, staying);
  }
}

export function describeRepair({ resource, field }: ReleaseDrift["findings"][number]): string {
  return field ? `~ ${resource}: ${field}` : `+ ${resource}`;
}
