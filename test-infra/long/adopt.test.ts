import { existsSync, readFileSync } from "node:fs";
import { CloudWatchLogs } from "@aws-sdk/client-cloudwatch-logs";
import { EC2 } from "@aws-sdk/client-ec2";
import { EKS } from "@aws-sdk/client-eks";
import { IAM } from "@aws-sdk/client-iam";
import { parse } from "yaml";
import { eventually, isReady, type Project, sandboxScenario, useProject } from "../support/scenario";

const NODE_POLICIES = ["AmazonEKSWorkerNodePolicy", "AmazonEKS_CNI_Policy", "AmazonEC2ContainerRegistryPullOnly"];

async function makeRole(project: Project, purpose: string, service: string, policies: string[] = []) {
  const iam = new IAM(project.sdk);
  const RoleName = `${project.name}-${purpose}`;
  const Action = ["sts:AssumeRole", "sts:TagSession"];
  const Statement = [{ Effect: "Allow", Principal: { Service: `${service}.amazonaws.com` }, Action }];
  const AssumeRolePolicyDocument = JSON.stringify({ Version: "2012-10-17", Statement });
  const { Role } = await iam.createRole({ RoleName, AssumeRolePolicyDocument });
  for (const name of policies) await iam.attachRolePolicy({ RoleName, PolicyArn: `arn:aws:iam::aws:policy/${name}` });
  return Role?.Arn ?? "";
}

async function makeSubnets(project: Project) {
  const ec2 = new EC2(project.sdk);
  const VpcId = (await ec2.createVpc({ CidrBlock: "10.9.0.0/16" })).Vpc?.VpcId;
  const made = ["a", "b"].map((letter, index) =>
    ec2.createSubnet({ VpcId, CidrBlock: `10.9.${index}.0/24`, AvailabilityZone: project.region + letter }),
  );
  return (await Promise.all(made)).map(({ Subnet }) => Subnet?.SubnetId ?? "");
}

sandboxScenario("adopting a cluster that the aws CLI made", () => {
  const project = useProject({ label: "adopt" });
  const clusterName = project.name;
  const adopt = (...more: string[]) => ["ekstack", "adopt", "--name", clusterName, "--region", project.region, ...more];
  const configText = () => readFileSync(project.configFile, "utf8");
  const planned = async () => JSON.parse((await project.ekstack("plan", "--json")).stdout);
  const writesOf = (calls: object) => Object.keys(calls).filter((call) => !/:(Describe|List|Get|Head)/.test(call));
  let eks: EKS;
  let subnets: string[];

  const active = (status: () => Promise<string | undefined>) =>
    eventually(async () => expect(await status()).toBe("ACTIVE"));
  const clusterActive = () => active(async () => (await eks.describeCluster({ name: clusterName })).cluster?.status);

  beforeAll(async () => {
    eks = new EKS(project.sdk);
    subnets = await makeSubnets(project);
    const role = await makeRole(project, "cluster", "eks", ["AmazonEKSClusterPolicy"]);
    await project.aws(
      "eks",
      "create-cluster",
      "--name",
      clusterName,
      "--role-arn",
      role,
      "--resources-vpc-config",
      `subnetIds=${subnets}`,
    );
    await clusterActive();
  });

  test("in the API's default mode it stops, and prints the command that gives it access entries", async () => {
    const { status, stderr } = await project.attempt(adopt("--yes"));
    expect(status).toBe(1);
    expect(existsSync(project.configFile)).toBe(false);
    expect(stderr).toContain("one-way");
    const [, command = ""] = /^ +aws (eks update-cluster-config .*)$/m.exec(stderr) ?? [];
    await project.aws(...command.split(" "));
    await eventually(async () => {
      const { cluster } = await eks.describeCluster({ name: clusterName });
      expect([cluster?.status, cluster?.accessConfig?.authenticationMode]).toEqual(["ACTIVE", "API_AND_CONFIG_MAP"]);
    });
  });

  test("it writes the config and shows what it takes and leaves, but imports nothing without approval", async () => {
    const nodeRole = await makeRole(project, "node", "ec2", NODE_POLICIES);
    await project.aws(
      "eks",
      "create-nodegroup",
      "--cluster-name",
      clusterName,
      "--nodegroup-name",
      "old",
      "--node-role",
      nodeRole,
      "--subnets",
      ...subnets,
    );
    await active(async () => (await eks.describeNodegroup({ clusterName, nodegroupName: "old" })).nodegroup?.status);
    for (const addonName of ["eks-pod-identity-agent", "coredns"]) {
      await project.aws(
        "eks",
        "create-addon",
        "--cluster-name",
        clusterName,
        "--addon-name",
        addonName,
        "--resolve-conflicts",
        "OVERWRITE",
      );
      await active(async () => (await eks.describeAddon({ clusterName, addonName })).addon?.status);
    }
    await addEverythingElse();

    const { status, stdout, stderr } = await project.attempt(adopt());
    expect(stderr).toContain("Pass --yes");
    expect(status).toBe(1);
    const [taken, left] = stdout.split("Not taken over");
    for (const part of [
      "control plane",
      "log group",
      "access entry",
      "managed node group +old",
      "Fargate profile +jobs",
      "EKS add-on +coredns",
      "apps/reports",
    ]) {
      expect(taken).toMatch(new RegExp(part));
    }
    expect(left).toContain("Helm release default/theirs");
    expect(left).toContain("aws-auth mapping arn:aws:iam::123456789012:role/legacy");
    expect(stderr).toMatch(/"ManagedBy" says that terraform/);
    expect(existsSync(project.statePath("cluster"))).toBe(false);
    expect(parse(configText())).toMatchObject({ adopted: true, managedNodeGroups: { old: { physicalName: "old" } } });
  });

  /** The other kinds that adoption takes, and some that it does not. */
  async function addEverythingElse() {
    const logs = new CloudWatchLogs(project.sdk);
    const logGroupName = `/aws/eks/${clusterName}/cluster`;
    await logs.createLogGroup({ logGroupName, tags: { ManagedBy: "Terraform" } });
    await logs.putRetentionPolicy({ logGroupName, retentionInDays: 30 });
    const principalArn = await makeRole(project, "dev", "ec2");
    await eks.createAccessEntry({
      clusterName,
      principalArn,
      kubernetesGroups: ["dev"],
      username: "dev:{{SessionName}}",
      tags: { team: "dev" },
    });
    const policyArn = "arn:aws:eks::aws:cluster-access-policy/AmazonEKSEditPolicy";
    await eks.associateAccessPolicy({
      clusterName,
      principalArn,
      policyArn,
      accessScope: { type: "namespace", namespaces: ["dev"] },
    });
    const roleArn = await makeRole(project, "reports", "pods.eks");
    await eks.createPodIdentityAssociation({ clusterName, namespace: "apps", serviceAccount: "reports", roleArn });
    const podExecutionRoleArn = await makeRole(project, "fargate", "eks-fargate-pods", [
      "AmazonEKSFargatePodExecutionRolePolicy",
    ]);
    const profile = { clusterName, fargateProfileName: "jobs" };
    await eks.createFargateProfile({ ...profile, podExecutionRoleArn, subnets, selectors: [{ namespace: "jobs" }] });
    await active(async () => (await eks.describeFargateProfile(profile)).fargateProfile?.status);

    project.write("theirs/Chart.yaml", "apiVersion: v2\nname: theirs\nversion: 1.0.0\n");
    await project.helm("install", "theirs", "./theirs");
    await project.applyObjects({
      apiVersion: "v1",
      kind: "ConfigMap",
      metadata: { name: "aws-auth", namespace: "kube-system" },
      data: { mapRoles: "- rolearn: arn:aws:iam::123456789012:role/legacy\n  groups: [viewers]\n" },
    });
  }

  test("a plan that holds more than imports stops it, naming the field", async () => {
    const written = configText();
    project.edit({ managedNodeGroups: { old: { max: 7 } } });
    const { status, stderr } = await project.attempt(adopt("--yes"));
    project.write("cluster.yaml", written);
    expect(stderr).toMatch(/max_size: 2 in AWS, 7 by the config/);
    expect(status).toBe(1);
    expect(existsSync(project.statePath("cluster"))).toBe(false);
  });

  test("killed half way and run again, it finishes, having only read from AWS", async () => {
    const written = configText();
    const calls = await project.callsDuring(async () => {
      const first = project.start(adopt("--yes"));
      await first.printedMatch(/Import into asg_nodegroup/);
      await first.kill("SIGKILL");
      expect((await project.run(adopt("--yes"))).stderr).toContain("is adopted");
    });
    expect(calls["eks:DescribeNodegroup"]).toBeGreaterThan(0);
    expect(writesOf(calls)).toEqual([]);
    expect(configText()).toBe(written);
  });

  test("the first plan only adds the stored config", async () => {
    const changes = (await planned()).stacks.flatMap((stack: { changes: object[] }) => stack.changes);
    expect(changes.length).toBeGreaterThan(0);
    for (const change of changes) {
      expect(change).toMatchObject({ action: "create", address: expect.stringMatching(/^kubernetes_.*stored/) });
    }
  });

  test("it gains a node group by apply, keeps its old nodes and the other's release, and shows no drift", async () => {
    const names = async () => (await project.list("nodes")).filter(isReady).map(({ metadata }) => metadata.name);
    const before = await names();
    expect(before).toHaveLength(2);
    project.edit({ nodeGroups: { fresh: { min: 1, max: 2 } } });
    await project.ekstack("apply", "--yes");
    const after = await names();
    expect(after).toHaveLength(3);
    expect(after).toEqual(expect.arrayContaining(before));
    expect(JSON.parse((await project.helm("status", "theirs", "-o", "json")).stdout).version).toBe(1);
    await project.ekstack("drift");
    await project.ekstack("plan", "--detailed-exitcode");
  });
});
