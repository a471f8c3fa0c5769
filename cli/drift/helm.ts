import { gunzipSync, gzipSync } from "node:zlib";
import { parseAllDocuments, type Tags } from "yaml";
import type { Kubernetes, KubernetesObject } from "../kubernetes";
import { isObject } from "./difference";

/** One revision of a release, as Helm keeps it in a Secret. */
export interface Revision {
  readonly name: string;
  readonly namespace: string;
  readonly version: number;
  readonly info: { readonly status: string; readonly description?: string; readonly last_deployed?: string };
  readonly chart: { readonly metadata: { readonly version: string } };
  /** The values that it was given. */
  readonly config?: Record<string, unknown>;
  readonly manifest?: string;
}

const secretsOf = (namespace: string): string => `/api/v1/namespaces/${namespace}/secrets`;
const secretName = ({ name, version }: Revision): string => `sh.helm.release.v1.${name}.v${version}`;

/** A release's revisions, newest first. */
export async function readHistory(kubernetes: Kubernetes, namespace: string, name: string): Promise<Revision[]> {
  const secrets = await kubernetes.list<{ data: { release: string } }>(secretsOf(namespace), {
    labelSelector: `owner=helm,name=${name}`,
  });
  // Helm encodes it once, and the Secret again.
  const decode = (data: string): Revision =>
    JSON.parse(gunzipSync(Buffer.from(Buffer.from(data, "base64").toString(), "base64")).toString());
  return secrets.map(({ data }) => decode(data.release)).sort((a, b) => b.version - a.version);
}

/** Records what `helm rollback` would, so that Helm's next upgrade starts from the objects as they now are. */
export async function recordRollback(kubernetes: Kubernetes, history: Revision[], to: Revision): Promise<void> {
  const info = {
    status: "deployed",
    description: `Rollback to ${to.version}`,
    last_deployed: new Date().toISOString(),
  };
  const next = { ...to, version: (history[0]?.version ?? 0) + 1, info: { ...to.info, ...info } };
  await kubernetes.create(secretsOf(to.namespace), asSecret(next));
  for (const old of history.filter((revision) => revision.info.status === "deployed")) {
    const superseded = asSecret({ ...old, info: { ...old.info, status: "superseded" } });
    await kubernetes.patch(`${secretsOf(to.namespace)}/${secretName(old)}`, superseded);
  }
}

function asSecret(revision: Revision): object {
  const { name, version, info } = revision;
  return {
    metadata: {
      name: secretName(revision),
      labels: { owner: "helm", name, status: info.status, version: String(version) },
    },
    type: "helm.sh/release.v1",
    stringData: { release: gzipSync(JSON.stringify(revision)).toString("base64") },
  };
}

/** The objects that Helm sent for a revision. */
export function objectsOf({ name, namespace, manifest = "" }: Revision): KubernetesObject[] {
  const documents = parseYaml(manifest).filter(isObject);
  const objects = documents.flatMap((document) => (Array.isArray(document.items) ? document.items : [document]));
  return objects.map(({ stringData, ...object }: KubernetesObject) => ({
    ...object,
    ...(isObject(stringData) && { data: { ...(object.data as object), ...encodeValues(stringData) } }),
    metadata: {
      ...object.metadata,
      labels: { ...object.metadata.labels, "app.kubernetes.io/managed-by": "Helm" },
      annotations: {
        ...object.metadata.annotations,
        "meta.helm.sh/release-name": name,
        "meta.helm.sh/release-namespace": namespace,
      },
    },
  }));
}

const encodeValues = (values: Record<string, unknown>): Record<string, string> =>
  Object.fromEntries(
    Object.entries(values).map(([key, text]) => [key, Buffer.from(`${text ?? ""}`).toString("base64")]),
  );

/** A `helm_release`'s list of values as the one object that the provider hands to Helm. */
export function mergeValues(documents: readonly string[]): Record<string, unknown> {
  const merge = (base: Record<string, unknown>, over: Record<string, unknown>): Record<string, unknown> => {
    const merged = Object.entries(over).map(([key, value]) => {
      const under = base[key];
      return [key, isObject(under) && isObject(value) ? merge(under, value) : value];
    });
    return { ...base, ...Object.fromEntries(merged) };
  };
  return documents.flatMap(parseYaml).filter(isObject).reduce(merge, {});
}

/** YAML as Kubernetes reads it: 1.1, so `0644` is octal and `yes` is true, but with dates and times left as text. */
function parseYaml(text: string): unknown[] {
  const customTags = (tags: Tags): Tags =>
    tags.filter((tag) => typeof tag === "string" || !(tag.format === "TIME" || tag.tag.endsWith(":timestamp")));
  return parseAllDocuments(text, { version: "1.1", customTags, uniqueKeys: false }).map((document) => document.toJS());
}
