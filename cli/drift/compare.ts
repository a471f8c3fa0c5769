import { isDeepStrictEqual } from "node:util";
import type { Config, Spec } from "../../config/spec";
import { examine } from "../../config/validate";
import { STACK_NAMES } from "../../stacks/layout";
import { STORED_ID, type StoredSummary } from "../../stacks/stored-format";
import { VERSION } from "../../stacks/version";
import { refuseOtherAccount } from "../aws";
import { UserError } from "../errors";
import type { Connection } from "../kubernetes";
import { type Plan, planStacks } from "../plan";
import { lookAtCluster } from "../plan/live";
import { describeAttempt, isInCluster, lastAttempt, type Resource, resourcesOf, StateStore } from "../state";
import { describeHolder, isDead, readHolder } from "../state/lease";
import { type Stored, storedInCluster, storedInState } from "../stored/read";
import type { Terraform } from "../terraform";
import { addedAccess } from "./added/access";
import { addedPolicies } from "./added/policies";
import { addedRules } from "./added/rules";
import { configDifferences } from "./config";
import { absence, type Finding } from "./difference";
import { plannedDrift } from "./planned";
import { inspectReleases, releasesIn } from "./releases";
import type { Comparison, DriftReport } from "./report";
import { findUnmanaged } from "./unmanaged";

/** Makes the three comparisons at once. One that fails says so, and leaves the others standing. */
export async function compareAll(terraform: Terraform, spec: Spec, signal: AbortSignal): Promise<DriftReport> {
  const store = StateStore.for(spec);
  const [states, attempt, holder] = await Promise.all([store.readStates(), lastAttempt(store), readHolder(store)]);
  const resources = STACK_NAMES.flatMap((name) => resourcesOf(states[name]));
  if (resources.length === 0) {
    throw new UserError(
      `There is no state in ${store.files.where("")}, so nothing to compare. Run "ekstack apply", or run this where the state is.`,
    );
  }
  if (attempt?.outcome === "running") throw new UserError(`${describeAttempt(attempt)} Try again when it is done.`);
  const unfinished = attempt?.outcome === "succeeded" ? undefined : attempt;

  const copy = storedInState(states["k8s-addons"]);
  const planning = planStacks(terraform, appliedSpec(spec, copy), { guards: false, signal });
  planning.catch(() => {});
  // Terraform is started before the SDK is loaded, so that the two overlap.
  await new Promise(setImmediate);
  const { connection, caller } = await lookAtCluster(spec);
  refuseOtherAccount(resources, caller);

  const ofCluster = async <T>(ask: (connection: Connection) => Promise<T[]>): Promise<T[]> =>
    connection ? ask(connection) : [];
  const ofPlan = async (wanted: (type: string) => boolean): Promise<Finding[]> => {
    const plan = await planning;
    const settled = !unfinished && sameStacks(plan, copy);
    return plan.stacks.flatMap((stack) => plannedDrift(stack, settled)).filter(({ type }) => wanted(type));
  };
  const unmanaged = ofCluster(({ aws, name }) => findUnmanaged(aws, name, resources));

  const [config, aws, kubernetes] = await Promise.all([
    gather(
      compareConfig(spec, copy, connection),
      Promise.resolve(
        unfinished
          ? [
              {
                resource: `the last ${unfinished.command}`,
                field: "outcome",
                expected: "succeeded",
                actual: unfinished.outcome,
              },
            ]
          : [],
      ),
    ),
    gather(
      ofPlan((type) => type.startsWith("aws_")),
      planning.then((plan) => addedPolicies(refreshed(plan))),
      ofCluster((each) => addedRules(each, resources, spec.adopted)),
      ofCluster((each) => addedAccess(each, resources)),
      unmanaged.then(() => []),
    ),
    gather(
      ofCluster(async (each) => (await inspectReleases(each.kubernetes, releasesIn(states["k8s-addons"]))).findings),
      // Helm's provider sees less of a release than the inspection above.
      ofCluster(() => ofPlan((type) => isInCluster({ type }) && type !== "helm_release")),
      planning.then(({ unreachable }) => {
        const why = connection ? unreachable : `There is no cluster "${spec.name}" in ${spec.region}.`;
        return why ? Promise.reject(new UserError(why)) : [];
      }),
    ),
  ]);

  const plan = await planning.catch(() => undefined);
  const notes = [
    ...(unfinished ? [describeAttempt(unfinished)] : []),
    ...(holder && !isDead(holder) ? [`What differs may be the work of ${describeHolder(holder)}.`] : []),
    ...(plan && copy && !sameStacks(plan, copy) ? [otherStacks(copy)] : []),
  ];
  return { config, aws, kubernetes, unmanaged: await unmanaged.catch(() => []), notes };
}

/** The config that was applied, so that edits to the file show in the first comparison alone. */
function appliedSpec(file: Spec, stored?: Stored): Spec {
  if (!stored) return file;
  // Only the file knows where the state is now, and as whom to read it.
  const { spec, problems } = examine({ ...stored.config, aws: file.aws, state: file.state } as Config);
  return problems.length === 0 ? spec : file;
}

async function compareConfig(file: Spec, copy?: Stored, connection?: Connection): Promise<Finding[]> {
  // If the API is out of reach, the third comparison says so.
  const live = connection && (await storedInCluster(connection.kubernetes).catch(() => undefined));
  const stored = live ?? copy;
  if (!stored) return [absence("the stored config")];
  return configDifferences(file, stored.config).map((difference) => ({ resource: "config", ...difference }));
}

/** Whether the plan is of the very stacks that were last applied. */
function sameStacks({ documents }: Plan, stored?: Stored): boolean {
  const summary = documents["k8s-addons"].resource?.kubernetes_config_map_v1?.[STORED_ID]?.data as StoredSummary;
  return isDeepStrictEqual(JSON.parse(summary["checksums.json"]), stored?.checksums);
}

function otherStacks({ ekstackVersion }: Stored): string {
  const by = ekstackVersion === VERSION ? "another program" : `ekstack ${ekstackVersion}`;
  return `The stacks were applied by ${by}, and ekstack ${VERSION} would make them differently. "ekstack plan" shows how.`;
}

const refreshed = ({ stacks }: Plan): Resource[] => stacks.flatMap(({ resources }) => resources);

async function gather(...parts: Promise<Finding[]>[]): Promise<Comparison> {
  const results = await Promise.allSettled(parts);
  const errors = results.flatMap((result) => (result.status === "rejected" ? [String(result.reason.message)] : []));
  return {
    findings: results.flatMap((result) => (result.status === "fulfilled" ? result.value : [])),
    errors: [...new Set(errors)],
  };
}
