/** What the simulated parts of a cluster see of it. Watches keep every map current. */
import type {
  KubernetesObject,
  V1ConfigMap,
  V1DaemonSet,
  V1Deployment,
  V1Ingress,
  V1Node,
  V1Pod,
  V1Service,
  V1ValidatingWebhookConfiguration,
} from "@kubernetes/client-node";
import type { ClusterRecord } from "../eks/state";
import { type Mapping, parseAwsAuth } from "./access";
import type { KubeClient } from "./client";

type Mirror<T> = ReadonlyMap<string, T>;

export interface View {
  readonly record: ClusterRecord;
  readonly client: KubeClient;
  readonly nodes: Mirror<V1Node>;
  readonly pods: Mirror<V1Pod>;
  readonly services: Mirror<V1Service>;
  readonly ingresses: Mirror<V1Ingress>;
  readonly daemonSets: Mirror<V1DaemonSet>;
  readonly deployments: Mirror<V1Deployment>;
  /** Validating and mutating alike: the fields that say when one is called are the same. */
  webhookConfigurations(): V1ValidatingWebhookConfiguration[];
  awsAuth(): readonly Mapping[];
}

export const isReady = (pod: V1Pod): boolean =>
  !pod.metadata?.deletionTimestamp &&
  !!pod.status?.conditions?.some(({ type, status }) => type === "Ready" && status === "True");

export const isUnschedulable = (pod: V1Pod): boolean =>
  !pod.spec?.nodeName && !!pod.status?.conditions?.some(({ reason }) => reason === "Unschedulable");

export const hasEnded = (pod: V1Pod): boolean => pod.status?.phase === "Succeeded" || pod.status?.phase === "Failed";

export const isOwnedBy = (pod: V1Pod, kind: string): boolean =>
  !!pod.metadata?.ownerReferences?.some((owner) => owner.kind === kind);

export const hasLabels = (object: KubernetesObject, labels: Readonly<Record<string, string>>): boolean =>
  Object.entries(labels).every(([key, value]) => object.metadata?.labels?.[key] === value);

export async function watchCluster(record: ClusterRecord, client: KubeClient, changed: () => void): Promise<View> {
  const mirror = <T extends KubernetesObject>(path: string): Promise<Mirror<T>> => client.mirror<T>(path, changed);
  const webhooks = (kind: string): Promise<Mirror<V1ValidatingWebhookConfiguration>> =>
    mirror(`/apis/admissionregistration.k8s.io/v1/${kind}webhookconfigurations`);
  const [validating, mutating] = [await webhooks("validating"), await webhooks("mutating")];
  const configMaps = await mirror<V1ConfigMap>(
    "/api/v1/namespaces/kube-system/configmaps?fieldSelector=metadata.name%3Daws-auth",
  );
  let parsed: { from?: V1ConfigMap; mappings: Mapping[] } = { mappings: [] };
  return {
    record,
    client,
    nodes: await mirror("/api/v1/nodes"),
    pods: await mirror("/api/v1/pods"),
    services: await mirror("/api/v1/services"),
    ingresses: await mirror("/apis/networking.k8s.io/v1/ingresses"),
    daemonSets: await mirror("/apis/apps/v1/daemonsets"),
    deployments: await mirror("/apis/apps/v1/deployments"),
    webhookConfigurations: () => [...validating.values(), ...mutating.values()],
    awsAuth(): readonly Mapping[] {
      const from = configMaps.get("kube-system/aws-auth");
      if (from !== parsed.from) parsed = { from, mappings: parseAwsAuth(from?.data) };
      return parsed.mappings;
    },
  };
}
