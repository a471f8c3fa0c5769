import { isMap } from "../../shared/maps";
import type { Problem } from "../../shared/problems";

/** A Kubernetes object that has passed `objectProblems`. */
export interface KubernetesObject {
  readonly apiVersion: string;
  readonly kind: string;
  readonly metadata: {
    readonly name: string;
    readonly namespace?: string;
    readonly labels?: Readonly<Record<string, string>>;
    readonly annotations?: Readonly<Record<string, string>>;
  };
  readonly [field: string]: unknown;
}

export function* objectProblems(object: Readonly<Record<string, unknown>>): Iterable<Problem> {
  const metadata = isMap(object.metadata) ? object.metadata : {};
  const required = { apiVersion: object.apiVersion, kind: object.kind, "metadata.name": metadata.name };
  for (const [key, value] of Object.entries(required)) {
    if (typeof value !== "string" || value === "") {
      yield { path: key.split("."), message: `a Kubernetes object needs ${key}. Give it as text.` };
    }
  }
  if (object.apiVersion !== "v1" || object.kind !== "Secret") return;
  for (const key of ["data", "stringData"]) {
    if (Object.values(object[key] ?? {}).some(Boolean)) {
      yield { path: [key], message: 'plans and state would show this Secret. Move it to "secrets", by reference.' };
    }
  }
}

/** Deleting one of these would take other objects with it. */
function isDefinition({ apiVersion, kind }: KubernetesObject): boolean {
  if (kind === "Namespace") return apiVersion === "v1";
  return kind === "CustomResourceDefinition" && apiVersion.startsWith("apiextensions.k8s.io/");
}

/** A set's CRDs and Namespaces, which come first and are never deleted, and its other objects. */
export function partition(objects: readonly object[]): Record<"definitions" | "others", KubernetesObject[]> {
  const all = objects as readonly KubernetesObject[];
  return { definitions: all.filter(isDefinition), others: all.filter((object) => !isDefinition(object)) };
}
