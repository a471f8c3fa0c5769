/** The add-ons that the sandbox offers. Only EKS's API knows all their builds, so a version is judged by rule. */
import { minorOf } from "./versions";

export interface Workload {
  readonly kind: "Deployment" | "DaemonSet";
  readonly name: string;
  readonly serviceAccount?: string;
  readonly labels?: Readonly<Record<string, string>>;
  readonly hostNetwork?: boolean;
  /** The key of the configuration that holds its settings, if they are not at the top. */
  readonly under?: string;
}

type Release = readonly [version: string, first: number, last: number];

export interface Offer {
  readonly type: string;
  readonly namespace?: string;
  readonly workloads: readonly Workload[];
  /** The service account that can take a role, and the policy that EKS recommends for it. */
  readonly identity?: readonly [serviceAccount: string, policy: string];
  /** Those that are listed, newest first, each with the first and last Kubernetes minor that it runs on. */
  readonly releases: readonly Release[];
}

const agent = (name: string): Workload => ({ kind: "DaemonSet", name, hostNetwork: true, labels: { "k8s-app": name } });
const anywhere = (...versions: string[]): Release[] => versions.map((version) => [version, 0, Infinity]);

function csiDriver(prefix: string, releases: Release[], policy: string): Offer {
  const serviceAccount = `${prefix}-csi-controller-sa`;
  const workloads: Workload[] = [
    { kind: "Deployment", name: `${prefix}-csi-controller`, serviceAccount, under: "controller" },
    { kind: "DaemonSet", name: `${prefix}-csi-node`, serviceAccount: `${prefix}-csi-node-sa`, under: "node" },
  ];
  return { type: "storage", releases, workloads, identity: [serviceAccount, `service-role/${policy}`] };
}

function other(type: string, kind: Workload["kind"], name: string, more: Partial<Offer> = {}): Offer {
  return { type, releases: anywhere("v9.1.0-eksbuild.1", "v9.0.0-eksbuild.1"), workloads: [{ kind, name }], ...more };
}

/** It may trail the control plane by three minors, and never lead it. */
const KUBE_PROXY = [
  "v1.37.0-eksbuild.2",
  "v1.36.0-eksbuild.25",
  "v1.35.3-eksbuild.29",
  "v1.34.6-eksbuild.29",
  "v1.33.10-eksbuild.29",
  "v1.32.13-eksbuild.32",
  "v1.31.10-eksbuild.12",
].map((version): Release => [version, minorOf(version), minorOf(version) + 3]);

const COREDNS: Release[] = [
  ["v1.14.7-eksbuild.10", 35, 37],
  ["v1.13.2-eksbuild.50", 33, 37],
  ["v1.12.4-eksbuild.57", 33, 36],
  ["v1.11.4-eksbuild.79", 31, 35],
  ["v1.11.3-eksbuild.1", 31, 34],
];

export const OFFERS: ReadonlyMap<string, Offer> = new Map(
  Object.entries<Offer>({
    "vpc-cni": {
      type: "networking",
      releases: anywhere("v1.22.4-eksbuild.3", "v1.21.1-eksbuild.1", "v1.20.4-eksbuild.2"),
      workloads: [agent("aws-node")],
      identity: ["aws-node", "AmazonEKS_CNI_Policy"],
    },
    "kube-proxy": { type: "networking", releases: KUBE_PROXY, workloads: [agent("kube-proxy")] },
    coredns: {
      type: "networking",
      releases: COREDNS,
      workloads: [{ kind: "Deployment", name: "coredns", labels: { "k8s-app": "kube-dns" } }],
    },
    "eks-pod-identity-agent": {
      type: "security",
      releases: anywhere("v1.3.10-eksbuild.3", "v1.3.9-eksbuild.3"),
      workloads: [agent("eks-pod-identity-agent")],
    },
    "aws-ebs-csi-driver": csiDriver(
      "ebs",
      anywhere("v1.66.0-eksbuild.1", "v1.64.0-eksbuild.1"),
      "AmazonEBSCSIDriverPolicy",
    ),
    "aws-efs-csi-driver": csiDriver(
      "efs",
      anywhere("v3.1.0-eksbuild.1", "v3.0.0-eksbuild.1"),
      "AmazonEFSCSIDriverPolicy",
    ),
    "aws-mountpoint-s3-csi-driver": other("storage", "DaemonSet", "s3-csi-node", {
      identity: ["s3-csi-driver-sa", "AmazonS3FullAccess"],
    }),
    "amazon-cloudwatch-observability": other("observability", "DaemonSet", "cloudwatch-agent", {
      namespace: "amazon-cloudwatch",
      identity: ["cloudwatch-agent", "CloudWatchAgentServerPolicy"],
    }),
    "external-dns": other("networking", "Deployment", "external-dns", {
      namespace: "external-dns",
      identity: ["external-dns", "AmazonRoute53FullAccess"],
    }),
    adot: other("observability", "Deployment", "opentelemetry-operator", {
      namespace: "opentelemetry-operator-system",
    }),
    "aws-guardduty-agent": other("security", "DaemonSet", "aws-guardduty-agent", { namespace: "amazon-guardduty" }),
    "cert-manager": other("security", "Deployment", "cert-manager", { namespace: "cert-manager" }),
    "eks-node-monitoring-agent": other("observability", "DaemonSet", "eks-node-monitoring-agent"),
    "kube-state-metrics": other("observability", "Deployment", "kube-state-metrics", {
      namespace: "kube-state-metrics",
    }),
    "metrics-server": other("observability", "Deployment", "metrics-server"),
    "snapshot-controller": other("storage", "Deployment", "snapshot-controller"),
  }),
);

/** Newest first. */
export function versionsFor(name: string, kubernetesVersion = ""): string[] {
  const minor = minorOf(kubernetesVersion);
  const releases = OFFERS.get(name)?.releases ?? [];
  return releases.filter(([, first, last]) => first <= minor && minor <= last).map(([version]) => version);
}

/** As on EKS, the default is not the newest, but kube-proxy's is of the cluster's minor. */
export const defaultVersion = (name: string, kubernetesVersion = ""): string | undefined =>
  versionsFor(name, kubernetesVersion)[name === "kube-proxy" ? 0 : 1];

/** Any build of a listed minor passes. Of an add-on that is not tied to Kubernetes' minors, so does any older one. */
export function runsOn(name: string, version: string, kubernetesVersion = ""): boolean {
  const lineOf = (text: string): number => Number.parseInt(text.slice(1), 10) * 1000 + minorOf(text);
  const isTied = OFFERS.get(name)?.releases.some(([, first]) => first > 0);
  const covers = (listed: string): boolean =>
    isTied ? lineOf(version) === lineOf(listed) : lineOf(version) <= lineOf(listed);
  return /^v\d+\.\d+\.\d+-eksbuild\.\d+$/.test(version) && versionsFor(name, kubernetesVersion).some(covers);
}
