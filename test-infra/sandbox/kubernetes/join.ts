/** Whether an instance that booted with this user data can register with a cluster. */
import type { Cluster } from "@aws-sdk/client-eks";
import type { Machine } from "../world";
import type { Bootstrap } from "./user-data";

const OWN_LABELS = new Set([
  "kubernetes.io/hostname",
  "kubernetes.io/os",
  "kubernetes.io/arch",
  "topology.kubernetes.io/zone",
  "topology.kubernetes.io/region",
  "beta.kubernetes.io/os",
  "beta.kubernetes.io/arch",
  "beta.kubernetes.io/instance-type",
  "failure-domain.beta.kubernetes.io/zone",
  "failure-domain.beta.kubernetes.io/region",
]);
const NAME = /^[a-z0-9]([\w.-]{0,61}[a-z0-9])?$/i;
const DOMAIN = /^(?=.{1,253}$)[a-z0-9]([a-z0-9-]*[a-z0-9])?(\.[a-z0-9]([a-z0-9-]*[a-z0-9])?)*$/;
const EFFECTS = ["NoSchedule", "PreferNoSchedule", "NoExecute"];

export function isLabel(key: string, value = ""): boolean {
  const [name = "", prefix, ...more] = key.split("/").reverse();
  const validKey = NAME.test(name) && more.length === 0 && (prefix === undefined || DOMAIN.test(prefix));
  return validKey && (value === "" || NAME.test(value));
}

const isReservedLabel = (key: string): boolean =>
  /(^|\.)(kubernetes|k8s)\.io\//.test(key) &&
  !/(^|\.)(kubelet|node)\.kubernetes\.io\//.test(key) &&
  !OWN_LABELS.has(key);

export function serviceCidrOf(cluster: Cluster): string {
  const network = cluster.kubernetesNetworkConfig;
  return network?.serviceIpv6Cidr ?? network?.serviceIpv4Cidr ?? "";
}

const decoded = (base64 = ""): string => Buffer.from(base64, "base64").toString().trim();

/** Why the instance never becomes a node; undefined when it does. Its role is checked apart, since that can change. */
export function joinRefusal(machine: Machine, bootstrap: Bootstrap, cluster: Cluster): string | undefined {
  if (machine.broken) return "a fault was injected";
  if (bootstrap.clusterName !== cluster.name) return `its user data names the cluster "${bootstrap.clusterName}"`;
  if (bootstrap.endpoint !== cluster.endpoint) return `its user data has the wrong endpoint, ${bootstrap.endpoint}`;
  if (decoded(bootstrap.certificateAuthority) !== decoded(cluster.certificateAuthority?.data)) {
    return "its user data has the wrong certificate authority";
  }
  if (bootstrap.serviceCidr !== undefined && bootstrap.serviceCidr !== serviceCidrOf(cluster)) {
    return `its user data has the wrong service CIDR, ${bootstrap.serviceCidr}`;
  }
  for (const [key, value] of Object.entries(bootstrap.labels)) {
    if (!isLabel(key, value)) return `"${key}=${value}" is not a label`;
    if (isReservedLabel(key)) return `a kubelet may not give itself the label "${key}"`;
  }
  const taint = bootstrap.taints.find(({ key, value, effect }) => !isLabel(key, value) || !EFFECTS.includes(effect));
  return taint && `"${taint.key}=${taint.value ?? ""}:${taint.effect}" is not a taint`;
}
