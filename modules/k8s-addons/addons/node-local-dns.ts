import { keptOff } from "../installer";
import { CHARTS } from "../versions";
import type { BuiltIn } from "./built-in";

/** It answers at the cluster's DNS address on each node, so pods and kubelets need no change. */
export function nodeLocalDns(addon: BuiltIn<"node-local-dns">): void {
  addon.chart(CHARTS["node-local-dns"], {
    image: { repository: addon.image("registry.k8s.io/dns/k8s-dns-node-cache") },
    // Unbound, it would answer anyone who reaches the node.
    config: { dnsServer: addon.cluster.dnsAddress, bindIp: true },
    // Auto Mode's nodes have a cache of their own.
    affinity: keptOff("fargate", "auto"),
  });
}
