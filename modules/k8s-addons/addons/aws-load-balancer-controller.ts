import { SYSTEM_TOLERATIONS } from "../installer";
import { CHARTS } from "../versions";
import type { BuiltIn } from "./built-in";
import { loadBalancerStatements } from "./load-balancer-policy";

export function awsLoadBalancerController(addon: BuiltIn<"aws-load-balancer-controller">): void {
  const { cluster, site } = addon;
  const unreachable = site.compute.isolated ? false : undefined;
  addon.chart(CHARTS["aws-load-balancer-controller"], {
    image: { repository: addon.image("public.ecr.aws/eks/aws-load-balancer-controller") },
    serviceAccount: addon.role({ statements: loadBalancerStatements(cluster.region) }),
    clusterName: cluster.name,
    // Pods cannot reach instance metadata, where it would look for these.
    region: cluster.region,
    vpcId: site.network.vpcId,
    // The only type that works on Fargate and with IPv6, and it saves a hop.
    defaultTargetType: "ip",
    defaultTags: cluster.tags,
    // These fail closed on every new Service and Ingress, so other charts would fail whenever the controller is down.
    enableServiceMutatorWebhook: false,
    // The chart spells it so.
    webhookConfig: { ingressValdationFailurePolicy: "Ignore" },
    // An upgrade would otherwise make a certificate that the running pods do not serve yet.
    keepTLSSecret: true,
    enableShield: unreachable,
    enableWaf: unreachable,
    enableWafv2: unreachable,
    podDisruptionBudget: { maxUnavailable: 1 },
    resources: { requests: { cpu: "50m", memory: "128Mi" } },
    tolerations: SYSTEM_TOLERATIONS,
  });
}
