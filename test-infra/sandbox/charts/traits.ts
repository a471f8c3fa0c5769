/** Where a placeholder must be like its real chart for a deployment to succeed or fail as it would on AWS. */
export interface Traits {
  /** @default "Deployment" */
  readonly kind?: "DaemonSet" | "none";
  /** The real chart's defaults that bear on scheduling. */
  readonly values?: object;
  /** Custom resource types, as `group/version Kind plural scope`. */
  readonly resources?: readonly string[];
}

const CRITICAL = { key: "CriticalAddonsOnly", operator: "Exists" };
const GPU = { key: "nvidia.com/gpu.present", operator: "In", values: ["true"] };

export const TRAITS: Readonly<Record<string, Traits>> = {
  "aws-load-balancer-controller": {
    values: { replicaCount: 2 },
    resources: [
      "elbv2.k8s.aws/v1beta1 TargetGroupBinding targetgroupbindings Namespaced",
      "elbv2.k8s.aws/v1beta1 IngressClassParams ingressclassparams Cluster",
    ],
  },
  "cert-manager": {
    resources: [
      "cert-manager.io/v1 Certificate certificates Namespaced",
      "cert-manager.io/v1 Issuer issuers Namespaced",
      "cert-manager.io/v1 ClusterIssuer clusterissuers Cluster",
    ],
  },
  karpenter: { values: { replicas: 2, tolerations: [CRITICAL] } },
  "karpenter-crd": {
    kind: "none",
    resources: [
      "karpenter.sh/v1 NodePool nodepools Cluster",
      "karpenter.sh/v1 NodeClaim nodeclaims Cluster",
      "karpenter.k8s.aws/v1 EC2NodeClass ec2nodeclasses Cluster",
    ],
  },
  "node-local-dns": {
    kind: "DaemonSet",
    values: {
      tolerations: [CRITICAL, ...["NoExecute", "NoSchedule"].map((effect) => ({ effect, operator: "Exists" }))],
    },
  },
  "nvidia-device-plugin": {
    kind: "DaemonSet",
    values: {
      tolerations: [CRITICAL, { key: "nvidia.com/gpu", operator: "Exists", effect: "NoSchedule" }],
      affinity: {
        nodeAffinity: {
          requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms: [{ matchExpressions: [GPU] }] },
        },
      },
    },
  },
  "prometheus-node-exporter": {
    kind: "DaemonSet",
    values: { tolerations: [{ effect: "NoSchedule", operator: "Exists" }] },
  },
};

/** A definition that takes any fields: the sandbox does not have the real schemas. */
export function definitionOf(resource: string): object {
  const [group, name, kind, plural, scope] = resource.split(/[/ ]/);
  const schema = { openAPIV3Schema: { type: "object", "x-kubernetes-preserve-unknown-fields": true } };
  return {
    apiVersion: "apiextensions.k8s.io/v1",
    kind: "CustomResourceDefinition",
    metadata: { name: `${plural}.${group}` },
    spec: { group, scope, names: { kind, plural }, versions: [{ name, served: true, storage: true, schema }] },
  };
}
