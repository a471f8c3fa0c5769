import { isDeepStrictEqual } from "node:util";
import * as Eks from "@aws-sdk/client-eks";
import { addFirstEntries } from "./access-entries";
import {
  checkControlPlaneSubnets,
  checkEndpointAccess,
  checkSecurityGroups,
  placeInterfaces,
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
import { check, checkOneOf, found, inUse, invalid, invalidRequest } from "./errors";
import { insightsOf } from "./insights";
import { admitManagedRoles } from "./managed-roles";
import { page } from "./page";
import { type Call, clusterNamed, type Input, type RunningCluster, runningCluster } from "./state";
import { checkVersion, minorOf } from "./versions";
import { nearlyFinished, startUpdate, type UpdateProps } from "./work";

type Request = Input<Eks.UpdateClusterConfigRequest>;

interface Change {
  readonly params: UpdateProps["params"];
  apply(): unknown;
}

/** Checks one kind of update. Undefined when the request is not of that kind. */
type Kind = (record: RunningCluster, input: Request) => Promise<Change | undefined>;

const MODES = ["CONFIG_MAP", "API_AND_CONFIG_MAP", "API"];

const sameSet = (a: string[] = [], b: string[] = []): boolean => isDeepStrictEqual(new Set(a), new Set(b));

function plain(key: keyof Request & keyof Eks.Cluster, param: Eks.UpdateParamType): Kind {
  return async ({ cluster }, { [key]: value }) =>
    value === undefined
      ? undefined
      : { params: { [param]: value }, apply: () => Object.assign(cluster, { [key]: value }) };
}

const KINDS: Partial<Record<Eks.UpdateType, Kind>> = {
  DeletionProtectionUpdate: plain("deletionProtection", "DeletionProtection"),
  ZonalShiftConfigUpdate: plain("zonalShiftConfig", "ZonalShiftConfig"),
  RemoteNetworkConfigUpdate: plain("remoteNetworkConfig", "RemoteNetworkConfig"),
  ControlPlaneScalingConfigUpdate: plain("controlPlaneScalingConfig", "UpdatedTier"),

  async UpgradePolicyUpdate(record, input): Promise<Change | undefined> {
    checkOneOf("supportType", input.upgradePolicy?.supportType, Eks.SupportType);
    checkVersion(record.cluster.version ?? "", input.upgradePolicy?.supportType);
    return plain("upgradePolicy", "UpgradePolicy")(record, input);
  },

  async LoggingUpdate(record, input): Promise<Change | undefined> {
    if (!input.logging) return undefined;
    const logging = mergedLogging(record.cluster.logging, input.logging);
    check(!isDeepStrictEqual(logging, record.cluster.logging), "No changes needed for the logging config provided");
    const apply = (): Promise<void> => {
      record.cluster.logging = logging;
      return writeLogs(record);
    };
    return { params: { ClusterLogging: input.logging }, apply };
  },

  async AccessConfigUpdate(record, { accessConfig: { authenticationMode } = {} }): Promise<Change | undefined> {
    if (!authenticationMode) return undefined;
    const from = record.cluster.accessConfig?.authenticationMode ?? "";
    const isNext = MODES.indexOf(authenticationMode) === MODES.indexOf(from) + 1;
    check(isNext, `Unsupported authentication mode update from ${from} to ${authenticationMode}`);
    const apply = async (): Promise<void> => {
      record.cluster.accessConfig = { authenticationMode };
      if (from === "CONFIG_MAP") addFirstEntries(record, true);
      await admitManagedRoles(record);
    };
    return { params: { AuthenticationMode: authenticationMode }, apply };
  },

  async EndpointAccessUpdate({ cluster }, { resourcesVpcConfig: asked = {} }): Promise<Change | undefined> {
    if ((asked.endpointPrivateAccess ?? asked.endpointPublicAccess ?? asked.publicAccessCidrs) === undefined) {
      return undefined;
    }
    const current = cluster.resourcesVpcConfig ?? {};
    const next = { ...current, ...asked };
    if (next.endpointPublicAccess && !next.publicAccessCidrs?.length) next.publicAccessCidrs = ["0.0.0.0/0"];
    checkEndpointAccess(next, cluster.kubernetesNetworkConfig?.ipFamily);
    check(
      next.endpointPrivateAccess !== current.endpointPrivateAccess ||
        next.endpointPublicAccess !== current.endpointPublicAccess ||
        !sameSet(next.publicAccessCidrs, current.publicAccessCidrs),
      "Cluster is already at the desired configuration",
    );
    const params = {
      EndpointPrivateAccess: next.endpointPrivateAccess,
      EndpointPublicAccess: next.endpointPublicAccess,
      PublicAccessCidrs: next.publicAccessCidrs,
    };
    return { params, apply: () => Object.assign(current, next) };
  },

  async VpcConfigUpdate(record, { resourcesVpcConfig: asked = {} }): Promise<Change | undefined> {
    if (!asked.subnetIds && !asked.securityGroupIds) return undefined;
    const { account, cluster, zones } = record;
    const next = { ...cluster.resourcesVpcConfig, ...asked };
    const subnets = await subnetsOf(account, next.subnetIds, next.vpcId);
    check(
      sameSet(zonesOf(subnets), [...zones]),
      `Provided subnets belong to the AZs '${zonesOf(subnets)}'. But they should belong to the exact set of AZs ` +
        `'${zones}' in which subnets were provided during cluster creation.`,
    );
    checkControlPlaneSubnets(subnets, cluster.kubernetesNetworkConfig?.ipFamily);
    await checkSecurityGroups(account, next.securityGroupIds, next.vpcId);
    const apply = (): Promise<void> => {
      cluster.resourcesVpcConfig = next;
      return placeInterfaces(record);
    };
    return { params: { Subnets: asked.subnetIds, SecurityGroups: asked.securityGroupIds }, apply };
  },

  async AutoModeUpdate(record, input): Promise<Change | undefined> {
    if (!input.computeConfig && !input.storageConfig && !input.kubernetesNetworkConfig) return undefined;
    await checkAutoMode(record.account, record.cluster, input);
    const apply = (): Promise<void> => {
      setAutoMode(record.cluster, input);
      return startAutoMode(record);
    };
    return { params: { ComputeConfig: input.computeConfig, StorageConfig: input.storageConfig }, apply };
  },
};

/** A cluster takes one update at a time. */
export function idleCluster(call: Call, name: string): RunningCluster {
  const record = runningCluster(call, name);
  if (record.cluster.status === "UPDATING") throw inUse(`Cluster ${name} currently has an update in progress`);
  return record;
}

async function checkUpgrade(record: RunningCluster, force: boolean | undefined): Promise<void> {
  const { account, cluster, nodegroups } = record;
  for (const [name, { nodegroup }] of nodegroups) {
    if (nodegroup.amiType !== "CUSTOM" && nodegroup.version !== cluster.version) {
      throw invalidRequest(`Nodegroup ${name} must be updated to match cluster version ${cluster.version} first`);
    }
  }
  const subnets = await subnetsOf(account, cluster.resourcesVpcConfig?.subnetIds);
  if (subnets.every(({ AvailableIpAddressCount = 0 }) => AvailableIpAddressCount < 5)) {
    throw invalidRequest("The cluster's subnets need at least 5 free addresses for an update");
  }
  const blocking = (await insightsOf(record)).find(({ insightStatus }) => insightStatus?.status === "ERROR");
  if (blocking && !force) throw invalidRequest(`The upgrade is blocked by the insight "${blocking.name}"`);
}

export const clusterUpdateActions = {
  async UpdateClusterConfig(call: Call, input: Request): Promise<Eks.UpdateClusterConfigResponse> {
    const record = idleCluster(call, input.name);
    const changes: (Change & { type: Eks.UpdateType })[] = [];
    for (const [type, kind] of Object.entries(KINDS)) {
      const change = await kind(record, input);
      if (change) changes.push({ ...change, type: type as Eks.UpdateType });
    }
    const [change, another] = changes;
    check(change, "The type for cluster update was not provided.");
    check(!another, "Only one type of update can be allowed.");
    return { update: startUpdate(record, { ...change, subject: record.cluster }, change.apply) };
  },

  async UpdateClusterVersion(
    call: Call,
    { name, version, force }: Input<Eks.UpdateClusterVersionRequest>,
  ): Promise<Eks.UpdateClusterVersionResponse> {
    const record = idleCluster(call, name);
    const { cluster } = record;
    const from = cluster.version;
    checkVersion(version, undefined);
    const isRollback = version === record.upgradedFrom;
    if (!isRollback && minorOf(version) !== minorOf(from) + 1) {
      throw invalid(`Unsupported Kubernetes minor version update from ${from} to ${version}`);
    }
    if (!isRollback) await checkUpgrade(record, force);
    const type = isRollback ? "VersionRollback" : "VersionUpdate";
    const params = { Version: version, PlatformVersion: cluster.platformVersion };
    const update = startUpdate(record, { type, params, subject: cluster }, () => {
      cluster.version = version;
      record.upgradedFrom = isRollback ? undefined : from;
    });
    return { update };
  },

  async AssociateEncryptionConfig(
    call: Call,
    { clusterName, encryptionConfig }: Input<Eks.AssociateEncryptionConfigRequest>,
  ): Promise<Eks.AssociateEncryptionConfigResponse> {
    const record = idleCluster(call, clusterName);
    const subject = record.cluster;
    check(!subject.encryptionConfig, "Encryption is already enabled, and its key cannot be changed");
    await checkEncryption(record.account, encryptionConfig);
    const params = { EncryptionConfig: encryptionConfig };
    const apply = (): unknown => Object.assign(subject, { encryptionConfig });
    return { update: startUpdate(record, { type: "AssociateEncryptionConfig", params, subject }, apply) };
  },

  async DescribeUpdate(call: Call, input: Input<Eks.DescribeUpdateRequest>): Promise<Eks.DescribeUpdateResponse> {
    const update = found(
      updatesOf(call, input).find(({ id }) => id === input.updateId),
      `No update found for ID: ${input.updateId}`,
    );
    await nearlyFinished(update);
    return { update };
  },

  ListUpdates(call: Call, input: Input<Eks.ListUpdatesRequest>): Eks.ListUpdatesResponse {
    const [updates, nextToken] = page(updatesOf(call, input), input);
    return { updateIds: updates.map(({ id = "" }) => id), nextToken };
  },
};

/** Those of a node group or an add-on are found only by naming it. */
function updatesOf(call: Call, { name, nodegroupName, addonName }: Input<Eks.ListUpdatesRequest>): Eks.Update[] {
  return [...clusterNamed(call, name).updates.values()]
    .filter((each) => each.nodegroupName === nodegroupName && each.addonName === addonName)
    .map(({ update }) => update);
}
