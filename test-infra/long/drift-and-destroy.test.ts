import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { AutoScaling } from "@aws-sdk/client-auto-scaling";
import { CloudWatchLogs } from "@aws-sdk/client-cloudwatch-logs";
import { EC2, type ResourceType } from "@aws-sdk/client-ec2";
import { EKS } from "@aws-sdk/client-eks";
import { ElasticLoadBalancing } from "@aws-sdk/client-elastic-load-balancing";
import { ElasticLoadBalancingV2 } from "@aws-sdk/client-elastic-load-balancing-v2";
import { IAM } from "@aws-sdk/client-iam";
import { STS } from "@aws-sdk/client-sts";
import { parse } from "yaml";
import { STACK_NAMES, type StackName } from "../../stacks/layout";
import { inventory } from "../support/inventory";
import { eventually, type Project, sandboxScenario, useProject } from "../support/scenario";

const SECRET = "hunter2";
const VIEW_POLICY = "arn:aws:eks::aws:cluster-access-policy/AmazonEKSViewPolicy";

const web = (image: string) => ({
  apiVersion: "apps/v1",
  kind: "Deployment",
  metadata: { name: "web" },
  spec: {
    replicas: 2,
    selector: { matchLabels: { app: "web" } },
    template: {
      metadata: { labels: { app: "web" } },
      spec: { containers: [{ name: "web", image, resources: { requests: { cpu: 0.01 } } }] },
    },
  },
});
const service = (name: string, loadBalancerClass?: string) => ({
  apiVersion: "v1",
  kind: "Service",
  metadata: { name },
  spec: { type: "LoadBalancer", loadBalancerClass, ports: [{ port: 80 }] },
});

const output = (project: Project, stack: StackName, name: string) => project.state(stack).outputs[name].value as string;
const attributes = (project: Project, stack: StackName, type: string) =>
  project
    .state(stack)
    .resources.filter((resource) => resource.type === type && resource.mode === "managed")
    .flatMap(({ instances }) => instances.map((instance) => instance.attributes as Record<string, string>));
const statesOf = (project: Project) => STACK_NAMES.map((stack) => readFileSync(project.statePath(stack), "utf8"));
const writesAmong = (calls: object) => Object.keys(calls).filter((call) => !/:(Describe|List|Get|Head)/.test(call));
const tagged = (ResourceType: ResourceType, tags: object) => [
  { ResourceType, Tags: Object.entries(tags).map(([Key, Value]) => ({ Key, Value })) },
];

async function loadBalancersIn(project: Project, vpcId: string) {
  const { LoadBalancers } = await new ElasticLoadBalancingV2(project.sdk).describeLoadBalancers();
  const { LoadBalancerDescriptions } = await new ElasticLoadBalancing(project.sdk).describeLoadBalancers();
  return [...LoadBalancers, ...LoadBalancerDescriptions].filter((each) => JSON.stringify(each).includes(vpcId));
}

sandboxScenario("a cluster's later life", () => {
  const project = useProject({
    label: "ops",
    example: "basic",
    config: {
      vpc: { zones: ["us-east-1a", "us-east-1b"], nat: "single" },
      nodeGroups: {
        system: undefined,
        workers: { min: 2, max: 6, userData: `#!/bin/sh\necho ${SECRET} \${HOME} é\n` },
      },
      managedNodeGroups: { managed: { min: 1, max: 1 } },
      addons: { "aws-load-balancer-controller": true, "aws-node-termination-handler": false },
      manifests: { web: { objects: [web("web:1")] } },
    },
  });
  const neighbour = useProject({
    label: "ops",
    example: "basic",
    config: { vpc: { zones: ["us-east-1a", "us-east-1b"], nat: "single" }, nodeGroups: undefined },
  });
  beforeAll(() => Promise.all([project, neighbour].map((each) => each.ekstack("apply", "--yes"))));

  const ec2 = () => new EC2(project.sdk);
  const eks = () => new EKS(project.sdk);
  const iam = () => new IAM(project.sdk);

  async function drift(env?: NodeJS.ProcessEnv) {
    const { status, stdout, stderr } = await project.attempt(["ekstack", "drift", "--json"], { env });
    if (!stdout) throw new Error(stderr);
    return { exit: status, ...JSON.parse(stdout) };
  }

  async function makeRole(purpose: string) {
    const Statement = [{ Effect: "Allow", Principal: { AWS: project.target.adminArn }, Action: "sts:AssumeRole" }];
    const AssumeRolePolicyDocument = JSON.stringify({ Version: "2012-10-17", Statement });
    // Not under the cluster's whole name, which would count it among the cluster's own.
    const RoleName = `${purpose}-${project.name.slice(-6)}`;
    return (await iam().createRole({ RoleName, AssumeRolePolicyDocument })).Role.Arn;
  }

  test("kubeconfig adds an entry that works, beside the others", async () => {
    const other = "clusters:\n- cluster:\n    server: https://other.example # mine\n  name: other\n";
    project.write("kubeconfig", other);
    await project.ekstack("kubeconfig");
    expect(readFileSync(join(project.dir, "kubeconfig"), "utf8")).toContain(other);

    const { stdout } = await project.run([
      "kubectl",
      "-n",
      "ekstack-system",
      "get",
      "configmap",
      "config",
      "-o",
      "yaml",
    ]);
    expect(stdout).toContain(project.name);
    expect(stdout).not.toContain(SECRET);
  });

  test("get config needs only a name and a region, and what it prints plans empty", async () => {
    const get = ["ekstack", "get", "config", "--name", project.name, "--region", project.region];
    const { stdout } = await project.run(get, { env: { EKSTACK_STATE_DIR: join(project.dir, "elsewhere") } });
    expect(parse(stdout).nodeGroups.workers.userData).toContain(`${SECRET} \${HOME} é`);
    project.write("printed.yaml", stdout);
    await project.ekstack("plan", "-f", "printed.yaml", "--detailed-exitcode");
  });

  test("scaling and the controllers' rules are not drift, and looking changes nothing", async () => {
    const [{ name: AutoScalingGroupName }] = attributes(project, "asg_nodegroup", "aws_autoscaling_group");
    await new AutoScaling(project.sdk).setDesiredCapacity({ AutoScalingGroupName, DesiredCapacity: 2 });
    const IpRanges = [{ CidrIp: "10.0.0.0/16", Description: "elbv2.k8s.aws/targetGroupBinding=shared" }];
    await ec2().authorizeSecurityGroupIngress({
      GroupId: output(project, "cluster", "security_group_id"),
      IpPermissions: [{ IpProtocol: "tcp", FromPort: 80, ToPort: 80, IpRanges }],
    });
    await eks().createAddon({ clusterName: project.name, addonName: "snapshot-controller" });

    const states = statesOf(project);
    const calls = await project.callsDuring(async () => {
      expect(await drift()).toMatchObject({
        exit: 0,
        status: "clean",
        unmanaged: [{ kind: "EKS add-on", id: "snapshot-controller" }],
        notes: [],
      });
    });
    expect(writesAmong(calls)).toEqual([]);
    expect(statesOf(project)).toEqual(states);
  });

  test("out of reach, drift cannot tell, and get config falls back on the state", async () => {
    const RoleArn = await makeRole("stranger");
    const { Credentials } = await new STS(project.sdk).assumeRole({ RoleArn, RoleSessionName: "stranger" });
    const env = {
      AWS_ACCESS_KEY_ID: Credentials.AccessKeyId,
      AWS_SECRET_ACCESS_KEY: Credentials.SecretAccessKey,
      AWS_SESSION_TOKEN: Credentials.SessionToken,
    };
    const [report, copy] = await Promise.all([
      drift(env),
      project.run(["ekstack", "get", "config", "--json"], { env }),
    ]);
    expect(report.aws.errors).toEqual([]);
    expect(report).toMatchObject({ exit: 1, aws: { status: "clean" }, kubernetes: { status: "unknown" } });
    expect(copy.stderr).toContain("k8s-addons.tfstate");
    expect(JSON.parse(copy.stdout).manifests.web.objects).toEqual([web("web:1")]);
  });

  test("edits to the file, in AWS and in Kubernetes are named apart, and apply undoes all but the additions", async () => {
    const { name: clusterName } = project;
    const GroupId = output(project, "cluster", "security_group_id");
    const [{ name: AutoScalingGroupName }] = attributes(project, "asg_nodegroup", "aws_autoscaling_group");
    const [{ name: RoleName }] = attributes(project, "iam", "aws_iam_role");
    const principalArn = await makeRole("intruder");
    const ssh = { GroupId, IpProtocol: "tcp", FromPort: 22, ToPort: 22, CidrIp: "0.0.0.0/0" };
    const policy = { RoleName, PolicyArn: "arn:aws:iam::aws:policy/AmazonS3ReadOnlyAccess" };
    const grant = { clusterName, principalArn: project.target.adminArn, policyArn: VIEW_POLICY };

    project.edit({ manifests: { web: { objects: [web("web:1")], timeoutSeconds: 300 } } });
    await new AutoScaling(project.sdk).updateAutoScalingGroup({ AutoScalingGroupName, MaxSize: 9 });
    await eks().updateAccessEntry({ clusterName, principalArn: project.target.adminArn, kubernetesGroups: ["extra"] });
    await ec2().authorizeSecurityGroupIngress(ssh);
    await iam().attachRolePolicy(policy);
    await eks().createAccessEntry({ clusterName, principalArn });
    await eks().associateAccessPolicy({ ...grant, accessScope: { type: "cluster" } });
    await project.kubectl("set", "image", "deployment/web", "web=web:edited");
    await project.kubectl("set", "env", "deployment/web", "DEBUG=1");
    const [{ metadata: before }] = await project.list("deployment", "web");

    const additions = [
      { field: "attached policy", actual: policy.PolicyArn },
      { field: "ingress", actual: expect.stringContaining("tcp 22 from 0.0.0.0/0") },
      { field: "access entry", actual: principalArn },
      { field: "access policy", actual: VIEW_POLICY },
    ].map((finding) => expect.objectContaining({ ...finding, added: true }));
    const report = await drift();
    expect(report.exit).toBe(2);
    expect(report.config.findings).toMatchObject([{ field: "manifests.web.timeoutSeconds", expected: 300 }]);
    expect(report.aws.findings.slice(0, 2)).toMatchObject([
      { field: "kubernetes_groups", actual: ["extra"] },
      { field: "max_size", expected: 3, actual: 9 },
    ]);
    expect(report.aws.findings.slice(2)).toEqual(expect.arrayContaining(additions));
    expect(report.aws.findings).toHaveLength(6);
    expect(report.kubernetes.findings).toMatchObject([
      {
        resource: "Deployment default/web",
        field: "spec.template.spec.containers[web].image",
        expected: "web:1",
        actual: "web:edited",
      },
      { field: "spec.template.spec.containers[web].env", expected: null },
    ]);

    await project.ekstack("apply", "--yes");
    expect((await project.list("deployment", "web"))[0].metadata.uid).toBe(before.uid);
    // Each of these would fail, had apply removed it.
    await ec2().revokeSecurityGroupIngress(ssh);
    await iam().detachRolePolicy(policy);
    await eks().deleteAccessEntry({ clusterName, principalArn });
    expect((await eks().listAssociatedAccessPolicies(grant)).associatedAccessPolicies).toHaveLength(2);
    await eks().disassociateAccessPolicy(grant);
    expect(await drift()).toMatchObject({ exit: 0 });
  });

  test("helm rollback is drift, which apply undoes though its plan is empty", async () => {
    project.edit({ manifests: { web: { objects: [web("web:2")] } } });
    await project.ekstack("apply", "--yes");
    const [release] = JSON.parse((await project.helm("list", "--filter", "web", "--output", "json")).stdout);
    await project.helm("rollback", release.name);

    const { status, stdout } = await project.attempt(["ekstack", "drift"]);
    expect(stdout).toContain("containers[web].image: expected web:2, actual web:1");
    expect(status).toBe(2);
    await project.ekstack("apply", "--yes");
    expect(await drift()).toMatchObject({ exit: 0 });
  });

  test("destroy is refused while deletion protection is on in EKS", async () => {
    const protect = async (deletionProtection: boolean) => {
      await eks().updateClusterConfig({ name: project.name, deletionProtection });
      await eventually(async () => {
        const { cluster } = await eks().describeCluster({ name: project.name });
        expect(cluster).toMatchObject({ deletionProtection, status: "ACTIVE" });
      });
    };
    await protect(true);
    const calls = await project.callsDuring(async () => {
      const { status, stderr } = await project.attempt(["ekstack", "destroy", "--yes"]);
      expect([status, stderr]).toEqual([1, expect.stringContaining("cluster.deletionProtection")]);
    });
    expect(writesAmong(calls)).toEqual([]);
    await protect(false);
  });

  test("destroy, killed and run again, leaves only what it lists, and all of a second cluster", async () => {
    await neighbour.applyObjects(service("classic"));
    await project.applyObjects(service("classic"), service("modern", "service.k8s.aws/nlb"), {
      apiVersion: "policy/v1",
      kind: "PodDisruptionBudget",
      metadata: { name: "web" },
      spec: { maxUnavailable: 0, selector: { matchLabels: { app: "web" } } },
    });
    const [vpcId, neighboursVpcId] = [project, neighbour].map((each) => output(each, "vpc", "vpc_id"));
    await eventually(async () => expect(await loadBalancersIn(project, vpcId)).toHaveLength(2));
    await eventually(async () => expect(await loadBalancersIn(project, neighboursVpcId)).toHaveLength(1));

    const [SubnetId] = Object.values(output(project, "vpc", "private_subnet_ids"));
    const owned = { [`kubernetes.io/cluster/${project.name}`]: "owned" };
    const makeInterface = async (tags: object, Groups?: string[]) => {
      const TagSpecifications = tagged("network-interface", tags);
      return (await ec2().createNetworkInterface({ SubnetId, Groups, TagSpecifications })).NetworkInterface
        .NetworkInterfaceId;
    };
    const leaked = await makeInterface({ "cluster.k8s.amazonaws.com/name": project.name }, [
      output(project, "cluster", "security_group_id"),
    ]);
    const foreign = await makeInterface({ team: "databases" });
    const { VolumeId } = await ec2().createVolume({
      AvailabilityZone: "us-east-1a",
      Size: 1,
      TagSpecifications: tagged("volume", {
        ...owned,
        "kubernetes.io/created-for/pvc/namespace": "apps",
        "kubernetes.io/created-for/pvc/name": "data",
      }),
    });
    const [{ image_id: ImageId }] = attributes(project, "asg_nodegroup", "aws_launch_template");
    const { Instances } = await ec2().runInstances({
      ...{ ImageId, SubnetId, MinCount: 1, MaxCount: 1, InstanceType: "m6i.large" },
      TagSpecifications: tagged("instance", { ...owned, "karpenter.sh/nodepool": "default" }),
    });
    const neighbours = await inventory(neighbour);

    const calls = await project.callsDuring(async () => {
      const { stdout } = await project.ekstack("destroy", "--dry-run");
      for (const named of ["Service default/modern", Instances[0].InstanceId, leaked, VolumeId]) {
        expect(stdout).toContain(named);
      }
      expect(stdout.split("not ekstack's:")[1].trim()).toBe(`network interface ${foreign}`);
    });
    expect(writesAmong(calls)).toEqual([]);

    const killed = project.start(["ekstack", "destroy", "--yes"]);
    await killed.printedMatch(/Destroy k8s-addons\.\.\./);
    // The controllers removed these, while they and their nodes were still there.
    expect(await loadBalancersIn(project, vpcId)).toEqual([]);
    await killed.printedMatch(/Destroy cluster\.\.\./);
    await killed.kill("SIGKILL");

    const blocked = await project.attempt(["ekstack", "destroy", "--yes"]);
    expect(blocked.stderr).toMatch(new RegExp(`The VPC cannot be deleted.*\\n  network interface ${foreign}\\nRemove`));
    expect(blocked.stdout).toContain(leaked);
    expect(blocked.status).toBe(1);

    await ec2().deleteNetworkInterface({ NetworkInterfaceId: foreign });
    const { kept } = JSON.parse((await project.ekstack("destroy", "--yes", "--json")).stdout);
    expect(kept).toEqual([{ kind: "volume", id: VolumeId, detail: "1Gi of apps/data" }]);
    expect(await inventory(project)).toEqual({ volume: 1, "key pending deletion": 1 });
    expect(await inventory(neighbour)).toEqual(neighbours);
    expect(await loadBalancersIn(project, neighboursVpcId)).toHaveLength(1);
  });

  test("destroy works with the control plane gone, and the same config then applies again", async () => {
    const vpcId = output(neighbour, "vpc", "vpc_id");
    await eks().deleteCluster({ name: neighbour.name });
    await eventually(async () => expect((await eks().listClusters()).clusters).not.toContain(neighbour.name));
    const logs = new CloudWatchLogs(neighbour.sdk);
    const logGroupName = `/aws/eks/${neighbour.name}/cluster`;

    await neighbour.ekstack("destroy", "--yes");
    expect(await inventory(neighbour)).toEqual({ "key pending deletion": 1 });
    expect(await loadBalancersIn(neighbour, vpcId)).toEqual([]);
    expect((await neighbour.ekstack("destroy")).stdout).toContain("There is nothing");

    // EKS can make it again after it is gone.
    await logs.createLogGroup({ logGroupName });
    await neighbour.ekstack("apply", "--yes");
    expect((await eks().describeCluster({ name: neighbour.name })).cluster.status).toBe("ACTIVE");
  });

  test("destroy works on a half-built cluster, also on what is in no state", async () => {
    await project.setFaults({ deny: ["eks:CreateCluster"] });
    expect((await project.attempt(["ekstack", "apply", "--yes"])).status).toBe(1);
    await project.setFaults({});
    expect(await inventory(project)).toMatchObject({ vpc: 1, key: 1 });
    // As if Terraform had been killed before it could save these.
    const state = project.state("cluster");
    const resources = state.resources.filter(({ type }) => !["aws_kms_key", "aws_cloudwatch_log_group"].includes(type));
    writeFileSync(project.statePath("cluster"), JSON.stringify({ ...state, resources }));

    await project.ekstack("destroy", "--yes");
    expect(await inventory(project)).toEqual({ volume: 1, "key pending deletion": 2 });
  });
});
