import type { EksClusterConfig } from "@cdktf/provider-aws/lib/eks-cluster";
import type { Network, Roles } from "../shared/interfaces";
import { autoModePools, type ClusterSettings, controlPlaneSubnets } from "./schema";

interface Surroundings {
  readonly network: Network;
  readonly roles: Roles;
  readonly keyArn?: string;
  readonly adopted?: boolean;
}

/** The settings, as `aws_eks_cluster` takes them. */
export function clusterArguments(
  settings: ClusterSettings,
  { network, roles, keyArn, adopted }: Surroundings,
): Omit<EksClusterConfig, "name"> {
  const subnets = Object.entries(controlPlaneSubnets(network))
    .filter(([zone]) => settings.zones?.includes(zone) ?? true)
    .sort(([a], [b]) => a.localeCompare(b));
  const isPublic = settings.publicAccessCidrs.length > 0;
  const pools = autoModePools(settings);
  // EKS wants Auto Mode's three parts switched together.
  const auto = settings.autoMode === undefined ? undefined : { enabled: pools !== undefined };
  const nodeRoleArn = pools?.length ? roles.autoModeNodeRoleArn : undefined;
  return {
    roleArn: roles.clusterRoleArn,
    deletionProtection: settings.deletionProtection,
    bootstrapSelfManagedAddons: false,
    accessConfig: { authenticationMode: settings.authenticationMode, bootstrapClusterCreatorAdminPermissions: false },
    vpcConfig: {
      subnetIds: settings.subnetIds ?? subnets.map(([, id]) => id),
      securityGroupIds: settings.securityGroupIds,
      endpointPrivateAccess: settings.privateAccess,
      endpointPublicAccess: isPublic,
      publicAccessCidrs: isPublic ? settings.publicAccessCidrs : undefined,
    },
    kubernetesNetworkConfig: {
      ipFamily: settings.ipFamily,
      serviceIpv4Cidr: settings.serviceCidr,
      elasticLoadBalancing: auto,
    },
    computeConfig: auto && { ...auto, nodePools: pools && [...pools], nodeRoleArn },
    storageConfig: auto && { blockStorage: auto },
    encryptionConfig: keyArn ? { resources: ["secrets"], provider: { keyArn } } : undefined,
    enabledClusterLogTypes: settings.logs ? settings.logs.types : [],
    upgradePolicy: { supportType: settings.supportType.toUpperCase() },
    // The provider cannot take this block away again.
    zonalShiftConfig:
      adopted && settings.zonalShift === undefined ? undefined : { enabled: settings.zonalShift ?? false },
  };
}
