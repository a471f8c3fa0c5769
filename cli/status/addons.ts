import type { Addon } from "@aws-sdk/client-eks";
import type { Spec } from "../../config/spec";
import { installedAddons } from "../../config/workloads";
import { all, unless } from "../aws";
import type { Connection, Kubernetes, KubernetesObject } from "../kubernetes";
import { readHistory } from "../kubernetes/helm";
import { each } from "../nodes/each";

export interface AddonStatus {
  readonly name: string;
  readonly kind: "eks" | "helm";
  readonly version?: string;
  readonly healthy: boolean;
  readonly detail: string;
}

interface Workload extends KubernetesObject {
  readonly spec: { readonly replicas?: number };
  readonly status?: { readyReplicas?: number; numberReady?: number; desiredNumberScheduled?: number };
}

/** Every EKS add-on of the cluster, whoever installed it. */
export async function describeAddons({ aws, name: clusterName }: Connection): Promise<Addon[]> {
  const names = await all(aws.eks.paginateListAddons({ clusterName }), (page) => page.addons);
  const found = await each(names.toSorted(), (addonName) =>
    unless(aws.eks.describeAddon({ clusterName, addonName }), "ResourceNotFoundException"),
  );
  return found.flatMap((answer) => answer?.addon ?? []);
}

export async function eksAddons(connection: Connection, spec: Spec): Promise<AddonStatus[]> {
  const installed = (await describeAddons(connection)).map(({ addonName = "", addonVersion, status, health }) => {
    const issues = (health?.issues ?? []).map(({ message, code }) => message ?? code);
    const healthy = status === "ACTIVE" && issues.length === 0;
    const detail = healthy ? "healthy" : [status?.toLowerCase().replace("_", " "), ...issues].join(": ");
    return { name: addonName, kind: "eks", version: addonVersion, healthy, detail } as const;
  });
  const missing = installedAddons(spec).eksAddons.filter(({ name }) => !installed.some((each) => each.name === name));
  return [...installed, ...missing.map(({ name }) => notInstalled(name, "eks"))];
}

/** The config's Helm releases. One is healthy when Helm has deployed it and all its pods are Ready. */
export async function helmReleases(kubernetes: Kubernetes, spec: Spec): Promise<AddonStatus[]> {
  const { releases } = installedAddons(spec);
  if (releases.length === 0) return [];
  const lists = ["deployments", "daemonsets", "statefulsets"].map((kind) =>
    kubernetes.list<Workload>(`/apis/apps/v1/${kind}`, { labelSelector: "app.kubernetes.io/managed-by=Helm" }),
  );
  const workloads = (await Promise.all(lists)).flat();
  return each(releases, async ({ name, namespace }): Promise<AddonStatus> => {
    const [latest] = await readHistory(kubernetes, namespace, name);
    if (!latest) return notInstalled(name, "helm");
    const own = workloads.filter(
      ({ metadata: { annotations = {} } }) =>
        annotations["meta.helm.sh/release-name"] === name &&
        annotations["meta.helm.sh/release-namespace"] === namespace,
    );
    const troubles = [...(latest.info.status === "deployed" ? [] : [latest.info.status]), ...own.flatMap(shortfall)];
    const { version } = latest.chart.metadata;
    return { name, kind: "helm", version, healthy: troubles.length === 0, detail: troubles.join("; ") || "healthy" };
  });
}

function shortfall({ metadata, spec, status = {} }: Workload): string[] {
  const wanted = spec.replicas ?? status.desiredNumberScheduled ?? 0;
  const ready = status.readyReplicas ?? status.numberReady ?? 0;
  return ready < wanted ? [`${metadata.name} has ${ready} of ${wanted} pods Ready`] : [];
}

function notInstalled(name: string, kind: AddonStatus["kind"]): AddonStatus {
  return { name, kind, healthy: false, detail: "not installed" };
}
