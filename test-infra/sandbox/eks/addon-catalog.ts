/** The add-ons that the sandbox offers. The names are EKS's; the versions only have the form and habits of EKS's. */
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

export interface Offer {
  readonly type: string;
  readonly namespace?: string;
  readonly workloads: readonly Workload[];
  /** The service account that can take a role, and the policy that EKS recommends for it. */
  readonly identity?: readonly [serviceAccount: string, policy: string];
  /** The release that is the default for a Kubernetes minor. */
  release(minor: number): string;
}

const agent = (name: string): Workload => ({ kind: "DaemonSet", name, hostNetwork: true, labels: { "k8s-app": name } });
const from = (major: number, offset: number) => (minor: number) => `v${major}.${minor + offset}`;

function csiDriver(prefix: string, release: Offer["release"], policy: string): Offer {
  const serviceAccount = `${prefix}-csi-controller-sa`;
  const workloads: Workload[] = [
    { kind: "Deployment", name: `${prefix}-csi-controller`, serviceAccount, under: "controller" },
    { kind: "DaemonSet", name: `${prefix}-csi-node`, serviceAccount: `${prefix}-csi-node-sa`, under: "node" },
  ];
  return { type: "storage", release, workloads, identity: [serviceAccount, `service-role/${policy}`] };
}

function other(type: string, kind: Workload["kind"], name: string, more: Partial<Offer> = {}): Offer {
  return { type, release: from(1, -30), workloads: [{ kind, name }], ...more };
}

export const OFFERS: ReadonlyMap<string, Offer> = new Map(
  Object.entries<Offer>({
    "vpc-cni": {
      type: "networking",
      release: from(1, -14),
      workloads: [agent("aws-node")],
      identity: ["aws-node", "AmazonEKS_CNI_Policy"],
    },
    "kube-proxy": { type: "networking", release: from(1, 0), workloads: [agent("kube-proxy")] },
    coredns: {
      type: "networking",
      release: from(1, -22),
      workloads: [{ kind: "Deployment", name: "coredns", labels: { "k8s-app": "kube-dns" } }],
    },
    "eks-pod-identity-agent": { type: "security", release: from(1, -31), workloads: [agent("eks-pod-identity-agent")] },
    "aws-ebs-csi-driver": csiDriver("ebs", from(1, 26), "AmazonEBSCSIDriverPolicy"),
    "aws-efs-csi-driver": csiDriver("efs", from(2, -31), "AmazonEFSCSIDriverPolicy"),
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

export const defaultVersion = (name: string, kubernetesVersion = ""): string =>
  `${OFFERS.get(name)?.release(minorOf(kubernetesVersion))}.0-eksbuild.1`;

/** Newest first: a patch newer than the default, the default, and those of the two minors before. */
export function versionsFor(name: string, kubernetesVersion = ""): string[] {
  const minors = [0, 1, 2].map((back) => minorOf(kubernetesVersion) - back).filter((minor) => minor >= 31);
  const releases = minors.flatMap((minor) => OFFERS.get(name)?.release(minor) ?? []);
  return releases.flatMap((release) => [`${release}.1-eksbuild.1`, `${release}.0-eksbuild.1`]);
}
