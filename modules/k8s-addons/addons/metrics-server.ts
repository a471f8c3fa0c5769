import { SYSTEM_TOLERATIONS } from "../installer";
import { CHARTS } from "../versions";
import type { BuiltIn } from "./built-in";

export function metricsServer(addon: BuiltIn<"metrics-server">): void {
  addon.chart(CHARTS["metrics-server"], {
    image: { repository: addon.image("registry.k8s.io/metrics-server/metrics-server") },
    // On Fargate the kubelet shares the pod's address, and has the chart's own port.
    containerPort: 10251,
    podDisruptionBudget: { enabled: true, maxUnavailable: 1 },
    tolerations: SYSTEM_TOLERATIONS,
  });
}
