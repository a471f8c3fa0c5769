import { ifExists, type Kubernetes, type KubernetesObject } from "../../kubernetes";

interface ApiResource {
  readonly name: string;
  readonly kind: string;
  readonly namespaced: boolean;
}

/** Where an object lives in the API. */
export interface Place {
  readonly collection: string;
  readonly path: string;
  readonly namespace?: string;
}

/** Finds objects' places, asking the cluster about each API group once. A kind that it does not serve has none. */
export function placeFinder(
  kubernetes: Kubernetes,
): (object: KubernetesObject, defaultNamespace: string) => Promise<Place | undefined> {
  const groups = new Map<string, Promise<{ resources: ApiResource[] } | undefined>>();
  return async ({ apiVersion, kind, metadata }, defaultNamespace) => {
    const root = apiVersion.includes("/") ? `/apis/${apiVersion}` : `/api/${apiVersion}`;
    if (!groups.has(root)) groups.set(root, ifExists(kubernetes.get(root)));
    const resource = (await groups.get(root))?.resources.find((each) => each.kind === kind && !each.name.includes("/"));
    if (!resource) return undefined;
    const namespace = resource.namespaced ? metadata.namespace || defaultNamespace : undefined;
    const collection = `${root}${namespace ? `/namespaces/${namespace}` : ""}/${resource.name}`;
    return { collection, path: `${collection}/${encodeURIComponent(metadata.name)}`, namespace };
  };
}
