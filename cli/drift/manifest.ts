import { parseAllDocuments, type Tags } from "yaml";
import type { KubernetesObject } from "../kubernetes";
import type { Revision } from "../kubernetes/helm";
import { isObject } from "./difference";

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
