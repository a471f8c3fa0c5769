import { isPresent } from "../catalog";
import { SYSTEM_TOLERATIONS } from "../installer";
import { CHARTS } from "../versions";
import type { BuiltIn } from "./built-in";

const NLB = "service.beta.kubernetes.io/aws-load-balancer";

export function nginxIngress(addon: BuiltIn<"nginx-ingress">): void {
  const { site, cluster, settings } = addon;
  const byAutoMode = site.compute.autoModePools && !isPresent(site, "aws-load-balancer-controller");
  const ipv6 = cluster.ipFamily === "ipv6";
  addon.chart(CHARTS["nginx-ingress"], {
    controller: {
      image: { repository: addon.image("docker.io/nginx/nginx-ingress") },
      replicaCount: 2,
      podDisruptionBudget: { enabled: true, maxUnavailable: 1 },
      telemetryReporting: { enable: false },
      tolerations: SYSTEM_TOLERATIONS,
      service: {
        type: "LoadBalancer",
        loadBalancerClass: byAutoMode ? "eks.amazonaws.com/nlb" : undefined,
        annotations: {
          [`${NLB}-type`]: byAutoMode ? undefined : "external",
          [`${NLB}-nlb-target-type`]: "ip",
          [`${NLB}-scheme`]: settings.scheme ?? "internal",
          [`${NLB}-attributes`]: "load_balancing.cross_zone.enabled=true",
          [`${NLB}-ip-address-type`]: ipv6 ? "dualstack" : undefined,
        },
      },
    },
  });
}
