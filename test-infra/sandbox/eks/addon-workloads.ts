/** What an add-on puts in a cluster: pods that are scheduled as the real ones are, and whether they are healthy. */
import type { Addon, AddonIssue } from "@aws-sdk/client-eks";
import type { KubernetesObject, V1PodSpec } from "@kubernetes/client-node";
import { parse } from "yaml";
import { serviceCidrOf } from "../kubernetes/join";
import { COMPUTE_TYPE } from "../kubernetes/node-object";
import { hasLabels, isReady, isUnschedulable } from "../kubernetes/view";
import { defaultVersion, OFFERS, type Workload } from "./addon-catalog";
import type { RunningCluster } from "./state";

type Manifest = KubernetesObject & Record<string, unknown>;

interface Settings extends Pick<V1PodSpec, "affinity" | "nodeSelector" | "tolerations" | "topologySpreadConstraints"> {
  readonly replicaCount?: number;
  readonly autoScaling?: { readonly enabled: boolean; readonly minReplicas?: number };
  readonly podDisruptionBudget?: { readonly enabled?: boolean; readonly minAvailable?: unknown };
}

const NOT_SERVERLESS = { key: COMPUTE_TYPE, operator: "NotIn", values: ["fargate", "auto"] };
const PLACEMENT = {
  Deployment: { tolerations: [{ key: "CriticalAddonsOnly", operator: "Exists" }] },
  DaemonSet: {
    tolerations: [{ operator: "Exists" }],
    affinity: {
      nodeAffinity: {
        requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms: [{ matchExpressions: [NOT_SERVERLESS] }] },
      },
    },
  },
};

export const namespaceOf = ({
  addonName = "",
  namespaceConfig,
}: Pick<Addon, "addonName" | "namespaceConfig">): string =>
  namespaceConfig?.namespace ?? OFFERS.get(addonName)?.namespace ?? "kube-system";

const labelsOf = ({ name, labels = { app: name } }: Workload): Readonly<Record<string, string>> => labels;

function workloadObjects(addon: Addon, workload: Workload): Manifest[] {
  const { kind, name, serviceAccount = name, hostNetwork, under } = workload;
  const values = parse(addon.configurationValues ?? "") ?? {};
  const settings: Settings = (under ? values[under] : values) ?? {};
  const { affinity, nodeSelector, tolerations, topologySpreadConstraints, autoScaling } = settings;
  const [namespace, labels] = [namespaceOf(addon), labelsOf(workload)];
  const metadata = { name, namespace, labels };
  const selector = { matchLabels: labels };
  const spec = {
    ...PLACEMENT[kind],
    ...(affinity && { affinity }),
    ...(tolerations && { tolerations }),
    nodeSelector,
    topologySpreadConstraints,
    hostNetwork,
    serviceAccountName: serviceAccount,
    priorityClassName: kind === "DaemonSet" ? "system-node-critical" : "system-cluster-critical",
    containers: [{ name, image: `placeholder.invalid/${name}:${addon.addonVersion}` }],
  };
  const template = { metadata: { labels }, spec };
  const takesRole = addon.serviceAccountRoleArn && OFFERS.get(addon.addonName ?? "")?.identity?.[0] === serviceAccount;
  const annotations = takesRole ? { "eks.amazonaws.com/role-arn": addon.serviceAccountRoleArn ?? "" } : undefined;
  const account = {
    apiVersion: "v1",
    kind: "ServiceAccount",
    metadata: { name: serviceAccount, namespace, annotations },
  };
  if (kind === "DaemonSet") {
    const updateStrategy = { rollingUpdate: { maxUnavailable: "100%" } };
    return [account, { apiVersion: "apps/v1", kind, metadata, spec: { selector, template, updateStrategy } }];
  }

  const replicas = (autoScaling?.enabled ? autoScaling.minReplicas : settings.replicaCount) ?? 2;
  const { enabled = true, ...limit } = settings.podDisruptionBudget ?? {};
  const budget = { selector, ...(Object.keys(limit).length > 0 ? limit : { maxUnavailable: 1 }) };
  return [
    account,
    { apiVersion: "apps/v1", kind, metadata, spec: { replicas, selector, template } },
    ...(enabled ? [{ apiVersion: "policy/v1", kind: "PodDisruptionBudget", metadata, spec: budget }] : []),
  ];
}

function dnsService({ cluster }: RunningCluster): Manifest {
  const clusterIP = serviceCidrOf(cluster)
    .replace(/\.\d+\/\d+$/, ".10")
    .replace(/::\/\d+$/, "::a");
  const labels = { "k8s-app": "kube-dns" };
  return {
    apiVersion: "v1",
    kind: "Service",
    metadata: { name: "kube-dns", namespace: "kube-system", labels },
    spec: { clusterIP, selector: labels, ports: [{ name: "dns", port: 53, protocol: "UDP" }] },
  };
}

export function objectsOf(record: RunningCluster, addon: Addon): Manifest[] {
  const name = namespaceOf(addon);
  return [
    ...(name === "kube-system" ? [] : [{ apiVersion: "v1", kind: "Namespace", metadata: { name } }]),
    ...(OFFERS.get(addon.addonName ?? "")?.workloads ?? []).flatMap((workload) => workloadObjects(addon, workload)),
    ...(addon.addonName === "coredns" ? [dnsService(record)] : []),
  ];
}

/** What a new cluster holds: the gp2 class, and unless it was declined, networking that no add-on manages. */
export async function installDefaults(record: RunningCluster, withNetworking: boolean): Promise<void> {
  const gp2 = {
    apiVersion: "storage.k8s.io/v1",
    kind: "StorageClass",
    metadata: { name: "gp2" },
    provisioner: "kubernetes.io/aws-ebs",
    parameters: { type: "gp2", fsType: "ext4" },
    volumeBindingMode: "WaitForFirstConsumer",
  };
  const networking = (withNetworking ? ["vpc-cni", "kube-proxy", "coredns"] : []).flatMap((addonName) =>
    objectsOf(record, { addonName, addonVersion: defaultVersion(addonName, record.cluster.version) }),
  );
  for (const object of [gp2, ...networking]) await record.kubernetes.client.apply(object);
}

/** A DaemonSet is healthy with no nodes at all; a Deployment needs a place for every replica. */
export function issuesOf({ kubernetes }: RunningCluster, addon: Addon): AddonIssue[] {
  const namespace = namespaceOf(addon);
  const isShort = (workload: Workload): boolean => {
    const pods = [...kubernetes.pods.values()].filter(
      (pod) => pod.metadata?.namespace === namespace && hasLabels(pod, labelsOf(workload)),
    );
    const wanted = kubernetes.deployments.get(`${namespace}/${workload.name}`)?.spec?.replicas ?? 1;
    return workload.kind === "Deployment" && wanted > 0 && (!pods.some(isReady) || pods.some(isUnschedulable));
  };
  return (OFFERS.get(addon.addonName ?? "")?.workloads ?? []).filter(isShort).map(({ name }) => ({
    code: "InsufficientNumberOfReplicas",
    message: "The add-on is unhealthy because it doesn't have the desired number of replicas.",
    resourceIds: [name],
  }));
}
