import { isDeepStrictEqual } from "node:util";
import { UserError } from "../errors";
import { ifExists, isKubernetesError, type Kubernetes, type KubernetesObject } from "../kubernetes";
import { type Revision, readHistory, recordRollback } from "../kubernetes/helm";
import { resourcesOf, type State } from "../state";
import {
  absence,
  type Difference,
  differences,
  type Finding,
  hide,
  hideIfNamedSecret,
  hideText,
  isObject,
} from "./difference";
import { mergeValues, objectsOf } from "./manifest";
import { type Edit, findEdits, undo, valueAt } from "./objects/compare";
import { type Place, placeFinder } from "./objects/paths";

/** A `helm_release`'s attributes in the state. */
export interface Release {
  readonly name: string;
  readonly namespace: string;
  readonly version?: string;
  readonly values?: readonly string[] | null;
  /** Set when it also has write-only values, which the state does not hold. */
  readonly set_wo_revision?: number | null;
  readonly metadata?: { readonly revision?: number } | null;
}

/** How our releases differ from the cluster, and the way to put them right. */
export interface ReleaseDrift {
  readonly findings: Finding[];
  /** Whether `repair` has anything to do. */
  readonly repairable: boolean;
  /** Undoes the edits in place. It deletes no object, and reinstalls nothing. */
  repair(): Promise<void>;
}

interface Inspection {
  readonly findings: Finding[];
  readonly repair?: () => Promise<unknown>;
}

export function releasesIn(state?: State): Release[] {
  return resourcesOf(state, "helm_release").map(({ attributes }) => attributes as object as Release);
}

const AS_US = "fieldManager=ekstack";

/** Compares each release with Helm's record of it, and each of its objects with the live one. Changes nothing. */
export async function inspectReleases(kubernetes: Kubernetes, releases: readonly Release[]): Promise<ReleaseDrift> {
  const findPlace = placeFinder(kubernetes);
  const inspectRelease = async (release: Release): Promise<Inspection[]> => {
    const history = await readHistory(kubernetes, release.namespace, release.name);
    const ours = newestOfOurs(release, history);
    const objects = ours ? objectsOf(ours) : [];
    const conceal = concealing(ours ? writeOnlyValues(release, ours) : []);
    const inspections = objects.map(async (object) => {
      const { findings, repair } = await inspectObject(kubernetes, object, await findPlace(object, release.namespace));
      return { findings: findings.map(conceal), repair };
    });
    return [...(await Promise.all(inspections)), inspectHistory(kubernetes, release, history, ours)];
  };

  const inspections = (await Promise.all(releases.map(inspectRelease))).flat();
  const repairs = inspections.flatMap(({ repair }) => repair ?? []);
  return {
    findings: inspections.flatMap(({ findings }) => findings),
    repairable: repairs.length > 0,
    // One at a time, since Helm's order puts what an object needs before it.
    repair: async () => {
      for (const repair of repairs) await repair();
    },
  };
}

/** A local chart, or a secret value, can change while version and values stay. Only the manifest then tells. */
function newestOfOurs(release: Release, history: readonly Revision[]): Revision | undefined {
  const alike = history.filter((revision) => compareRevision(release, revision).length === 0);
  const applied = alike.find(({ version }) => version === release.metadata?.revision);
  return alike.find(({ manifest }) => !applied || manifest === applied.manifest);
}

const valueDifferences = (release: Release, { config = {} }: Revision): Difference[] =>
  differences(mergeValues(release.values ?? []), config, "values");

const isWriteOnly = (release: Release, { expected }: Difference): boolean =>
  expected === undefined && Boolean(release.set_wo_revision);

function writeOnlyValues(release: Release, revision: Revision): string[] {
  const leaves = (value: unknown): string[] =>
    isObject(value) || Array.isArray(value) ? Object.values(value).flatMap(leaves) : [String(value)];
  return valueDifferences(release, revision).flatMap((each) => (isWriteOnly(release, each) ? leaves(each.actual) : []));
}

/** A chart can put a secret value in any field of any object. */
function concealing(secrets: readonly string[]): (finding: Finding) => Finding {
  const written = secrets.filter(Boolean).map((secret) => JSON.stringify(secret).slice(1, -1));
  return (finding) => {
    const text = JSON.stringify([finding.expected, finding.actual]);
    return written.some((secret) => text.includes(secret)) ? hide(finding) : finding;
  };
}

function compareRevision(release: Release, revision: Revision): Difference[] {
  const { chart, info } = revision;
  const withoutV = (version: string): string => version.replace(/^v/, "");
  const installed = chart.metadata.version;
  return [
    ...(["deployed", "superseded"].includes(info.status) ? [] : differences("deployed", info.status, "status")),
    ...differences(withoutV(release.version || installed), withoutV(installed), "version"),
    ...valueDifferences(release, revision)
      .filter((each) => !isWriteOnly(release, each))
      .map(hideText),
  ];
}

/** Finds `helm upgrade`, `helm rollback` and `helm uninstall` run by hand. */
function inspectHistory(kubernetes: Kubernetes, release: Release, history: Revision[], ours?: Revision): Inspection {
  const resource = `release ${release.namespace}/${release.name}`;
  const [newest] = history;
  // Terraform sees this one, and installs it again.
  if (!newest) return { findings: [absence(resource)] };
  if (newest === ours) return { findings: [] };

  const repair = async (): Promise<void> => {
    if (ours) return recordRollback(kubernetes, history, ours);
    throw new UserError(
      `The ${resource} was changed with Helm, and its history no longer has the revision that ekstack installed. Change any of its values in the config and apply, which upgrades it in place.`,
    );
  };
  return { findings: compareRevision(release, newest).map((difference) => ({ resource, ...difference })), repair };
}

async function inspectObject(kubernetes: Kubernetes, manifest: KubernetesObject, place?: Place): Promise<Inspection> {
  const { kind, metadata } = manifest;
  const resource = `${kind} ${place?.namespace ? `${place.namespace}/` : ""}${metadata.name}`;
  if (!place)
    return { findings: [{ resource, field: "apiVersion", expected: manifest.apiVersion, actual: undefined }] };

  const live = await ifExists(kubernetes.get(place.path));
  if (!live) {
    // A Job that has finished and been cleared away must not run again.
    if (kind === "Job") return { findings: [] };
    const repair = (): Promise<unknown> => kubernetes.create(`${place.collection}?${AS_US}`, manifest);
    return { findings: [absence(resource)], repair };
  }

  const candidates = findEdits(manifest, live);
  const added = candidates.filter(isAddedData);
  const edits = await confirm(kubernetes, place, live, candidates.filter(isOurs));
  const describe = ({ path, ...difference }: Edit): Finding => ({
    resource,
    ...(kind === "Secret" && path[0] !== "metadata" ? hide(difference) : hideIfNamedSecret(difference)),
  });
  return {
    findings: [...edits.map(describe), ...added.map((edit): Finding => ({ ...describe(edit), added: true }))],
    repair: edits.length > 0 ? () => repairObject(kubernetes, manifest, place) : undefined,
  };
}

/** A key that someone put in a ConfigMap or Secret is their data, which is never removed. */
const isAddedData = ({ path, expected }: Edit): boolean =>
  expected === undefined && (path[0] === "data" || path[0] === "binaryData");
const isOurs = (edit: Edit): boolean => !isAddedData(edit);

/** Keeps the edits whose undoing would change the object. A dry run tells, since only the server knows every default. */
async function confirm(kubernetes: Kubernetes, place: Place, live: KubernetesObject, edits: Edit[]): Promise<Edit[]> {
  if (edits.length === 0) return edits;
  try {
    const result = await kubernetes.replace(`${place.path}?${AS_US}&dryRun=All`, undo(edits, live));
    return edits.filter(({ path }) => !isDeepStrictEqual(valueAt(result, path), valueAt(live, path)));
  } catch (error) {
    // A read-only caller may not make a dry run, and an immutable field cannot be put back: the edits stand.
    if (isKubernetesError(error, 400, 403, 409, 422)) return edits;
    throw error;
  }
}

/** Reads the object afresh, since a controller may have written to it while the user was being asked. */
async function repairObject(kubernetes: Kubernetes, manifest: KubernetesObject, place: Place): Promise<void> {
  for (let attempt = 1; ; attempt++) {
    const live = await kubernetes.get(place.path);
    try {
      await kubernetes.replace(`${place.path}?${AS_US}`, undo(findEdits(manifest, live).filter(isOurs), live));
      return;
    } catch (error) {
      if (attempt === 5 || !isKubernetesError(error, 409)) throw error;
    }
  }
}
