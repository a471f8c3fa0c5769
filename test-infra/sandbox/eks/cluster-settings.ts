/** The settings that a cluster takes both when it is made and later. */
import { randomBytes } from "node:crypto";
import {
  type Cluster,
  type CreateClusterRequest,
  type EncryptionConfig,
  type Logging,
  LogType,
} from "@aws-sdk/client-eks";
import { installAutoModeKinds } from "../kubernetes/auto-mode";
import { addEntry, associatePolicy } from "./access-entries";
import { type Account, checkRole, ignoreMissing } from "./account";
import { check, checkOneOf } from "./errors";
import type { ClusterRecord, RunningCluster } from "./state";

export type AutoModeRequest = Pick<CreateClusterRequest, "computeConfig" | "storageConfig" | "kubernetesNetworkConfig">;

const enabledLogs = (logging?: Logging): LogType[] =>
  logging?.clusterLogging?.flatMap(({ enabled, types = [] }) => (enabled ? types : [])) ?? [];

export function mergedLogging(current: Logging | undefined, change: Logging = {}): Logging {
  const on = new Set(enabledLogs(current));
  for (const { enabled, types = [] } of change.clusterLogging ?? []) {
    for (const type of types) {
      checkOneOf("A log type", type, LogType);
      if (enabled) on.add(type);
      else on.delete(type);
    }
  }
  const setups = [true, false].map((enabled) => ({
    enabled,
    types: Object.values(LogType).filter((type) => on.has(type) === enabled),
  }));
  return { clusterLogging: setups.filter(({ types }) => types.length > 0) };
}

/** A control plane that logs makes its log group whenever that is missing, with no retention and no tags. */
export async function writeLogs({ account, cluster, name }: ClusterRecord): Promise<void> {
  if (enabledLogs(cluster.logging).length === 0) return;
  const logGroupName = `/aws/eks/${name}/cluster`;
  await account.logs.createLogGroup({ logGroupName }).catch((error: Error) => {
    if (error.name !== "ResourceAlreadyExistsException") throw error;
  });
  const stream = { logGroupName, logStreamName: `kube-apiserver-${randomBytes(16).toString("hex")}` };
  await account.logs.createLogStream(stream);
  const message = `The control plane of ${name} is ${cluster.status}.`;
  await account.logs.putLogEvents({ ...stream, logEvents: [{ timestamp: Date.now(), message }] });
}

export async function checkEncryption({ kms }: Account, configs: EncryptionConfig[] = []): Promise<void> {
  check(configs.length <= 1, "encryptionConfig can have at most one entry");
  for (const { resources = [], provider: { keyArn = "" } = {} } of configs) {
    const onlySecrets = resources.every((each) => each === "secrets");
    check(onlySecrets, "Only secrets can be named in encryptionConfig");
    check(/^arn:[\w-]+:kms:/.test(keyArn), "The keyArn in encryptionConfig is not the ARN of a key");
    const key = (await kms.describeKey({ KeyId: keyArn }).catch(ignoreMissing))?.KeyMetadata;
    check(key?.KeyState === "Enabled", `The key ${keyArn} is missing, disabled or pending deletion`);
    check(key.KeyUsage !== "SIGN_VERIFY", `The key ${keyArn} must be a symmetric encryption key`);
  }
}

export async function checkAutoMode(account: Account, cluster: Cluster, request: AutoModeRequest): Promise<void> {
  const { enabled = false, nodePools = [], nodeRoleArn } = request.computeConfig ?? {};
  const others = [request.storageConfig?.blockStorage, request.kubernetesNetworkConfig?.elasticLoadBalancing];
  check(
    others.every((each) => (each?.enabled ?? false) === enabled),
    "For EKS Auto Mode, please ensure that all required configs, including computeConfig, kubernetesNetworkConfig, " +
      "and blockStorage are all either fully enabled or fully disabled.",
  );
  if (!enabled) return check(nodePools.length === 0, "nodePools cannot be set while Auto Mode is disabled");

  const mode = cluster.accessConfig?.authenticationMode;
  check(mode !== "CONFIG_MAP", "EKS Auto Mode needs the authentication mode API or API_AND_CONFIG_MAP");
  for (const pool of nodePools) checkOneOf("A node pool", pool, ["general-purpose", "system"]);
  check(nodePools.length > 0 === !!nodeRoleArn, "nodePools and nodeRoleArn must be provided together");
  const before = cluster.computeConfig?.nodeRoleArn;
  check(!before || !nodeRoleArn || before === nodeRoleArn, "nodeRoleArn cannot be changed once Auto Mode is enabled");
  await checkRole(account, cluster.roleArn ?? "", "eks.amazonaws.com", ["sts:AssumeRole", "sts:TagSession"]);
  if (nodeRoleArn) await checkRole(account, nodeRoleArn, "ec2.amazonaws.com");
}

export function setAutoMode(cluster: Cluster, { computeConfig, storageConfig }: AutoModeRequest): void {
  const enabled = computeConfig?.enabled ?? false;
  cluster.kubernetesNetworkConfig = { ...cluster.kubernetesNetworkConfig, elasticLoadBalancing: { enabled } };
  if (computeConfig) cluster.computeConfig = { nodePools: [], ...computeConfig, enabled };
  if (storageConfig) cluster.storageConfig = { blockStorage: { enabled } };
}

export async function startAutoMode(record: RunningCluster): Promise<void> {
  const { enabled, nodeRoleArn } = record.cluster.computeConfig ?? {};
  if (enabled) await installAutoModeKinds(record.kubernetes.client);
  if (nodeRoleArn && !record.accessEntries.has(nodeRoleArn)) {
    associatePolicy(record, addEntry(record, { principalArn: nodeRoleArn, type: "EC2" }), "AmazonEKSAutoNodePolicy");
  }
}
