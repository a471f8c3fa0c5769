import { runsOnFargate } from "../catalog";
import type { BuiltIn } from "./built-in";

/** It tolerates the system group's taint by itself. */
export function coredns(addon: BuiltIn<"coredns">): void {
  // A fixed count and autoscaling would fight.
  const fixed = addon.settings.values?.replicaCount !== undefined;
  addon.eksAddon({
    autoScaling: fixed ? { enabled: false } : { enabled: true, minReplicas: 2, maxReplicas: 100 },
    podDisruptionBudget: { enabled: true, maxUnavailable: 1 },
    computeType: runsOnFargate(addon.site, "coredns") ? "Fargate" : undefined,
  });
}
