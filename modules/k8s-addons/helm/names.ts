/** The description of every release that ekstack has installed, by which it knows its own. */
export const RELEASE_DESCRIPTION = "Managed by ekstack";

/** In each namespace that has service accounts or secrets in the config. */
export const NAMESPACE_RELEASE = "ekstack-namespace";

/** Releases of CRDs and Namespaces are kept here, since their own namespace may be among them. */
export const DEFINITIONS_NAMESPACE = "kube-system";

export function manifestsRelease(name: string): string {
  return `manifests-${name}`;
}

export function definitionsRelease(name: string): string {
  return `definitions-${name}`;
}

/** Makes Helm leave an object in the cluster when it leaves its release. */
export const KEEP = { "helm.sh/resource-policy": "keep" } as const;

export const NODE_POOLS_RELEASE = "karpenter-node-pools";
