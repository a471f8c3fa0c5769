/** A chart in a Helm repository or an OCI registry. */
export interface Chart {
  readonly repository: string;
  readonly chart: string;
  readonly version: string;
}

const KARPENTER = { repository: "oci://public.ecr.aws/karpenter", version: "1.14.1" };

/** Every upstream chart that ekstack installs, by the name of its release. */
export const CHARTS = {
  "aws-load-balancer-controller": {
    repository: "https://aws.github.io/eks-charts",
    chart: "aws-load-balancer-controller",
    version: "3.5.0",
  },
  "aws-node-termination-handler": {
    repository: "oci://public.ecr.aws/aws-ec2/helm",
    chart: "aws-node-termination-handler",
    version: "0.27.6",
  },
  "cert-manager": { repository: "oci://quay.io/jetstack/charts", chart: "cert-manager", version: "v1.21.1" },
  "cluster-autoscaler": {
    repository: "https://kubernetes.github.io/autoscaler",
    chart: "cluster-autoscaler",
    version: "9.59.0",
  },
  "external-dns": {
    repository: "https://kubernetes-sigs.github.io/external-dns/",
    chart: "external-dns",
    version: "1.21.1",
  },
  karpenter: { ...KARPENTER, chart: "karpenter" },
  "karpenter-crd": { ...KARPENTER, chart: "karpenter-crd" },
  "metrics-server": {
    repository: "https://kubernetes-sigs.github.io/metrics-server/",
    chart: "metrics-server",
    version: "3.13.1",
  },
  "nginx-ingress": { repository: "oci://ghcr.io/nginx/charts", chart: "nginx-ingress", version: "2.6.4" },
  "node-local-dns": { repository: "oci://ghcr.io/deliveryhero/helm-charts", chart: "node-local-dns", version: "2.9.2" },
  "nvidia-device-plugin": {
    repository: "https://nvidia.github.io/k8s-device-plugin",
    chart: "nvidia-device-plugin",
    version: "0.20.0",
  },
  "prometheus-node-exporter": {
    repository: "https://prometheus-community.github.io/helm-charts",
    chart: "prometheus-node-exporter",
    version: "4.56.1",
  },
} as const satisfies Record<string, Chart>;

/** Whether ekstack's add-on of this name is a Helm chart, and not an EKS add-on. */
export function isChart(name: string): boolean {
  return Object.hasOwn(CHARTS, name);
}
