import { keptOff } from "../installer";
import { CHARTS } from "../versions";
import type { BuiltIn } from "./built-in";

export function prometheusNodeExporter(addon: BuiltIn<"prometheus-node-exporter">): void {
  addon.chart(CHARTS["prometheus-node-exporter"], {
    image: { registry: addon.image("quay.io") },
    hostRootFsMount: { enabled: true },
    affinity: keptOff("fargate"),
    tolerations: [{ operator: "Exists" }],
    resources: { requests: { cpu: "10m", memory: "32Mi" } },
  });
}
