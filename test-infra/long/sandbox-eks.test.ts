import { AutoScaling } from "@aws-sdk/client-auto-scaling";
import { EC2 } from "@aws-sdk/client-ec2";
import { EKS } from "@aws-sdk/client-eks";
import { ElasticLoadBalancingV2 } from "@aws-sdk/client-elastic-load-balancing-v2";
import { IAM } from "@aws-sdk/client-iam";
import { eventually, isReady, sandboxScenario, useProject } from "../support/scenario";

const soon = (check) => eventually(check, { seconds: 120, every: 0.5 });
const deployment = (name, { namespace = "default", replicas = 1, labels = { app: name }, ...spec } = {}) => ({
  apiVersion: "apps/v1",
  kind: "Deployment",
  metadata: { name, namespace },
  spec: {
    replicas,
    selector: { matchLabels: labels },
    template: { metadata: { labels }, spec: { containers: [{ name, image: "none.invalid/none" }], ...spec } },
  },
});

sandboxScenario("the sandbox's EKS behaves as AWS's does", () => {
  const project = useProject({ label: "eks" });
  const { name, sdk } = project;
  const [ec2, eks, iam] = [new EC2(sdk), new EKS(sdk), new IAM(sdk)];
  const inCluster = { clusterName: name };
  const group = { ...inCluster, nodegroupName: "workers" };
  const subnets = [];
  let nodeRole: string;
  let template: { id: string };

  async function role(suffix, Service) {
    const Statement = [{ Effect: "Allow", Action: ["sts:AssumeRole", "sts:TagSession"], Principal: { Service } }];
    const AssumeRolePolicyDocument = JSON.stringify({ Version: "2012-10-17", Statement });
    return (await iam.createRole({ RoleName: `${name}-${suffix}`, AssumeRolePolicyDocument })).Role.Arn;
  }
  const outcome = (started, of = {}) =>
    started.then(({ update: { id } }) =>
      soon(async () => {
        const { update } = await eks.describeUpdate({ name, updateId: id, ...of });
        expect(update.status).not.toBe("InProgress");
        return update.errors[0]?.errorCode ?? update.status;
      }),
    );
  const roll = (request) => outcome(eks.updateNodegroupVersion({ ...group, ...request }), { nodegroupName: "workers" });
  const addonStatus = async (addonName) => (await eks.describeAddon({ ...inCluster, addonName })).addon.status;
  const nodeNames = async () => (await project.list("nodes")).map((node) => node.metadata.name).sort();
  const hostOf = (app) =>
    soon(async () => {
      const [pod] = (await project.list("pods", "-A", "-l", `app=${app}`)).filter(isReady);
      return (await project.list("node", pod.spec.nodeName))[0];
    });

  beforeAll(async () => {
    const { VpcId } = (await ec2.createVpc({ CidrBlock: "10.0.0.0/16" })).Vpc;
    for (const [index, zone] of ["a", "b"].entries()) {
      const subnet = { VpcId, CidrBlock: `10.0.${index}.0/24`, AvailabilityZone: project.region + zone };
      subnets.push((await ec2.createSubnet(subnet)).Subnet.SubnetId);
    }
    nodeRole = await role("node", "ec2.amazonaws.com");
    await eks.createCluster({
      name,
      version: "1.35",
      roleArn: await role("cluster", "eks.amazonaws.com"),
      resourcesVpcConfig: { subnetIds: subnets, endpointPrivateAccess: true },
      accessConfig: { authenticationMode: "API_AND_CONFIG_MAP" },
    });
    await soon(async () => expect((await eks.describeCluster({ name })).cluster.status).toBe("ACTIVE"));
  });

  test("the control plane holds its subnets", async () => {
    await expect(ec2.deleteSubnet({ SubnetId: subnets[0] })).rejects.toMatchObject({ name: "DependencyViolation" });
  });

  test("without nodes, an add-on is degraded unless it is a DaemonSet", async () => {
    for (const addonName of ["coredns", "kube-proxy"]) await eks.createAddon({ ...inCluster, addonName });
    await soon(async () => expect(await addonStatus("coredns")).toBe("DEGRADED"));
    await soon(async () => expect(await addonStatus("kube-proxy")).toBe("ACTIVE"));
  });

  test("a managed group gets an access entry, and nodes with its labels and those of its user data", async () => {
    const UserData = btoa('[settings.kubernetes.node-labels]\nown = "yes"\n');
    const { LaunchTemplate } = await ec2.createLaunchTemplate({
      LaunchTemplateName: name,
      LaunchTemplateData: { UserData },
    });
    template = { id: LaunchTemplate.LaunchTemplateId };
    const settings = { subnets, nodeRole, labels: { tier: "web" }, launchTemplate: template };
    await eks.createNodegroup({ ...group, ...settings, amiType: "BOTTLEROCKET_x86_64" });
    await soon(async () => expect((await eks.describeNodegroup(group)).nodegroup.status).toBe("ACTIVE"));

    const nodes = (await project.list("nodes")).filter(isReady);
    expect(nodes.map((node) => node.metadata.labels)).toMatchObject(Array(2).fill({ own: "yes", tier: "web" }));
    expect((await eks.describeAccessEntry({ ...inCluster, principalArn: nodeRole })).accessEntry.type).toBe(
      "EC2_LINUX",
    );
    await soon(async () => expect(await addonStatus("coredns")).toBe("ACTIVE"));
    await expect(eks.deleteCluster({ name })).rejects.toThrow("nodegroups attached");
  });

  test("its sizes follow its Auto Scaling group", async () => {
    const [{ name: AutoScalingGroupName }] = (await eks.describeNodegroup(group)).nodegroup.resources.autoScalingGroups;
    await new AutoScaling(sdk).updateAutoScalingGroup({ AutoScalingGroupName, MaxSize: 5 });
    expect((await eks.describeNodegroup(group)).nodegroup.scalingConfig.maxSize).toBe(5);
  });

  test("an add-on's update fails on a field that was changed by hand, unless it may overwrite", async () => {
    await project.kubectl("-n", "kube-system", "scale", "deployment/coredns", "--replicas=3");
    const addon = { addonName: "coredns" };
    const update = (resolveConflicts) => outcome(eks.updateAddon({ ...inCluster, ...addon, resolveConflicts }), addon);
    expect(await update("NONE")).toBe("ConfigurationConflict");
    expect(await update("OVERWRITE")).toBe("Successful");
  });

  test("a disruption budget fails a group's update, and once it is gone every node is replaced", async () => {
    const before = await nodeNames();
    await project.applyObjects(deployment("held", { nodeName: before[0] }));
    await project.kubectl("create", "pdb", "held", "--selector=app=held", "--min-available=1");
    await project.kubectl(
      "create",
      "configmap",
      "-n",
      "kube-system",
      "ekstack-sandbox",
      "--from-literal=eviction-seconds=2",
    );
    await hostOf("held");
    expect(await outcome(eks.updateClusterVersion({ name, version: "1.36" }))).toBe("Successful");
    await expect(eks.updateClusterVersion({ name, version: "1.37" })).rejects.toThrow("must be updated to match");

    expect(await roll()).toBe("PodEvictionFailure");
    expect(await nodeNames()).toContain(before[0]);
    await project.kubectl("delete", "deployment/held", "pdb/held");
    await project.kubectl("delete", "-n", "kube-system", "configmap/ekstack-sandbox");
    expect(await roll()).toBe("Successful");
    await soon(async () => {
      const versions = (await project.list("nodes")).map((node) => node.status.nodeInfo.kubeletVersion);
      expect(versions).toEqual(Array(2).fill("v1.36.0-eks-sandbox"));
    });
    expect((await eks.describeNodegroup(group)).nodegroup.scalingConfig).toEqual({
      minSize: 1,
      maxSize: 5,
      desiredSize: 2,
    });
  });

  test("a webhook that fails closed refuses what it matches until its pod is Ready", async () => {
    const rules = [{ apiGroups: [""], apiVersions: ["v1"], operations: ["CREATE"], resources: ["secrets"] }];
    const clientConfig = { service: { namespace: "default", name: "hook" } };
    await project.kubectl("create", "service", "clusterip", "hook", "--tcp=443");
    await project.applyObjects({
      apiVersion: "admissionregistration.k8s.io/v1",
      kind: "ValidatingWebhookConfiguration",
      metadata: { name: "hook" },
      webhooks: [{ name: "a.example.com", rules, clientConfig, sideEffects: "None", admissionReviewVersions: ["v1"] }],
    });
    const createSecret = () => project.kubectl("create", "secret", "generic", "s", "--dry-run=server");
    await soon(() => expect(createSecret()).rejects.toThrow("no endpoints available"));
    await project.applyObjects(deployment("hook"));
    await hostOf("hook");
    await createSecret();
  });

  test("a Service has a load balancer only while the controller runs, and takes it along", async () => {
    const labels = { "app.kubernetes.io/name": "aws-load-balancer-controller" };
    const spec = { type: "LoadBalancer", loadBalancerClass: "service.k8s.aws/nlb", ports: [{ port: 80 }] };
    const balancers = async () =>
      (await new ElasticLoadBalancingV2(sdk).describeLoadBalancers()).LoadBalancers.filter(({ AvailabilityZones }) =>
        subnets.includes(AvailabilityZones[0].SubnetId),
      );
    await project.applyObjects({ apiVersion: "v1", kind: "Service", metadata: { name: "web" }, spec });
    expect(await balancers()).toEqual([]);
    await project.applyObjects(deployment("controller", { labels }));
    await soon(async () => expect(await balancers()).toMatchObject([{ Type: "network", Scheme: "internal" }]));
    await project.kubectl("delete", "service", "web");
    expect(await balancers()).toEqual([]);
  });

  test("a pod that a Fargate profile selects gets a node of its own", async () => {
    const podExecutionRoleArn = await role("fargate", "eks-fargate-pods.amazonaws.com");
    const profile = { ...inCluster, fargateProfileName: "jobs" };
    await eks.createFargateProfile({
      ...profile,
      podExecutionRoleArn,
      selectors: [{ namespace: "def*", labels: { app: "job" } }],
    });
    await soon(async () => expect((await eks.describeFargateProfile(profile)).fargateProfile.status).toBe("ACTIVE"));
    await project.applyObjects(deployment("job"));
    expect((await hostOf("job")).metadata.labels["eks.amazonaws.com/compute-type"]).toBe("fargate");
  });

  test("a CNI that has its role by Pod Identity makes no new node Ready until the agent is there", async () => {
    const roleArn = await role("cni", "pods.eks.amazonaws.com");
    await eks.createPodIdentityAssociation({
      ...inCluster,
      namespace: "kube-system",
      serviceAccount: "aws-node",
      roleArn,
    });
    await eks.updateNodegroupConfig({ ...group, scalingConfig: { desiredSize: 3 } });
    const readiness = async () => (await project.list("nodes", "-l", "tier=web")).map(isReady).sort();
    await soon(async () => expect(await readiness()).toEqual([false, true, true]));
    await eks.createAddon({ ...inCluster, addonName: "eks-pod-identity-agent" });
    await soon(async () => expect(await readiness()).toEqual([true, true, true]));
  });

  test("deleting the group takes its nodes and its role's access entry", async () => {
    await eks.deleteNodegroup(group);
    await soon(async () => expect((await eks.listAccessEntries(inCluster)).accessEntries).not.toContain(nodeRole));
    expect(await project.list("nodes", "-l", "tier=web")).toEqual([]);
  });

  test("Auto Mode makes a node for pods that have none, and follows the control plane's version", async () => {
    const on = { enabled: true };
    const update = eks.updateClusterConfig({
      name,
      computeConfig: { ...on, nodePools: ["general-purpose"], nodeRoleArn: nodeRole },
      storageConfig: { blockStorage: on },
      kubernetesNetworkConfig: { elasticLoadBalancing: on },
    });
    expect(await outcome(update)).toBe("Successful");
    expect((await hostOf("hook")).metadata.labels["karpenter.sh/nodepool"]).toBe("general-purpose");

    expect(await outcome(eks.updateClusterVersion({ name, version: "1.37" }))).toBe("Successful");
    await soon(async () => expect((await hostOf("hook")).status.nodeInfo.kubeletVersion).toMatch(/^v1\.37/));
  });

  test("an access policy gives its rights in its namespaces and no others", async () => {
    const entry = { ...inCluster, principalArn: project.target.adminArn };
    const policy = (name) => ({ ...entry, policyArn: `arn:aws:eks::aws:cluster-access-policy/AmazonEKS${name}Policy` });
    await eks.associateAccessPolicy({ ...policy("View"), accessScope: { type: "namespace", namespaces: ["kube-*"] } });
    await eks.disassociateAccessPolicy(policy("ClusterAdmin"));
    await soon(() => expect(project.list("pods", "-n", "default")).rejects.toThrow("Forbidden"));
    await expect(project.list("secrets", "-n", "kube-system")).rejects.toThrow("Forbidden");
    expect(await project.list("pods", "-n", "kube-system")).not.toEqual([]);

    await eks.deleteAccessEntry(entry);
    await soon(() => expect(project.list("pods", "-n", "kube-system")).rejects.toThrow(/Unauthorized|credentials/));
  });
});
