import { randomBytes } from "node:crypto";
import * as Eks from "@aws-sdk/client-eks";
import { addFirstEntries } from "./access-entries";
import { checkRole } from "./account";
import { installDefaults } from "./addon-workloads";
import {
  checkControlPlaneSubnets,
  checkEndpointAccess,
  checkSecurityGroups,
  createClusterSecurityGroup,
  deleteInterfaces,
  placeInterfaces,
  serviceNetwork,
  subnetsOf,
  zonesOf,
} from "./cluster-network";
import {
  checkAutoMode,
  checkEncryption,
  mergedLogging,
  setAutoMode,
  startAutoMode,
  writeLogs,
} from "./cluster-settings";
import { check, checkName, checkOneOf, inUse, invalidRequest } from "./errors";
import { page } from "./page";
import { arnOf, type Call, type ClusterRecord, clusterNamed, type Input } from "./state";
import { checkedTags } from "./tags";
import { checkVersion, DEFAULT_VERSION } from "./versions";
import { begin, nearlyFinished } from "./work";

type Request = Input<Eks.CreateClusterRequest>;

async function plan({ account, region, caller }: Call, input: Request): Promise<ClusterRecord> {
  const { name, roleArn, version = DEFAULT_VERSION, resourcesVpcConfig: asked } = input;
  const { authenticationMode = "CONFIG_MAP", bootstrapClusterCreatorAdminPermissions } = input.accessConfig ?? {};
  const { supportType = "EXTENDED" } = input.upgradePolicy ?? {};
  checkName("name", name, 100);
  checkOneOf("authenticationMode", authenticationMode, Eks.AuthenticationMode);
  checkOneOf("supportType", supportType, Eks.SupportType);
  checkVersion(version, supportType);
  check(
    authenticationMode !== "CONFIG_MAP" || bootstrapClusterCreatorAdminPermissions !== false,
    "bootstrapClusterCreatorAdminPermissions must be true if cluster authentication mode is set to CONFIG_MAP",
  );
  check(
    !input.computeConfig?.enabled || input.bootstrapSelfManagedAddons !== true,
    "When EKS Auto Mode is enabled, bootstrapSelfManagedAddons must be set to false.",
  );
  await checkRole(account, roleArn, "eks.amazonaws.com");
  await checkEncryption(account, input.encryptionConfig);

  const subnets = await subnetsOf(account, asked.subnetIds);
  const vpcId = subnets[0]?.VpcId ?? "";
  const network = await serviceNetwork(account, vpcId, input.kubernetesNetworkConfig);
  checkControlPlaneSubnets(subnets, network.ipFamily);
  await checkSecurityGroups(account, asked.securityGroupIds, vpcId);
  const { endpointPublicAccess = true, endpointPrivateAccess = false, securityGroupIds = [], subnetIds } = asked;
  const open = endpointPublicAccess ? ["0.0.0.0/0"] : [];
  const publicAccessCidrs = asked.publicAccessCidrs?.length ? asked.publicAccessCidrs : open;
  const vpc = { vpcId, subnetIds, securityGroupIds, endpointPublicAccess, endpointPrivateAccess, publicAccessCidrs };
  checkEndpointAccess(vpc, network.ipFamily);

  const domain = region.startsWith("cn-") ? "amazonaws.com.cn" : "amazonaws.com";
  const issuer = `https://oidc.eks.${region}.${domain}/id/${randomBytes(16).toString("hex").toUpperCase()}`;
  const cluster: Eks.Cluster = {
    name,
    arn: arnOf(region, "cluster", name),
    createdAt: new Date(),
    status: "CREATING",
    version,
    platformVersion: "eks.1",
    roleArn,
    resourcesVpcConfig: vpc,
    kubernetesNetworkConfig: network,
    logging: mergedLogging(undefined, input.logging),
    identity: { oidc: { issuer } },
    certificateAuthority: {},
    health: { issues: [] },
    tags: checkedTags(input.tags),
    encryptionConfig: input.encryptionConfig?.length ? input.encryptionConfig : undefined,
    accessConfig: { authenticationMode },
    upgradePolicy: { supportType },
    zonalShiftConfig: input.zonalShiftConfig,
    remoteNetworkConfig: input.remoteNetworkConfig,
    deletionProtection: input.deletionProtection ?? false,
    controlPlaneScalingConfig: input.controlPlaneScalingConfig ?? { tier: "standard" },
  };
  await checkAutoMode(account, cluster, input);
  setAutoMode(cluster, input);
  return {
    name,
    region,
    account,
    cluster,
    creator: caller.principalArn,
    zones: zonesOf(subnets),
    accessEntries: new Map(),
    addons: new Map(),
    associations: new Map(),
    fargateProfiles: new Map(),
    identityProviders: new Map(),
    nodegroups: new Map(),
    updates: new Map(),
    interfaceIds: [],
  };
}

async function build(call: Call, record: ClusterRecord, input: Request): Promise<void> {
  const { cluster } = record;
  const clusterSecurityGroupId = await createClusterSecurityGroup(record);
  cluster.resourcesVpcConfig = { ...cluster.resourcesVpcConfig, clusterSecurityGroupId };
  await placeInterfaces(record);
  await writeLogs(record);
  if (cluster.accessConfig?.authenticationMode !== "CONFIG_MAP") {
    addFirstEntries(record, input.accessConfig?.bootstrapClusterCreatorAdminPermissions ?? true);
  }

  const running = Object.assign(record, { kubernetes: await call.startKubernetes(record) });
  await installDefaults(running, input.bootstrapSelfManagedAddons ?? !cluster.computeConfig?.enabled);
  await startAutoMode(running);
  cluster.endpoint = running.kubernetes.endpoint;
  cluster.certificateAuthority = { data: running.kubernetes.certificateAuthority };
  cluster.status = "ACTIVE";
}

async function demolish(call: Call, record: ClusterRecord): Promise<void> {
  await writeLogs(record);
  await record.kubernetes?.stop();
  await deleteInterfaces(record);
  // As on AWS, a group that something still uses is left behind.
  await record.account.ec2
    .deleteSecurityGroup({ GroupId: record.cluster.resourcesVpcConfig?.clusterSecurityGroupId })
    .catch((error: unknown) => call.log(`Cluster ${record.name} leaves its security group behind: ${error}`));
  call.clusters.delete(record.name);
}

function work(call: Call, { cluster, name }: ClusterRecord, job: () => Promise<void>): void {
  begin(cluster, job, ({ message }) => {
    call.log(`Cluster ${name} failed: ${message}`);
    cluster.status = "FAILED";
    cluster.health = { issues: [{ code: "InternalFailure", message }] };
  });
}

export const clusterActions = {
  async CreateCluster(call: Call, input: Request): Promise<Eks.CreateClusterResponse> {
    if (call.clusters.has(input.name)) throw inUse(`Cluster already exists with name: ${input.name}`);
    const record = await plan(call, input);
    call.clusters.set(input.name, record);
    work(call, record, () => build(call, record, input));
    return { cluster: record.cluster };
  },

  async DescribeCluster(call: Call, { name }: Input<Eks.DescribeClusterRequest>): Promise<Eks.DescribeClusterResponse> {
    await nearlyFinished(call.clusters.get(name)?.cluster);
    return { cluster: clusterNamed(call, name).cluster };
  },

  ListClusters(call: Call, input: Eks.ListClustersRequest): Eks.ListClustersResponse {
    const [clusters, nextToken] = page([...call.clusters.keys()].sort(), input);
    return { clusters, nextToken };
  },

  DeleteCluster(call: Call, { name }: Input<Eks.DeleteClusterRequest>): Eks.DeleteClusterResponse {
    const record = clusterNamed(call, name);
    const { cluster } = record;
    if (cluster.deletionProtection) throw invalidRequest(`Cluster ${name} has deletion protection enabled.`);
    if (record.nodegroups.size > 0) throw inUse("Cluster has nodegroups attached");
    if (record.fargateProfiles.size > 0) throw inUse("Cluster has Fargate profiles attached");
    if (cluster.status === "CREATING" || cluster.status === "UPDATING") {
      throw inUse(`Cannot delete because cluster ${name} currently has an update in progress`);
    }
    if (cluster.status !== "DELETING") work(call, record, () => demolish(call, record));
    cluster.status = "DELETING";
    return { cluster };
  },
};
