import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parse } from "yaml";
import { type Json, synth } from "../../test-infra/support/synth";
import { readChanges } from "../plan/changes";
import { writeConfig } from "./config";
import { earlierConfig, writeNewFile } from "./file";
import { refuseUnfit, requireAdmin } from "./fitness";
import { ownershipWarnings } from "./tags";
import { findTakeovers } from "./takeovers";
import { requireImportsOnly } from "./verdict";

const ROLE = "arn:aws:iam::123456789012:role/";
const SSO = `${ROLE}aws-reserved/sso.amazonaws.com/AWSReservedSSO_Admin_0123`;
const SUBNETS = ["subnet-0123456789abcdef1", "subnet-0123456789abcdef2", "subnet-0123456789abcdef3"];
const WHERE = { name: "prod", region: "us-east-1" };
const policy = (name: string, namespaces?: string[]) => ({
  policyArn: `arn:aws:eks::aws:cluster-access-policy/AmazonEKS${name}Policy`,
  accessScope: { type: namespaces ? "namespace" : "cluster", namespaces: namespaces ?? [] },
});

const GROUP = {
  nodegroupName: "web",
  version: "1.33",
  amiType: "BOTTLEROCKET_ARM_64",
  capacityType: "SPOT",
  scalingConfig: { minSize: 1, maxSize: 5, desiredSize: 3 },
  subnets: SUBNETS.slice(1),
  nodeRole: `${ROLE}node`,
  launchTemplate: { id: "lt-0123456789abcdef0", name: "eksctl-prod", version: "3" },
  labels: { "alpha.eksctl.io/nodegroup-name": "web" },
  taints: [{ key: "web", effect: "NO_EXECUTE" }],
  updateConfig: { maxUnavailablePercentage: 33 },
  tags: { "aws:cloudformation:stack-name": "eksctl-prod-nodegroup-web", team: "web" },
};

/** As eksctl leaves a cluster, after some years. */
const INVENTORY: Json = {
  cluster: {
    name: "prod",
    status: "ACTIVE",
    version: "1.34",
    roleArn: `${ROLE}cluster`,
    accessConfig: { authenticationMode: "API_AND_CONFIG_MAP" },
    resourcesVpcConfig: {
      vpcId: "vpc-0123456789abcdef0",
      subnetIds: SUBNETS,
      endpointPublicAccess: false,
      endpointPrivateAccess: true,
      publicAccessCidrs: ["0.0.0.0/0"],
    },
    logging: {
      clusterLogging: [
        { enabled: true, types: ["audit"] },
        { enabled: false, types: ["api"] },
      ],
    },
    tags: { "aws:cloudformation:stack-name": "eksctl-prod-cluster", owner: "R&D" },
  },
  logGroup: { logGroupName: "/aws/eks/prod/cluster" },
  entries: [
    {
      principalArn: SSO,
      type: "STANDARD",
      username: "arn:aws:sts::123456789012:assumed-role/x/{{SessionName}}",
      policies: [policy("ClusterAdmin")],
    },
    {
      principalArn: `${ROLE}dev`,
      type: "STANDARD",
      username: "dev",
      policies: [policy("View"), policy("ClusterAdmin", ["dev"])],
    },
    { principalArn: `${ROLE}node`, type: "EC2_LINUX", policies: [] },
    {
      principalArn: `${ROLE}aws-service-role/eks.amazonaws.com/AWSServiceRoleForAmazonEKS`,
      type: "STANDARD",
      policies: [],
    },
  ],
  addons: [
    {
      addonName: "vpc-cni",
      addonVersion: "v1.19.0-eksbuild.1",
      configurationValues: 'env:\n  A: "${b}"\n',
      podIdentityAssociations: ["cni"],
    },
    { addonName: "metrics-server", addonVersion: "v0.8.0-eksbuild.1" },
  ],
  associations: [
    {
      associationArn: "cni",
      ownerArn: "vpc-cni",
      namespace: "kube-system",
      serviceAccount: "aws-node",
      roleArn: `${ROLE}cni`,
    },
    { associationId: "a-1", namespace: "apps", serviceAccount: "reports", roleArn: `${ROLE}reports` },
  ],
  groups: [GROUP],
  profiles: [
    {
      fargateProfileName: "jobs",
      podExecutionRoleArn: `${ROLE}pods`,
      subnets: [SUBNETS[1]],
      selectors: [{ namespace: "jobs" }],
    },
  ],
  subnets: [
    { id: SUBNETS[0], zone: "us-east-1a", isPublic: true },
    { id: SUBNETS[1], zone: "us-east-1a", isPublic: false },
    { id: SUBNETS[2], zone: "us-east-1b", isPublic: false },
  ],
};

const configOf = (changes: Json = {}) => parse(writeConfig({ ...INVENTORY, ...changes }, WHERE).text);

describe("the written config", () => {
  test("has a resource for each part that is taken over, and no other in AWS", () => {
    const config = configOf();
    const { stacks } = synth({ ...config, cluster: { publicAccessCidrs: [], ...config.cluster } });
    const takeovers = findTakeovers(INVENTORY, stacks);
    expect(takeovers.map(({ id }) => id)).toEqual([
      "prod",
      "/aws/eks/prod/cluster",
      `prod:${SSO}`,
      `prod#${SSO}#${policy("ClusterAdmin").policyArn}`,
      `prod:${ROLE}dev`,
      `prod#${ROLE}dev#${policy("View").policyArn}`,
      `prod#${ROLE}dev#${policy("ClusterAdmin").policyArn}`,
      "prod:web",
      "prod:jobs",
      "prod:vpc-cni",
      "prod:metrics-server",
      "prod,a-1",
    ]);
    const addresses = Object.values(stacks)
      .flatMap((stack) => Object.entries<Json>(stack.resource ?? {}))
      .filter(([type]) => /^(aws|helm)_/.test(type))
      .flatMap(([type, named]) => Object.keys(named).map((name) => `${type}.${name}`));
    expect(addresses.sort()).toEqual(takeovers.map(({ address }) => address).sort());
  });

  test("keeps an admin's path, and makes no admin of one whose policy holds in a namespace", () => {
    expect(configOf().access).toEqual({
      admins: [SSO],
      viewers: [`${ROLE}dev`],
      entries: [
        {
          principalArn: `${ROLE}dev`,
          username: "dev",
          policies: [{ name: "AmazonEKSClusterAdminPolicy", namespaces: ["dev"] }],
        },
      ],
    });
  });

  test("does not open an endpoint that is off, though EKS reports addresses for it", () => {
    expect(configOf().cluster.publicAccessCidrs).toBeUndefined();
  });

  test("holds a group at its version, with its own template", () => {
    expect(configOf().managedNodeGroups.web).toMatchObject({
      kubernetesVersion: "1.33",
      launchTemplate: { id: GROUP.launchTemplate.id, version: "3" },
      maxUnavailable: "33%",
      taints: { web: "NoExecute" },
      tags: { team: "web" },
    });
  });

  test("gives new nodes the CNI's policy only where the CNI has no role", () => {
    expect(configOf().iam.nodePolicyArns).toBeUndefined();
    expect(configOf({ addons: [] }).iam.nodePolicyArns).toEqual(["arn:aws:iam::aws:policy/AmazonEKS_CNI_Policy"]);
  });

  test("ignores a tag that it cannot hold, so that no apply removes it", () => {
    expect(configOf().aws.ignoreTags).toEqual(["owner"]);
  });

  test("leaves out a group that it cannot describe, and says why", () => {
    const groups = [GROUP, { ...GROUP, nodegroupName: "ancient", version: "1.25" }];
    const { text, omitted } = writeConfig({ ...INVENTORY, groups }, WHERE);
    expect(Object.keys(parse(text).managedNodeGroups)).toEqual(["web"]);
    expect(omitted.get("managedNodeGroups.ancient")).toContain("kubernetesVersion");
  });

  test("cannot be had for a version that ekstack does not run", () => {
    expect(() => configOf({ cluster: { ...INVENTORY.cluster, version: "1.28" } })).toThrow(/kubernetesVersion/);
  });
});

test("each CloudFormation stack that still owns a part is named", () => {
  expect(ownershipWarnings(INVENTORY)).toEqual([
    expect.stringContaining("eksctl-prod-cluster"),
    expect.stringContaining("eksctl-prod-nodegroup-web"),
  ]);
});

describe("a cluster is refused", () => {
  const connection = (changes: Json): Json => ({
    name: "prod",
    aws: { target: { region: "us-east-1" } },
    caller: { partition: "aws" },
    cluster: { ...INVENTORY.cluster, ...changes },
  });

  test.each([
    [{ accessConfig: undefined }, "authenticationMode=API_AND_CONFIG_MAP"],
    [{ status: "UPDATING" }, "UPDATING"],
    [{ tags: { "ekstack:state": "local" } }, "ekstack get config"],
    [{ outpostConfig: {} }, "Outpost"],
  ])("with %j", (changes, message) => {
    expect(() => refuseUnfit(connection(changes))).toThrow(message);
  });

  test("with no admin", () => {
    const entries = INVENTORY.entries.slice(1);
    expect(() => requireAdmin(connection({}), { ...INVENTORY, entries })).toThrow("aws eks associate-access-policy");
  });
});

describe("the plan", () => {
  const verdict = (type: string, actions: string[], before: Json, after: Json) => () => {
    const change: Json = { actions, before, after, importing: before && { id: "x" } };
    requireImportsOnly(readChanges("cluster", [{ address: `${type}.x`, mode: "managed", type, change } as Json]), "f");
  };

  test("may set what only Terraform holds", () => {
    expect(verdict("aws_eks_addon", ["update"], {}, { resolve_conflicts_on_update: "OVERWRITE" })).not.toThrow();
    expect(verdict("terraform_data", ["create"], null, {})).not.toThrow();
  });

  test.each<[string, string[], Json, Json, string]>([
    [
      "aws_eks_addon",
      ["update"],
      { addon_version: "v1" },
      { addon_version: "v2", preserve: true },
      '"v1" in AWS, "v2" by the config',
    ],
    [
      "aws_eks_addon",
      ["update"],
      { configuration_values: "a" },
      { configuration_values: "b" },
      "configuration_values: differs",
    ],
    ["aws_eks_cluster", ["delete", "create"], {}, {}, "replace"],
    ["aws_iam_role", ["create"], null, {}, "create"],
    ["aws_eks_node_group", ["delete"], {}, null, "delete"],
  ])("may not change %s by %j", (type, actions, before, after, message) => {
    expect(verdict(type, actions, before, after)).toThrow(message);
  });
});

describe("the file", () => {
  let file: string;
  beforeEach(() => {
    file = join(mkdtempSync(join(tmpdir(), "adopt-")), "cluster.yaml");
  });
  afterEach(() => rmSync(join(file, ".."), { recursive: true }));

  test("of an earlier run is gone on from, but only for its own cluster", () => {
    expect(earlierConfig(file, WHERE)).toBeUndefined();
    writeNewFile(file, writeConfig(INVENTORY, WHERE).text);
    expect(earlierConfig(file, WHERE)?.adopted).toBe(true);
    expect(() => earlierConfig(file, { ...WHERE, region: "eu-west-1" })).toThrow("already exists");
    expect(() => earlierConfig(file, { ...WHERE, state: { bucket: "other" } })).toThrow("state.bucket");
  });

  test("of anyone else is never written over", () => {
    writeFileSync(file, "mine");
    expect(() => earlierConfig(file, WHERE)).toThrow("already exists");
    expect(() => writeNewFile(file, "new")).toThrow("cannot be written");
    expect(readFileSync(file, "utf8")).toBe("mine");
    expect(readdirSync(join(file, ".."))).toEqual(["cluster.yaml"]);
  });
});
