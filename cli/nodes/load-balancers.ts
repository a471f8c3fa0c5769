import type { V1Service } from "@kubernetes/client-node" with { "resolution-mode": "import" };
import { ifExists, type Kubernetes } from "../kubernetes";

const TYPE = "service.beta.kubernetes.io/aws-load-balancer-type";

/** Whether some load balancer sends traffic through the nodes' ports, and so through a node that has no pods. */
export async function nodesCarryTraffic(kubernetes: Kubernetes): Promise<boolean> {
  const [services, ...bindings] = await Promise.all([
    kubernetes.list<V1Service>("/api/v1/services"),
    ...["elbv2.k8s.aws/v1beta1", "eks.amazonaws.com/v1"].map((api) =>
      ifExists(kubernetes.list<{ spec: { targetType?: string } }>(`/apis/${api}/targetgroupbindings`)),
    ),
  ]);
  // A Service that no controller claims belongs to EKS's own, which knows only instance targets.
  const unclaimed = ({ metadata, spec, status }: V1Service): boolean =>
    spec?.type === "LoadBalancer" &&
    !!status?.loadBalancer?.ingress?.length &&
    !spec.loadBalancerClass &&
    !["external", "nlb-ip"].includes(metadata?.annotations?.[TYPE] ?? "");
  return services.some(unclaimed) || bindings.flat().some((binding) => binding?.spec.targetType === "instance");
}
