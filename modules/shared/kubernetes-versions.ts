import { known } from "./values";

export interface KubernetesRelease {
  /** The last day of standard support, and then of paid extended support. */
  readonly standardUntil: string;
  readonly extendedUntil: string;
  /** By add-on name: the version of each EKS add-on, and the autoscaler's image. */
  readonly addons: Readonly<Record<string, string>>;
}

export const DEFAULT_KUBERNETES_VERSION = "1.36";

/** The minor of "1.36". */
export function minorOf(version: string): number {
  return Number(version.split(".")[1]);
}

/** One release of each of these serves every minor in the table. */
const EVERY_MINOR = {
  "vpc-cni": "v1.22.4-eksbuild.3",
  "eks-pod-identity-agent": "v1.3.10-eksbuild.3",
  "aws-ebs-csi-driver": "v1.66.0-eksbuild.1",
};

export const KUBERNETES_VERSIONS: Readonly<Record<string, KubernetesRelease>> = {
  "1.32": {
    standardUntil: "2026-03-23",
    extendedUntil: "2027-03-23",
    addons: {
      ...EVERY_MINOR,
      "cluster-autoscaler": "v1.32.7",
      "kube-proxy": "v1.32.13-eksbuild.32",
      coredns: "v1.11.4-eksbuild.79",
    },
  },
  "1.33": {
    standardUntil: "2026-07-29",
    extendedUntil: "2027-07-29",
    addons: {
      ...EVERY_MINOR,
      "cluster-autoscaler": "v1.33.6",
      "kube-proxy": "v1.33.10-eksbuild.29",
      coredns: "v1.12.4-eksbuild.57",
    },
  },
  "1.34": {
    standardUntil: "2026-12-02",
    extendedUntil: "2027-12-02",
    addons: {
      ...EVERY_MINOR,
      "cluster-autoscaler": "v1.34.5",
      "kube-proxy": "v1.34.6-eksbuild.29",
      coredns: "v1.12.4-eksbuild.57",
    },
  },
  "1.35": {
    standardUntil: "2027-03-27",
    extendedUntil: "2028-03-27",
    addons: {
      ...EVERY_MINOR,
      "cluster-autoscaler": "v1.35.2",
      "kube-proxy": "v1.35.3-eksbuild.29",
      coredns: "v1.13.2-eksbuild.50",
    },
  },
  "1.36": {
    standardUntil: "2027-08-02",
    extendedUntil: "2028-08-02",
    addons: {
      ...EVERY_MINOR,
      "cluster-autoscaler": "v1.36.1",
      "kube-proxy": "v1.36.0-eksbuild.25",
      coredns: "v1.14.7-eksbuild.10",
    },
  },
};

const [OLDEST = DEFAULT_KUBERNETES_VERSION] = Object.keys(KUBERNETES_VERSIONS);

/** A version newer than the table passes: each add-on then asks for the version that the table would give. */
export const kubernetesVersion = known((text) => {
  if (!/^1\.[1-9]\d{0,2}$/.test(text)) {
    return `"${text}" is not a version as EKS writes them. Use the major and minor alone, such as "${/1\.\d\d/.exec(text)?.[0] ?? DEFAULT_KUBERNETES_VERSION}".`;
  }
  return minorOf(text) < minorOf(OLDEST) ? `EKS no longer runs ${text}. Use "${OLDEST}" or later.` : undefined;
});
