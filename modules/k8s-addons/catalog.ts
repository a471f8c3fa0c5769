import { hasGpu } from "../node/identity";
import { maxOf } from "../node/schema";
import type { PodRoleSettings } from "../pod_role/schema";
import type { ControlPlane } from "../shared/interfaces";
import { KUBERNETES_VERSIONS } from "../shared/kubernetes-versions";
import { type Compute, fargateTakes, type GroupTraits, groupsOf } from "./compute";
import type { AddonName, EksAddonSettings, K8sAddonsSettings, SettingsOf } from "./schema";
import type { ReleaseSettings } from "./workloads/schema";

// Which add-ons a cluster has and where they run. Without cdktf, for checks and commands.

/** All that decides it. */
export interface Situation extends Pick<K8sAddonsSettings, "addons" | "eksAddons"> {
  readonly cluster: Pick<ControlPlane, "kubernetesVersion" | "ipFamily" | "adopted">;
  readonly compute: Compute;
}

export interface Entry {
  /** Nodes become Ready only with it, so it is installed before them. */
  readonly beforeNodes?: boolean;
  /** It is a DaemonSet, which Fargate does not run. */
  readonly perNode?: boolean;
  /** @default kube-system */
  readonly namespace?: string;
  /** Whether it calls AWS. */
  readonly hasRole?: boolean;
  /** @default the add-on's name */
  readonly serviceAccount?: string;
  /** @default off */
  readonly byDefault?: (situation: Situation) => boolean;
  /** On whenever this one is, even on an adopted cluster. */
  readonly neededBy?: AddonName;
  /** What must be running first, besides cluster DNS. */
  readonly after?: readonly AddonName[];
}

/** Auto Mode's nodes bring their own networking, DNS and storage. */
function hasOwnNodes(situation: Situation): boolean {
  return groupsOf(situation.compute).length > 0 || isOn(situation, "karpenter");
}

function hasFargate({ compute }: Situation): boolean {
  return Object.keys(compute.fargateProfiles ?? {}).length > 0;
}

export function hasCompute(situation: Situation): boolean {
  const { compute } = situation;
  return groupsOf(compute).length > 0 || hasFargate(situation) || Boolean(compute.autoModePools?.length);
}

function autoscales({ autoscaling = true, min = 0, max }: GroupTraits): boolean {
  return autoscaling && maxOf({ min, max }) > min;
}

const CORE = {
  beforeNodes: true,
  perNode: true,
  byDefault: (it: Situation): boolean => !it.compute.autoModePools || hasOwnNodes(it),
};

export const CATALOG: Readonly<Record<AddonName, Entry>> = {
  "eks-pod-identity-agent": CORE,
  "kube-proxy": CORE,
  "vpc-cni": { ...CORE, hasRole: true, serviceAccount: "aws-node", after: ["eks-pod-identity-agent"] },
  coredns: { byDefault: (it) => hasOwnNodes(it) || hasFargate(it) },
  karpenter: { hasRole: true },
  "aws-ebs-csi-driver": { hasRole: true, serviceAccount: "ebs-csi-controller-sa", byDefault: hasOwnNodes },
  "cluster-autoscaler": { hasRole: true, byDefault: ({ compute }) => groupsOf(compute).some(autoscales) },
  "metrics-server": { byDefault: hasCompute },
  "aws-node-termination-handler": {
    hasRole: true,
    byDefault: ({ compute }) => Object.keys(compute.nodeGroups ?? {}).length > 0,
  },
  "aws-load-balancer-controller": { hasRole: true, neededBy: "nginx-ingress" },
  "nginx-ingress": { namespace: "nginx-ingress", after: ["aws-load-balancer-controller"] },
  "prometheus-node-exporter": { perNode: true },
  "node-local-dns": { perNode: true },
  "nvidia-device-plugin": {
    perNode: true,
    byDefault: ({ compute }) => groupsOf(compute).some((group) => group.os !== "bottlerocket" && hasGpu(group)),
  },
  "external-dns": { namespace: "external-dns", hasRole: true },
  "cert-manager": { namespace: "cert-manager" },
};

export const ADDON_NAMES = Object.keys(CATALOG) as AddonName[];

export function entryOf(name: string): Entry {
  return Object.hasOwn(CATALOG, name) ? CATALOG[name as AddonName] : {};
}

export function namespaceOf(name: string): string {
  return entryOf(name).namespace ?? "kube-system";
}

export function accountOf(name: string): string {
  return entryOf(name).serviceAccount ?? name;
}

/** Whether ekstack's own add-on of this name is installed. */
export function isOn(situation: Situation, name: AddonName): boolean {
  if (situation.eksAddons[name]) return false;
  const chosen = situation.addons[name];
  if (chosen !== undefined) return chosen !== false;
  const { byDefault, neededBy } = CATALOG[name];
  // Auto Mode makes load balancers itself.
  if (neededBy) return isOn(situation, neededBy) && !situation.compute.autoModePools;
  return !situation.cluster.adopted && Boolean(byDefault?.(situation));
}

/** Whether it is installed in either way. */
export function isPresent(situation: Situation, name: AddonName): boolean {
  return isOn(situation, name) || Boolean(situation.eksAddons[name]);
}

export function settingsOf<Name extends AddonName>(situation: Situation, name: Name): SettingsOf<Name> {
  const chosen = situation.addons[name];
  return (typeof chosen === "object" ? chosen : {}) as SettingsOf<Name>;
}

/** The settings that any add-on may have. */
export function commonSettings(situation: Situation, name: AddonName): ReleaseSettings & PodRoleSettings {
  return settingsOf(situation, name);
}

/** ekstack's add-ons that are on. */
export function installed(situation: Situation): AddonName[] {
  return ADDON_NAMES.filter((name) => isOn(situation, name));
}

/** Those under `eksAddons` that are on. */
export function otherAddons({ eksAddons }: Situation): [string, EksAddonSettings][] {
  return Object.entries(eksAddons).flatMap(([name, chosen]): [string, EksAddonSettings][] =>
    chosen ? [[name, chosen === true ? {} : chosen]] : [],
  );
}

/** The version that the table gives an add-on on this cluster, if any. */
export function pinnedVersion({ cluster }: Pick<Situation, "cluster">, name: string): string | undefined {
  const pins = KUBERNETES_VERSIONS[cluster.kubernetesVersion]?.addons ?? {};
  return Object.hasOwn(pins, name) ? pins[name] : undefined;
}

export function runsOnFargate({ compute }: Situation, name: string, namespace: string = namespaceOf(name)): boolean {
  const labels = { "app.kubernetes.io/name": name, "k8s-app": name === "coredns" ? "kube-dns" : name };
  return !entryOf(name).perNode && fargateTakes(compute, namespace, labels);
}

/** Pod Identity needs its agent on the pod's node. */
export function usesIrsa(situation: Situation, role: PodRoleSettings, onFargate: boolean): boolean {
  if (role.irsa !== undefined) return role.irsa;
  if (role.targetRoleArn || role.disableSessionTags) return false;
  const agentOff = situation.addons["eks-pod-identity-agent"] === false && !hasAgent(situation);
  return onFargate || agentOff;
}

export function hasAgent(situation: Situation): boolean {
  const builtIn = situation.compute.autoModePools !== undefined && !hasOwnNodes(situation);
  return builtIn || isPresent(situation, "eks-pod-identity-agent");
}
