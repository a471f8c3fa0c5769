import { randomUUID } from "node:crypto";
import type * as Eks from "@aws-sdk/client-eks";
import { ACCOUNT_ID } from "../world";
import { ignoreMissing, lastPart } from "./account";
import { check, checkOneOf, found, inUse, invalidRequest, notFound } from "./errors";
import { page } from "./page";
import {
  type AccessRecord,
  arnOf,
  type Call,
  type ClusterRecord,
  clusterNamed,
  type Input,
  partitionOf,
} from "./state";
import { checkedTags } from "./tags";

const POLICIES = `Admin AdminView ClusterAdmin Edit View SecretReader AutoNode Hybrid BlockStorage BlockStorageCluster
  Compute ComputeCluster LoadBalancing LoadBalancingCluster Networking NetworkingCluster ClusterInsights`
  .split(/\s+/)
  .map((name) => `AmazonEKS${name}Policy`);

const EC2_NODE = { username: "system:node:{{EC2PrivateDNSName}}", kubernetesGroups: ["system:nodes"] };
const SESSION_NODE = { username: "system:node:{{SessionName}}", kubernetesGroups: ["system:nodes"] };

export const NODE_IDENTITIES: Readonly<Record<string, typeof EC2_NODE>> = {
  EC2: SESSION_NODE,
  EC2_LINUX: EC2_NODE,
  EC2_WINDOWS: { ...EC2_NODE, kubernetesGroups: ["system:nodes", "eks:kube-proxy-windows"] },
  FARGATE_LINUX: { ...SESSION_NODE, kubernetesGroups: ["system:bootstrappers", "system:nodes", "system:node-proxier"] },
  HYBRID_LINUX: SESSION_NODE,
  HYPERPOD_LINUX: SESSION_NODE,
};

type NewEntry = Omit<Input<Eks.CreateAccessEntryRequest>, "clusterName">;
type Named = { clusterName: string; principalArn: string };

const policyArnOf = (region: string, name: string): string =>
  `arn:${partitionOf(region)}:eks::aws:cluster-access-policy/${name}`;

const defaultUsername = (arn: string): string =>
  arn.replace(/:iam::(\d+):role\/(?:.*\/)?(.+)$/, ":sts::$1:assumed-role/$2/{{SessionName}}");

export function addEntry({ accessEntries, name, region }: ClusterRecord, input: NewEntry): AccessRecord {
  const { principalArn, type = "STANDARD", kubernetesGroups = [], tags = {} } = input;
  const [, , , , account = "", resource = ""] = principalArn.split(":");
  const kind = resource.split("/")[0] ?? "";
  const entry: Eks.AccessEntry = {
    clusterName: name,
    principalArn,
    type,
    tags,
    accessEntryArn: arnOf(region, "access-entry", name, kind, account, lastPart(resource), randomUUID()),
    createdAt: new Date(),
    modifiedAt: new Date(),
    ...(NODE_IDENTITIES[type] ?? { kubernetesGroups, username: input.username || defaultUsername(principalArn) }),
  };
  const record = { entry, policies: new Map() };
  accessEntries.set(principalArn, record);
  return record;
}

export function associatePolicy(
  { region }: ClusterRecord,
  { policies }: AccessRecord,
  name: string,
  scope: Eks.AccessScope = { type: "cluster" },
): Eks.AssociatedAccessPolicy {
  const policyArn = policyArnOf(region, name);
  const accessScope = { namespaces: [], ...scope };
  const policy = { policyArn, accessScope, associatedAt: new Date(), modifiedAt: new Date() };
  policies.set(policyArn, policy);
  return policy;
}

/** What EKS adds when a cluster first takes access entries: one for itself, and one for the creator. */
export function addFirstEntries(record: ClusterRecord, withCreator: boolean): void {
  const role = "role/aws-service-role/eks.amazonaws.com/AWSServiceRoleForAmazonEKS";
  const principalArn = `arn:${partitionOf(record.region)}:iam::${ACCOUNT_ID}:${role}`;
  associatePolicy(
    record,
    addEntry(record, { principalArn, username: "eks:managed" }),
    "AmazonEKSClusterInsightsPolicy",
  );
  if (!withCreator) return;
  associatePolicy(record, addEntry(record, { principalArn: record.creator }), "AmazonEKSClusterAdminPolicy");
}

function clusterWithEntries(call: Call, name: string): ClusterRecord {
  const record = clusterNamed(call, name);
  if (record.cluster.accessConfig?.authenticationMode === "CONFIG_MAP") {
    throw invalidRequest(
      "The cluster's authentication mode must be set to one of [API, API_AND_CONFIG_MAP] to perform this operation.",
    );
  }
  return record;
}

const entryNamed = (call: Call, { clusterName, principalArn }: Named): AccessRecord =>
  found(
    clusterWithEntries(call, clusterName).accessEntries.get(principalArn),
    "The specified principalArn could not be found. You can view your available access entries with 'list-access-entries'.",
  );

async function checkPrincipal({ account: { iam }, region }: Call, arn: string, type: string): Promise<void> {
  const [, partition, account, kind] = /^arn:([\w-]+):iam::(\d{12}):(role(?=\/.)|user(?=\/.)|root$)/.exec(arn) ?? [];
  check(partition === partitionOf(region), "The principalArn parameter format is not valid");
  check(!arn.includes(":role/aws-service-role/"), "The principalArn cannot be a service-linked role");
  check(
    type === "STANDARD" || (kind === "role" && account === ACCOUNT_ID),
    `An access entry of type ${type} needs a role of the cluster's account`,
  );
  if (account !== ACCOUNT_ID || kind === "root") return;
  const principal =
    kind === "role"
      ? (await iam.getRole({ RoleName: lastPart(arn) }).catch(ignoreMissing))?.Role
      : (await iam.getUser({ UserName: lastPart(arn) }).catch(ignoreMissing))?.User;
  check(principal?.Arn === arn, "The specified principalArn is invalid: invalid principal.");
}

function checkIdentity(type: string, { username = "", kubernetesGroups = [] }: Partial<NewEntry>): void {
  check(
    type === "STANDARD" || (!username && kubernetesGroups.length === 0),
    `An access entry of type ${type} cannot have a username or kubernetesGroups`,
  );
  check(!/^(system|eks|aws|amazon|iam):/.test(username), `The username ${username} has a reserved prefix`);
  check(!/^[^:]*\{\{SessionName/.test(username), "A username must have a colon before {{SessionName}}");
  for (const group of kubernetesGroups) {
    check(group && !group.startsWith("system:"), `The kubernetes group name ${group} is invalid`);
  }
}

export const accessActions = {
  async CreateAccessEntry(
    call: Call,
    input: Input<Eks.CreateAccessEntryRequest>,
  ): Promise<Eks.CreateAccessEntryResponse> {
    const record = clusterWithEntries(call, input.clusterName);
    const { principalArn, type = "STANDARD" } = input;
    checkOneOf("type", type, ["STANDARD", ...Object.keys(NODE_IDENTITIES)]);
    checkIdentity(type, input);
    checkedTags(input.tags);
    await checkPrincipal(call, principalArn, type);
    if (record.accessEntries.has(principalArn)) {
      throw inUse("The specified access entry resource is already in use on this cluster.");
    }
    record.kubernetes?.wake();
    return { accessEntry: addEntry(record, input).entry };
  },

  DescribeAccessEntry(call: Call, input: Named): Eks.DescribeAccessEntryResponse {
    return { accessEntry: entryNamed(call, input).entry };
  },

  ListAccessEntries(call: Call, input: Input<Eks.ListAccessEntriesRequest>): Eks.ListAccessEntriesResponse {
    const matching = [...clusterWithEntries(call, input.clusterName).accessEntries]
      .filter(([, { policies }]) => !input.associatedPolicyArn || policies.has(input.associatedPolicyArn))
      .map(([arn]) => arn);
    const [accessEntries, nextToken] = page(matching.sort(), input);
    return { accessEntries, nextToken };
  },

  UpdateAccessEntry(call: Call, input: Input<Eks.UpdateAccessEntryRequest>): Eks.UpdateAccessEntryResponse {
    const { entry } = entryNamed(call, input);
    check(entry.type === "STANDARD", `An access entry of type ${entry.type} cannot be updated`);
    checkIdentity(entry.type, input);
    entry.kubernetesGroups = input.kubernetesGroups ?? [];
    entry.username = input.username || defaultUsername(input.principalArn);
    entry.modifiedAt = new Date();
    return { accessEntry: entry };
  },

  DeleteAccessEntry(call: Call, input: Named): void {
    entryNamed(call, input);
    const record = clusterNamed(call, input.clusterName);
    record.accessEntries.delete(input.principalArn);
    record.kubernetes?.wake();
  },

  AssociateAccessPolicy(call: Call, input: Input<Eks.AssociateAccessPolicyRequest>): Eks.AssociateAccessPolicyResponse {
    const { clusterName, principalArn, policyArn, accessScope } = input;
    const access = entryNamed(call, input);
    const { type = "" } = access.entry;
    check(["STANDARD", "EC2"].includes(type), `A policy cannot be associated with an access entry of type ${type}`);
    const name = POLICIES.find((each) => policyArnOf(call.region, each) === policyArn);
    if (!name) throw notFound("The specified policyArn could not be found.");
    checkOneOf("accessScope.type", accessScope.type ?? "", ["cluster", "namespace"]);
    check(
      (accessScope.type === "namespace") === !!accessScope.namespaces?.length,
      "Namespaces must be given for the scope namespace, and only for it",
    );
    const associatedAccessPolicy = associatePolicy(clusterNamed(call, clusterName), access, name, accessScope);
    return { clusterName, principalArn, associatedAccessPolicy };
  },

  DisassociateAccessPolicy(call: Call, input: Input<Eks.DisassociateAccessPolicyRequest>): void {
    if (!entryNamed(call, input).policies.delete(input.policyArn)) throw notFound("The policy is not associated.");
  },

  ListAssociatedAccessPolicies(
    call: Call,
    input: Input<Eks.ListAssociatedAccessPoliciesRequest>,
  ): Eks.ListAssociatedAccessPoliciesResponse {
    const [associatedAccessPolicies, nextToken] = page(entryNamed(call, input).policies.values(), input);
    return { clusterName: input.clusterName, principalArn: input.principalArn, associatedAccessPolicies, nextToken };
  },

  ListAccessPolicies({ region }: Call, input: Eks.ListAccessPoliciesRequest): Eks.ListAccessPoliciesResponse {
    const [names, nextToken] = page(POLICIES, input);
    return { accessPolicies: names.map((name) => ({ name, arn: policyArnOf(region, name) })), nextToken };
  },
};
