export { Kubernetes, type KubernetesObject } from "./client";
export { type ClusterTarget, type Connection, connect, findCluster, kubernetesFor } from "./connect";
export { ifExists, isKubernetesError, KubernetesError, KubernetesUnreachable } from "./errors";
export { likelyCause } from "./likely-cause";
