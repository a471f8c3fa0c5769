import { noted, type Parts, some } from "../../config/draft";
import type { Config } from "../../config/spec";
import type { ClusterSettings } from "../../modules/cluster/schema";
import { zone as zoneSchema } from "../../modules/shared/values";
import type { Inventory } from "./inventory";
import { tagsOf } from "./tags";

type Cluster = NonNullable<Config["cluster"]>;
type Logs = Exclude<ClusterSettings["logs"], false>;

/** One subnet of each kind in each zone, for groups that are added later. */
export function vpcOf({ cluster, subnets }: Inventory): Parts<Config["vpc"]> {
  const byZone = (isPublic: boolean): Record<string, string> | undefined => {
    const fit = subnets.filter((subnet) => subnet.isPublic === isPublic && zoneSchema.safeParse(subnet.zone).success);
    const first = Object.fromEntries(fit.toReversed().map(({ zone, id }) => [zone, id]));
    return some(Object.fromEntries(Object.entries(first).sort()));
  };
  const privateSubnetIds = byZone(false);
  const note = 'The cluster uses no private subnet: give a new group "subnets: public", or list privateSubnetIds.';
  return {
    id: noted(cluster.resourcesVpcConfig?.vpcId ?? "", privateSubnetIds ? undefined : note),
    privateSubnetIds,
    publicSubnetIds: byZone(true),
  };
}

export function controlPlaneOf(inventory: Inventory): Parts<Cluster> {
  const { cluster } = inventory;
  const network = cluster.resourcesVpcConfig ?? {};
  const callers = network.endpointPublicAccess ? network.publicAccessCidrs : undefined;
  const open = callers?.includes("0.0.0.0/0")
    ? "The API is open to the whole internet. List your own addresses."
    : undefined;
  const auto = cluster.computeConfig;
  return {
    publicAccessCidrs: callers && noted(callers, open),
    privateAccess: network.endpointPrivateAccess
      ? undefined
      : noted(false, "Nodes join through the public endpoint. Remove this line before you narrow publicAccessCidrs."),
    // The block itself is left out: it can never change, and EKS takes some that ekstack does not.
    ipFamily: cluster.kubernetesNetworkConfig?.ipFamily === "ipv6" ? "ipv6" : undefined,
    subnetIds: network.subnetIds?.toSorted(),
    securityGroupIds: some(network.securityGroupIds?.toSorted() ?? []),
    deletionProtection:
      cluster.deletionProtection || noted(false, "Turn this on, so that no edit can delete or replace the cluster."),
    kmsKeyArn: cluster.encryptionConfig?.[0]?.provider?.keyArn ?? false,
    logs: logsOf(inventory),
    supportType: cluster.upgradePolicy?.supportType === "STANDARD" ? "standard" : "extended",
    zonalShift: cluster.zonalShiftConfig && (cluster.zonalShiftConfig.enabled ?? false),
    authenticationMode: cluster.accessConfig?.authenticationMode as Cluster["authenticationMode"],
    irsa: noted(false, "An IAM OIDC provider that the cluster already has stays as it is, and goes on working."),
    autoMode: auto?.enabled ? { nodePools: (auto.nodePools ?? []) as ("general-purpose" | "system")[] } : undefined,
    clusterTags: tagsOf(cluster),
  };
}

function logsOf({ cluster, logGroup }: Inventory): Parts<Cluster["logs"]> {
  const types = (cluster.logging?.clusterLogging ?? []).flatMap((setup) => (setup.enabled && setup.types) || []);
  if (!logGroup && types.length === 0) return false;
  return {
    types,
    retentionDays: (logGroup?.retentionInDays ?? 0) as Logs["retentionDays"],
    kmsKeyArn: logGroup?.kmsKeyId ?? false,
    tags: tagsOf(logGroup),
  };
}
