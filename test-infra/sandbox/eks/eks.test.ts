import { EKS } from "@aws-sdk/client-eks";
import { joinRefusal } from "../kubernetes/join";
import { callerOfToken } from "../kubernetes/token";
import { readUserData } from "../kubernetes/user-data";
import { EksApi } from "./service";

const region = "us-east-1";
const credentials = { accessKeyId: "KEY", secretAccessKey: "secret" };
const role = (name) => `arn:aws:iam::123456789012:role/${name}`;
const caller = { arn: "arn:aws:sts::123456789012:assumed-role/admin/me", principalArn: role("admin") };
const TRUSTED = { admin: "", cluster: "eks", node: "ec2", pod: "pods.eks", fargate: "eks-fargate-pods" };
const subnet = (SubnetId, zone, more = {}) => ({
  ...{ SubnetId, AvailabilityZone: region + zone, VpcId: "vpc", AvailableIpAddressCount: 100 },
  ...more,
});
const SUBNETS = [
  ...["a", "b", "c"].map((zone) => subnet(zone, zone)),
  subnet("a2", "a"),
  subnet("public", "b"),
  subnet("refused", "e", { AvailabilityZoneId: "use1-az3" }),
  subnet("full", "b", { AvailableIpAddressCount: 5 }),
  subnet("foreign", "b", { VpcId: "other" }),
];
const TEMPLATES = {
  plain: {},
  custom: { ImageId: "ami-own" },
  typed: { InstanceType: "m6i.large" },
  profiled: { IamInstanceProfile: { Name: "own" } },
};

/** An account with just enough in it. Calls that are not listed succeed and say nothing. */
const service = (answers) => new Proxy({}, { get: (_, action) => async (input) => answers[action]?.(input) ?? {} });
const account = {
  ec2: service({
    describeSubnets: ({ Filters }) => ({
      Subnets: SUBNETS.filter((each) => Filters[0].Values.includes(each.SubnetId)),
    }),
    describeVpcs: () => ({ Vpcs: [{ CidrBlockAssociationSet: [{ CidrBlock: "10.0.0.0/16" }] }] }),
    describeRouteTables: () => ({
      RouteTables: [{ Associations: [{ SubnetId: "public" }], Routes: [{ GatewayId: "igw-1" }] }],
    }),
    describeInstanceTypes: ({ InstanceTypes: [InstanceType] }) => ({
      InstanceTypes: [{ InstanceType, ProcessorInfo: { SupportedArchitectures: ["x86_64"] } }],
    }),
    describeLaunchTemplateVersions: ({ LaunchTemplateId }) => ({
      LaunchTemplateVersions: [{ LaunchTemplateId, VersionNumber: 1, LaunchTemplateData: TEMPLATES[LaunchTemplateId] }],
    }),
  }),
  iam: service({
    getRole: ({ RoleName }) => {
      const Principal = { Service: `${TRUSTED[RoleName]}.amazonaws.com` };
      const Statement = { Effect: "Allow", Action: ["sts:AssumeRole", "sts:TagSession"], Principal };
      const Role = { Arn: role(RoleName), AssumeRolePolicyDocument: JSON.stringify({ Statement }) };
      return RoleName in TRUSTED ? { Role } : {};
    },
  }),
  ssm: service({ getParameter: () => ({ Parameter: { Value: "newest" } }) }),
  ...{ autoscaling: service({}), kms: service({}), logs: service({}) },
};
const empty = new Map();
const kubernetes = {
  client: service({}),
  nodes: empty,
  pods: empty,
  deployments: empty,
  machines: { refusals: empty },
  wake() {},
  stop() {},
};
const api = new EksApi({ log() {}, accountIn: () => account, startKubernetes: async () => kubernetes });

/** The real SDK, with no socket between it and the API. */
const eks = new EKS({
  region,
  credentials,
  endpoint: "http://eks.invalid",
  requestHandler: {
    async handle({ method, path, query, body }) {
      const url = new URL(path, "http://eks.invalid");
      for (const [key, values] of Object.entries(query))
        for (const each of [values].flat()) url.searchParams.append(key, each);
      const answer = await api.handle({
        method,
        url,
        region,
        caller,
        body: Buffer.from(typeof body === "string" ? body : new Uint8Array(body ?? [])),
      });
      return { response: { statusCode: answer.status, headers: answer.headers, body: Buffer.from(answer.body) } };
    },
  },
});

const base = { roleArn: role("cluster"), resourcesVpcConfig: { subnetIds: ["a", "b"] } };
const withEntries = { accessConfig: { authenticationMode: "API" } };
const network = (more) => ({ resourcesVpcConfig: { ...base.resourcesVpcConfig, ...more } });
let made = 0;

async function cluster(settings = {}) {
  const name = `c${++made}`;
  await eks.createCluster({ ...base, name, ...settings });
  return (await eks.describeCluster({ name })).cluster;
}
const finish = async (name, started) =>
  (await eks.describeUpdate({ name, updateId: (await started).update.id })).update;

describe("a cluster", () => {
  test("has the API's defaults, which are not the console's", async () => {
    const { name, ...defaults } = await cluster();
    expect(defaults).toMatchObject({
      status: "ACTIVE",
      accessConfig: { authenticationMode: "CONFIG_MAP" },
      upgradePolicy: { supportType: "EXTENDED" },
      kubernetesNetworkConfig: { serviceIpv4Cidr: "172.20.0.0/16" },
      resourcesVpcConfig: { endpointPrivateAccess: false, publicAccessCidrs: ["0.0.0.0/0"] },
    });
    await expect(eks.listAccessEntries({ clusterName: name })).rejects.toThrow("authentication mode");
  });

  test.each([
    [{ name: "-a" }, "start with a letter"],
    [{ version: "1.31" }, "unsupported Kubernetes version"],
    [{ version: "1.33", upgradePolicy: { supportType: "STANDARD" } }, "extended support"],
    [{ roleArn: role("nobody") }, "could not be found"],
    [{ roleArn: role("node") }, "trust policy"],
    [{ roleArn: undefined }, "roleArn is required"],
    [network({ subnetIds: ["a", "a2"] }), "two different AZs"],
    [network({ subnetIds: ["a", "refused"] }), "us-east-1e"],
    [network({ subnetIds: ["a", "full"] }), "6 free addresses"],
    [network({ subnetIds: ["a", "foreign"] }), "VPC"],
    [network({ endpointPublicAccess: false }), "cannot both be false"],
    [network({ publicAccessCidrs: ["10.1.0.0/16"] }), "not allowed"],
    [network({ publicAccessCidrs: ["203.0.113.7/24"] }), "invalid"],
    [{ kubernetesNetworkConfig: { serviceIpv4Cidr: "10.0.0.0/12" } }, "overlap"],
    [{ kubernetesNetworkConfig: { serviceIpv4Cidr: "172.20.0.0/25" } }, "between /12 and /24"],
    [{ kubernetesNetworkConfig: { ipFamily: "ipv6" } }, "IPv6 CIDR"],
    [{ encryptionConfig: [{ provider: { keyArn: "arn:aws:kms:us-east-1:123456789012:key/gone" } }] }, "missing"],
    [{ accessConfig: { bootstrapClusterCreatorAdminPermissions: false } }, "must be true"],
    [{ ...withEntries, computeConfig: { enabled: true } }, "fully enabled or fully disabled"],
    [{ tags: { "aws:mine": "" } }, "reserved prefix"],
  ])("is refused with %j", (settings, reason) => expect(cluster(settings)).rejects.toThrow(reason));

  test("moves one minor at a time, and back only to where it came from", async () => {
    const { name } = await cluster({ version: "1.34" });
    const move = (version) => finish(name, eks.updateClusterVersion({ name, version }));
    for (const version of ["1.33", "1.34", "1.36"]) await expect(move(version)).rejects.toThrow("Unsupported");
    expect(await move("1.35")).toMatchObject({ type: "VersionUpdate", status: "Successful" });
    expect(await move("1.34")).toMatchObject({ type: "VersionRollback", status: "Successful" });
  });

  test("takes one update at a time, of one kind, that changes something and keeps its zones", async () => {
    const { name } = await cluster(withEntries);
    const update = (change) => eks.updateClusterConfig({ name, ...change });
    const logging = { clusterLogging: [{ enabled: true, types: ["api"] }] };
    await expect(update({ logging, deletionProtection: true })).rejects.toThrow("Only one type");
    await expect(update(network({ subnetIds: ["a", "b", "c"] }))).rejects.toThrow("exact set of AZs");
    await expect(update({ accessConfig: { authenticationMode: "API_AND_CONFIG_MAP" } })).rejects.toThrow("Unsupported");
    const [first, second] = [update({ logging }), update({ deletionProtection: true })];
    await expect(second).rejects.toThrow("in progress");
    await finish(name, first);
    await expect(update({ logging })).rejects.toThrow("No changes needed");
    expect((await finish(name, update(network({ subnetIds: ["a2", "b"] })))).status).toBe("Successful");
  });

  test("is deleted only once its protection is off", async () => {
    const { name } = await cluster({ deletionProtection: true });
    await expect(eks.deleteCluster({ name })).rejects.toThrow("deletion protection");
    await finish(name, eks.updateClusterConfig({ name, deletionProtection: false }));
    await eks.deleteCluster({ name });
    await expect(eks.describeCluster({ name })).rejects.toMatchObject({ name: "ResourceNotFoundException" });
  });

  test("is made once when its request is sent twice, and can be tagged", async () => {
    const request = { ...base, name: "twice", clientRequestToken: "same", tags: { a: "1", b: "2" } };
    const { arn: resourceArn } = (await eks.createCluster(request)).cluster;
    await eks.createCluster(request);
    await expect(eks.createCluster({ ...request, clientRequestToken: "other" })).rejects.toThrow("already exists");
    await eks.tagResource({ resourceArn, tags: { c: "3" } });
    await eks.untagResource({ resourceArn, tagKeys: ["a", "b"] });
    expect((await eks.listTagsForResource({ resourceArn })).tags).toEqual({ c: "3" });
  });
});

describe("in a cluster", () => {
  const clusterName = "shared";
  beforeAll(async () => {
    await eks.createCluster({ ...base, ...withEntries, name: clusterName, version: "1.35" });
    await eks.describeCluster({ name: clusterName });
  });
  const VALID = {
    createAccessEntry: { principalArn: role("node") },
    associateAccessPolicy: {
      principalArn: role("admin"),
      policyArn: "arn:aws:eks::aws:cluster-access-policy/AmazonEKSViewPolicy",
      accessScope: { type: "cluster" },
    },
    createAddon: { addonName: "vpc-cni" },
    createPodIdentityAssociation: { namespace: "a", serviceAccount: "b", roleArn: role("pod") },
    createNodegroup: { nodegroupName: "g", subnets: ["a"], nodeRole: role("node") },
    createFargateProfile: {
      fargateProfileName: "f",
      podExecutionRoleArn: role("fargate"),
      selectors: [{ namespace: "a" }],
    },
  };

  test.each([
    ["createAccessEntry", { principalArn: caller.arn }, "format is not valid"],
    ["createAccessEntry", { principalArn: role("nobody") }, "invalid principal"],
    ["createAccessEntry", { principalArn: role("admin") }, "already in use"],
    ["createAccessEntry", { kubernetesGroups: ["system:masters"] }, "invalid"],
    ["createAccessEntry", { type: "EC2_LINUX", kubernetesGroups: ["a"] }, "cannot have"],
    ["associateAccessPolicy", { policyArn: "arn:aws:iam::aws:policy/AmazonEKSViewPolicy" }, "could not be found"],
    ["associateAccessPolicy", { accessScope: { type: "namespace" } }, "Namespaces must be given"],
    ["createAddon", { addonName: "nothing" }, "not supported"],
    ["createAddon", { addonName: "kube-proxy", addonVersion: "v1.36.0-eksbuild.2" }, "not supported"],
    ["createAddon", { configurationValues: '{"enableNetworkPolicy":true}' }, "enableNetworkPolicy"],
    ["createAddon", { configurationValues: "env: {ENABLE_PREFIX_DELEGATOIN: 'true'}" }, "DELEGATOIN"],
    ["createAddon", { podIdentityAssociations: [{ serviceAccount: "cni", roleArn: role("pod") }] }, "not supported"],
    ["createPodIdentityAssociation", { roleArn: role("node") }, "trust policy"],
    ["createNodegroup", { version: "1.34" }, "must be the cluster's"],
    ["createNodegroup", { scalingConfig: { minSize: 2, desiredSize: 1, maxSize: 3 } }, "greater than desired"],
    ["createNodegroup", { scalingConfig: { minSize: 0, desiredSize: 0, maxSize: 0 } }, "maxSize from 1"],
    ["createNodegroup", { amiType: "AL2023_ARM_64_STANDARD" }, "not a valid instance type"],
    ["createNodegroup", { labels: { "eks.amazonaws.com/a": "b" } }, "reserved prefix"],
    ["createNodegroup", { launchTemplate: { id: "plain" }, diskSize: 50 }, "in the launch template"],
    ["createNodegroup", { launchTemplate: { id: "profiled" } }, "instance profile"],
    ["createNodegroup", { launchTemplate: { id: "custom" }, version: "1.35" }, "cannot specify version"],
    ["createNodegroup", { launchTemplate: { id: "typed" }, instanceTypes: ["t3.large"] }, "in both"],
    ["createFargateProfile", { subnets: ["public"] }, "not a private subnet"],
    ["createFargateProfile", { selectors: Array(6).fill({ namespace: "a" }) }, "1 to 5 selectors"],
  ])("%s is refused with %j", (action, change, reason) =>
    expect(eks[action]({ clusterName, ...VALID[action], ...change })).rejects.toThrow(reason),
  );

  test("an add-on owns its pod identity association, which goes with it", async () => {
    const addon = { clusterName, addonName: "vpc-cni" };
    await eks.createAddon({
      ...addon,
      podIdentityAssociations: [{ serviceAccount: "aws-node", roleArn: role("pod") }],
    });
    expect((await eks.describeAddon(addon)).addon.status).toBe("ACTIVE");
    const [{ associationId }] = (await eks.listPodIdentityAssociations({ clusterName })).associations;
    await expect(eks.deletePodIdentityAssociation({ clusterName, associationId })).rejects.toThrow("owned by");
    await eks.deleteAddon(addon);
    await expect(eks.describeAddon(addon)).rejects.toThrow("No addon");
    expect((await eks.listPodIdentityAssociations({ clusterName })).associations).toEqual([]);
  });

  test("an add-on that the next version would not run blocks the upgrade", async () => {
    await eks.createAddon({ clusterName, addonName: "kube-proxy", addonVersion: "v1.32.0-eksbuild.2" });
    const { insights } = await eks.listInsights({ clusterName, filter: { statuses: ["ERROR"] } });
    expect(insights).toMatchObject([{ name: "EKS add-on version compatibility", kubernetesVersion: "1.36" }]);
    await expect(eks.updateClusterVersion({ name: clusterName, version: "1.36" })).rejects.toThrow("blocked");
  });

  test("lists come in pages", async () => {
    const first = await eks.listAccessPolicies({ maxResults: 2 });
    const second = await eks.listAccessPolicies({ maxResults: 2, nextToken: first.nextToken });
    expect(new Set([...first.accessPolicies, ...second.accessPolicies].map(({ name }) => name)).size).toBe(4);
  });
});

describe("an instance", () => {
  const target = {
    name: "c",
    endpoint: "https://c.invalid",
    certificateAuthority: { data: "Y2E=" },
    kubernetesNetworkConfig: { serviceIpv4Cidr: "172.20.0.0/16" },
  };
  const right = { name: "c", apiServerEndpoint: target.endpoint, certificateAuthority: "Y2E=", cidr: "172.20.0.0/16" };
  const nodeConfig = (cluster, flags = []) =>
    JSON.stringify({
      apiVersion: "node.eks.aws/v1alpha1",
      kind: "NodeConfig",
      spec: { cluster: { ...right, ...cluster }, kubelet: { flags } },
    });
  const toml = (more) =>
    `[settings.kubernetes]\ncluster-name = "c"\napi-server = "${target.endpoint}"\ncluster-certificate = "Y2E="\n${more}`;
  const read = (text) => readUserData(text.startsWith("[") ? "bottlerocket" : "al2023", Buffer.from(text));
  const refusal = (text) =>
    read(text).then(
      (bootstrap) => joinRefusal({}, bootstrap, target),
      (error) => error.message,
    );

  test.each([
    nodeConfig({}, ["--node-labels=a.io/b=c", "--register-with-taints=d=e:NoSchedule"]),
    toml('[settings.kubernetes.node-labels]\n"a.io/b" = "c"\n[settings.kubernetes.node-taints]\nd = ["e:NoSchedule"]'),
  ])("joins with the labels and taints of its user data (%#)", async (text) => {
    expect(await refusal(text)).toBeUndefined();
    expect(await read(text)).toMatchObject({
      labels: { "a.io/b": "c" },
      taints: [{ key: "d", value: "e", effect: "NoSchedule" }],
    });
  });

  test.each([
    ["no user data", ""],
    ["wrong endpoint", nodeConfig({ apiServerEndpoint: "https://other.invalid" })],
    ["wrong certificate authority", nodeConfig({ certificateAuthority: "b3RoZXI=" })],
    ["wrong service CIDR", nodeConfig({ cidr: "10.0.0.0/16" })],
    ["no NodeConfig gives all", nodeConfig({ cidr: undefined })],
    ["Unrecognized key", nodeConfig({ endpoint: "misspelt" })],
    ["may not give itself", nodeConfig({}, ["--node-labels=node-role.kubernetes.io/worker="])],
    ["is not a taint", nodeConfig({}, ["--register-with-taints=a=b:NO_SCHEDULE"])],
    ["expected string", toml('[settings.kubernetes.node-labels]\nexample.com = "unquoted"')],
  ])("never joins: %s", async (reason, text) => expect(await refusal(text)).toContain(reason));
});

test("a token is good for its own cluster, for 15 minutes", async () => {
  const signer = await eks.config.signer();
  const request = { method: "GET", protocol: "https:", hostname: "sts.invalid", path: "/" };
  const headers = { host: "sts.invalid", "x-k8s-aws-id": "c" };
  const { query } = await signer.presign(
    { ...request, headers, query: { Action: "GetCallerIdentity" } },
    { signingService: "sts" },
  );
  const token = `k8s-aws-v1.${Buffer.from(`https://sts.invalid/?${new URLSearchParams(query)}`).toString("base64url")}`;
  const world = { identify: () => caller, clientSettings: () => ({ credentials }) };
  expect(callerOfToken(token, "c", world)).toBe(caller);
  expect(callerOfToken(token, "other", world)).toBeUndefined();
  expect(callerOfToken(token, "c", world, Date.now() + 16 * 60_000)).toBeUndefined();
});
