import { sortedEntries, taintsOf } from "../../node/labels";
import type { Site } from "../installer";
import { merge } from "../values";
import type { Values } from "../workloads/schema";
import type { NodePoolSettings } from "./schema";

interface Launch extends Pick<Site, "cluster" | "network"> {
  readonly instanceProfile: string;
  readonly securityGroupIds: readonly string[];
}

/** An EC2NodeClass and a NodePool, both named as the pool. */
export function nodePoolObjects(name: string, pool: NodePoolSettings, launch: Launch): object[] {
  const metadata = { name };
  return [
    {
      apiVersion: "karpenter.k8s.aws/v1",
      kind: "EC2NodeClass",
      metadata,
      spec: merge(nodeClass(pool, launch), pool.nodeClass),
    },
    { apiVersion: "karpenter.sh/v1", kind: "NodePool", metadata, spec: merge(nodePool(name, pool), pool.nodePool) },
  ];
}

function nodeClass(pool: NodePoolSettings, { cluster, network, instanceProfile, securityGroupIds }: Launch): Values {
  const disk = (deviceName: string, size: number): object => ({
    deviceName,
    ebs: { volumeSize: `${size}Gi`, volumeType: "gp3", encrypted: true, deleteOnTermination: true },
  });
  const subnets = sortedEntries(network.privateSubnetIds).filter(([zone]) => pool.zones?.includes(zone) ?? true);
  return {
    amiSelectorTerms: [{ alias: `${pool.os}@${pool.amiVersion}` }],
    instanceProfile,
    subnetSelectorTerms: subnets.map(([, id]) => ({ id })),
    securityGroupSelectorTerms: [cluster.securityGroupId, ...securityGroupIds].map((id) => ({ id })),
    blockDeviceMappings:
      pool.os === "bottlerocket"
        ? [disk("/dev/xvda", 4), disk("/dev/xvdb", pool.volumeSize)]
        : [disk("/dev/xvda", pool.volumeSize)],
    metadataOptions: {
      httpTokens: "required",
      httpPutResponseHopLimit: 1,
      httpProtocolIPv6: cluster.ipFamily === "ipv6" ? "enabled" : undefined,
    },
    tags: cluster.tags,
  };
}

function nodePool(name: string, pool: NodePoolSettings): Values {
  const oneOf = (key: string, values: readonly string[]): object => ({ key, operator: "In", values });
  const types = pool.instanceTypes
    ? [oneOf("node.kubernetes.io/instance-type", pool.instanceTypes)]
    : [
        oneOf("karpenter.k8s.aws/instance-category", ["c", "m", "r"]),
        { key: "karpenter.k8s.aws/instance-generation", operator: "Gt", values: ["4"] },
      ];
  // Karpenter takes a newer image for drift, and would replace every node on the day that AWS publishes one.
  const unplanned = pool.amiVersion === "latest" ? [{ nodes: "0", reasons: ["Drifted"] }] : [];
  return {
    template: {
      metadata: { labels: pool.labels },
      spec: {
        nodeClassRef: { group: "karpenter.k8s.aws", kind: "EC2NodeClass", name },
        requirements: [
          oneOf("karpenter.sh/capacity-type", pool.capacity === "mixed" ? ["spot", "on-demand"] : [pool.capacity]),
          oneOf("kubernetes.io/arch", [pool.architecture === "arm64" ? "arm64" : "amd64"]),
          ...types,
        ],
        taints: taintsOf(pool).map(({ key, value, effect }) => ({ key, value: value || undefined, effect })),
        expireAfter: "720h",
      },
    },
    limits: pool.limits,
    disruption: {
      consolidationPolicy: "WhenEmptyOrUnderutilized",
      consolidateAfter: "5m",
      budgets: [{ nodes: "10%" }, ...unplanned],
    },
  };
}
