import { gzipSync } from "node:zlib";
import { splitName } from "../../pod_role/schema";
import { type Problem, shown } from "../../shared/problems";
import { suggest } from "../../shared/suggest";
import { accountOf, CATALOG, entryOf, installed, namespaceOf, otherAddons, type Situation } from "../catalog";
import type { AddonCheck } from "../checks";
import { createsAccount, releasesOf } from "../inventory";
import type { K8sAddonsSettings } from "../schema";
import { type KubernetesObject, partition } from "./objects";
import { declaredOrder, neededBy, splitPart } from "./order";
import { mapReferences, REFERENCE, referenceNames } from "./references";

type Subject = Situation & K8sAddonsSettings;

function* orderIsPossible(it: Subject): Iterable<Problem> {
  const order = declaredOrder(it);
  const known = new Set([
    ...order.keys(),
    ...installed(it).map((name) => `addons.${name}`),
    ...otherAddons(it).map(([name]) => `eksAddons.${name}`),
    ...(["serviceAccounts", "secrets"] as const).flatMap((kind) =>
      Object.keys(it[kind]).map((key) => `${kind}.${key}`),
    ),
  ]);
  for (const [part, needs] of order) {
    const path = [...splitPart(part), "dependsOn"];
    for (const [index, need] of needs.entries()) {
      if (known.has(need)) continue;
      yield { path: [...path, index], message: `the config installs no ${shown(need)}. ${suggest(need, [...known])}` };
    }
    if (neededBy(order, [part]).has(part)) {
      yield { path, message: `${part} would wait for itself. Remove one step of the circle.` };
    }
  }
}

function referencesExist(it: Subject): Problem[] {
  const known = new Set(referenceNames(Object.keys(it.serviceAccounts)));
  const problems: Problem[] = [];
  const { addons, eksAddons, charts, manifests } = it;
  mapReferences({ addons, eksAddons, charts, manifests }, ({ [REFERENCE]: name, ...rest }, path) => {
    const report = (message: string): number => problems.push({ path: [...path], message });
    if (!known.has(name as string)) report(`${shown(name)} names nothing. ${suggest(String(name), [...known])}`);
    else if (Object.keys(rest).length > 0) report(`${REFERENCE} stands for a whole value. Remove the keys beside it.`);
    else if (/addons$/i.test(String(path[0])) && entryOf(String(path[1])).beforeNodes) {
      report("this add-on comes first, so it can refer to nothing. Give the value itself.");
    }
  });
  return problems;
}

function* releaseNamesDiffer(it: Subject): Iterable<Problem> {
  const seen = new Map<string, readonly string[]>();
  for (const { name, namespace, path } of releasesOf(it)) {
    const first = seen.get(`${namespace}/${name}`);
    if (first)
      yield { path, message: `${first.join(".")} has a release of this name in ${namespace}. Rename this one.` };
    seen.set(`${namespace}/${name}`, path);
  }
}

/** An account has one role, and an object one release. */
function* ownedOnce(it: Subject): Iterable<Problem> {
  for (const name of installed(it).filter((each) => CATALOG[each].hasRole)) {
    const key = `${namespaceOf(name)}/${accountOf(name)}`;
    if (!Object.hasOwn(it.serviceAccounts, key)) continue;
    const message = `addons.${name} gives this account its role. Move policyArns, statements or roleArn there.`;
    yield { path: ["serviceAccounts", key], message };
  }

  const owners = new Map<string, string>();
  for (const [key, account] of Object.entries(it.serviceAccounts)) {
    if (createsAccount(key, account)) owners.set(`/ServiceAccount/${key}`, `serviceAccounts.${key}`);
  }
  for (const key of Object.keys(it.secrets)) owners.set(`/Secret/${key}`, `secrets.${key}`);
  for (const [name, { namespace, objects }] of Object.entries(it.manifests)) {
    const definitions = new Set<object>(partition(objects).definitions);
    for (const [index, object] of objects.entries()) {
      const { apiVersion, kind, metadata } = object as KubernetesObject;
      const place = definitions.has(object) ? "" : (metadata.namespace ?? namespace);
      const id = `${apiVersion.replace(/\/?[^/]*$/, "")}/${kind}/${place}/${metadata.name}`;
      const owner = owners.get(id);
      const fix = owner?.startsWith("serviceAccounts") ? 'Set "create: false" there' : "Keep one of the two";
      const message = `${owner} has ${kind} ${metadata.name} already. ${fix}.`;
      if (owner) yield { path: ["manifests", name, "objects", index], message };
      owners.set(id, `manifests.${name}`);
    }
  }
}

function* accountsAreUsable(it: Subject): Iterable<Problem> {
  for (const [key, account] of Object.entries(it.serviceAccounts)) {
    const path = ["serviceAccounts", key];
    if (account.create && splitName(key).name === "default") {
      yield { path: [...path, "create"], message: "Kubernetes makes this account itself. Remove this line." };
    }
    for (const field of (["labels", "annotations"] as const).filter((each) => account[each])) {
      const message = "ekstack does not make this ServiceAccount. Set these where it is made.";
      if (!createsAccount(key, account)) yield { path: [...path, field], message };
    }
  }
}

/** Helm keeps a release in a Secret of at most 1 MiB: its objects twice, compressed, in base64. */
const LARGEST_COMPRESSED = 350_000;

function* manifestsFit({ manifests }: Subject): Iterable<Problem> {
  for (const [name, { objects, files }] of Object.entries(manifests)) {
    const path = ["manifests", name];
    if (files?.length) {
      yield { path: [...path, "files"], message: "only a config file's loader reads files. Give their objects." };
    }
    for (const json of Object.values(partition(objects)).map((each) => JSON.stringify(each))) {
      if (json.length > LARGEST_COMPRESSED && gzipSync(json).length > LARGEST_COMPRESSED) {
        yield { path, message: "this is more than Helm can keep in one release. Split it into several sets." };
      }
    }
  }
}

export const WORKLOAD_CHECKS: readonly AddonCheck[] = [
  orderIsPossible,
  referencesExist,
  releaseNamesDiffer,
  ownedOnce,
  accountsAreUsable,
  manifestsFit,
];
