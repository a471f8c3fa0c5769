import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { CloudWatchLogs } from "@aws-sdk/client-cloudwatch-logs";
import { EKS } from "@aws-sdk/client-eks";
import { S3 } from "@aws-sdk/client-s3";
import { STACK_NAMES } from "../../stacks/layout";
import { PACKAGE_ROOT } from "../sandbox/paths";
import { installTools } from "../sandbox/tools";
import { isReady, sandboxScenario, useProject } from "../support/scenario";
import { changesOf, planJson, refusalOf, synthesizeIn } from "../support/stack-plan";

sandboxScenario("a protected cluster under plain cdktf", () => {
  const config = { kubernetesVersion: "1.34", cluster: { deletionProtection: undefined } };
  const project = useProject({ label: "guards", example: "basic", config, deploy: "cdktf" });
  const states = () =>
    STACK_NAMES.map((stack) => project.state(stack).resources.filter(({ mode }) => mode === "managed"));
  const describeCluster = async () => (await new EKS(project.sdk).describeCluster({ name: project.name })).cluster;
  let deployed = "";
  beforeAll(() => {
    deployed = readFileSync(project.configFile, "utf8");
  });
  const edit = async (patch: Record<string, unknown>) => {
    writeFileSync(project.configFile, deployed);
    project.edit(patch);
    await synthesizeIn(project);
  };

  test("Checkov fails only the checks that the security page explains", async () => {
    const tools = await installTools(join(PACKAGE_ROOT, "test-infra/support/checkov.yml"));
    await Promise.all(
      STACK_NAMES.map(async (stack) => project.write(`plans/${stack}.json`, await planJson(project, stack))),
    );
    const flags = ["--framework", "terraform_plan", "--skip-download", "--soft-fail", "--output", "json"];
    const { stdout } = await project.run([join(tools, "bin/checkov"), "--directory", "plans", ...flags], {
      env: { CKV_SKIP_PACKAGE_UPDATE_CHECK: "true" },
    });
    const { summary, results } = JSON.parse(stdout);
    const failed = [...new Set(results.failed_checks.map((each: { check_id: string }) => each.check_id))].sort();
    expect(summary.passed).toBeGreaterThan(50);
    expect(summary.skipped).toBe(0);
    expect(failed).toEqual(
      readFileSync(join(PACKAGE_ROOT, "docs/security.md"), "utf8")
        .match(/CKV2?_AWS_\d+/g)
        ?.sort(),
    );
    expect(failed.length).toBeLessThanOrEqual(3);
  });

  test("destroy stops before it removes anything", async () => {
    const before = states();
    const { status, output } = await project.attempt(["cdktf", "destroy", "*", "--auto-approve"]);
    expect(status).not.toBe(0);
    expect(output).toContain("terraform_data.deletion_protection");
    expect(states()).toEqual(before);
  });

  test("turning protection off does not let the same deploy replace the cluster's role", async () => {
    const before = states();
    await edit({ cluster: { deletionProtection: false }, iam: { clusterRoleName: "renamed" } });
    const { status, output } = await project.attempt(["cdktf", "deploy", "*", "--auto-approve"]);
    expect(status).not.toBe(0);
    expect(output).toContain("iam.clusterRoleName: this is fixed");
    expect(states()).toEqual(before);
  });

  const zones = (letters: string) => [...letters].map((letter) => `us-east-1${letter}`);
  const subnets = { "us-east-1a": "subnet-0000000000000000a", "us-east-1b": "subnet-0000000000000000b" };
  const existing = { cidr: undefined, zones: undefined, id: "vpc-00000000000000000", privateSubnetIds: subnets };
  const key = "arn:aws:kms:us-east-1:123456789012:key/1234";

  // vpc and iam run first, side by side, so a refusal counts only if both give it.
  test.each([
    ["a version one lower", { kubernetesVersion: "1.33" }, /roll back one minor within 7 days/],
    ["a version two lower", { kubernetesVersion: "1.32" }, /cannot go back to 1.32/],
    ["a jump of two versions", { kubernetesVersion: "1.36" }, /one minor at a time/],
    ["another zone", { vpc: { zones: zones("abcd") } }, /"zones: \[us-east-1a, us-east-1b, us-east-1c\]"/],
    ["another VPC range", { vpc: { cidr: "10.1.0.0/16" } }, /vpc.cidr: this is fixed.*was "10.0.0.0\/16"/],
    ["an existing VPC", { vpc: existing }, /vpc.id: this is fixed/],
    ["a moved subnet", { vpc: { subnets: { private: { "us-east-1a": "10.0.224.0/19" } } } }, /subnet 10.0.32.0\/19/],
    [
      "another key, service range or node role",
      {
        cluster: { kmsKeyArn: key, serviceCidr: "172.21.0.0/16" },
        iam: { nodeRoleArn: "arn:aws:iam::123456789012:role/n" },
      },
      /^(?=.*cluster.kmsKeyArn: this is fixed)(?=.*cluster.serviceCidr: this is fixed)(?=.*iam.nodeRoleArn: this is fixed)/,
    ],
    ["another account", { aws: { accountId: "999999999999" } }, /account ID not allowed: 123456789012/],
  ])("%s is refused before any stack changes", async (_, patch, reason) => {
    await edit(patch);
    const refusals = await Promise.all([refusalOf(project, "vpc"), refusalOf(project, "iam")]);
    expect(refusals).toEqual([expect.stringMatching(reason), expect.stringMatching(reason)]);
  });

  test("with the control plane's zones pinned, a zone can be added, and no other subnet changes", async () => {
    await edit({ vpc: { zones: zones("dcba") }, cluster: { zones: zones("abc") } });
    const changes = await changesOf(project, "vpc");
    expect(changes.filter((change) => change.endsWith(" aws_subnet"))).toEqual([
      "create aws_subnet",
      "create aws_subnet",
    ]);
    expect(changes.filter((change) => !change.startsWith("create"))).toEqual([]);
  });

  test("one log type less is exactly one change", async () => {
    await edit({ cluster: { logs: { types: ["api", "audit", "authenticator", "scheduler"] } } });
    expect(await changesOf(project, "cluster")).toEqual(["update aws_eks_cluster"]);
  });

  test("tags, public CIDRs, access entries and node policies change in place", async () => {
    await edit({
      tags: { team: "other", cost: "42" },
      cluster: { publicAccessCidrs: ["198.51.100.0/24"] },
      access: { viewers: ["arn:aws:iam::123456789012:role/viewer"] },
      iam: { nodePolicyArns: ["arn:aws:iam::aws:policy/AmazonS3ReadOnlyAccess"] },
    });
    const changes = (await Promise.all(STACK_NAMES.slice(0, 4).map((stack) => changesOf(project, stack)))).flat();
    expect(changes).toEqual(expect.arrayContaining(["update aws_eks_cluster", "create aws_eks_access_entry"]));
    expect(changes.filter((change) => !/^(create|update) /.test(change))).toEqual([]);
  });

  test("local state moves to a bucket that init makes, and nobody can go on without it", async () => {
    const Bucket = `${project.name}-state`;
    const { arn, createdAt } = (await describeCluster()) ?? {};
    writeFileSync(project.configFile, deployed);
    project.edit({ state: { bucket: Bucket }, cluster: { deletionProtection: false } });
    await expect(synthesizeIn(project)).rejects.toThrow("ekstack move-state");

    await project.ekstack("init", "--create-bucket");
    const s3 = new S3({ ...project.sdk, forcePathStyle: true });
    expect((await s3.getBucketVersioning({ Bucket })).Status).toBe("Enabled");
    expect((await s3.getBucketEncryption({ Bucket })).ServerSideEncryptionConfiguration?.Rules).toHaveLength(1);
    const block = (await s3.getPublicAccessBlock({ Bucket })).PublicAccessBlockConfiguration ?? {};
    expect(Object.values(block)).toEqual([true, true, true, true]);

    await project.ekstack("move-state", "--yes");
    const { output } = await project.cdktf("deploy", "*", "--auto-approve");
    expect(output).not.toMatch(/[1-9]\d* (added|destroyed)/);
    expect(await describeCluster()).toMatchObject({ arn, createdAt, deletionProtection: false });
    const { Contents = [] } = await s3.listObjectsV2({ Bucket });
    expect(Contents.map(({ Key }) => Key)).toEqual(
      STACK_NAMES.map((stack) => `ekstack/us-east-1/${project.name}/${stack}.tfstate`).sort(),
    );
    expect(existsSync(project.statePath("vpc"))).toBe(false);

    const inBucket = readFileSync(project.configFile, "utf8");
    await edit({});
    await project.terraform("vpc", "init", "-input=false");
    expect(await refusalOf(project, "vpc")).toContain(`the cluster's state is at "s3://${Bucket}/ekstack`);
    writeFileSync(project.configFile, inBucket);
  });

  test("once unprotected it is destroyed, and is made again over the log group that EKS left", async () => {
    await project.cdktf("destroy", "*", "--auto-approve");
    await expect(describeCluster()).rejects.toThrow(/No cluster found/);
    const logs = new CloudWatchLogs(project.sdk);
    const logGroupName = `/aws/eks/${project.name}/cluster`;
    await logs.createLogGroup({ logGroupName });
    await project.cdktf("deploy", "vpc", "iam", "cluster", "--auto-approve");
    const { logGroups } = await logs.describeLogGroups({ logGroupNamePrefix: logGroupName });
    expect(logGroups).toMatchObject([{ retentionInDays: 365 }]);
  });
});

sandboxScenario("a cluster with no way to the internet", () => {
  const project = useProject({ label: "private", example: "private", deploy: "ekstack" });

  test("has only its private endpoint, gets Ready nodes, and plans empty", async () => {
    const { cluster } = await new EKS(project.sdk).describeCluster({ name: project.name });
    expect(cluster?.resourcesVpcConfig).toMatchObject({ endpointPrivateAccess: true, endpointPublicAccess: false });
    expect((await project.list("nodes")).filter(isReady)).toHaveLength(2);
    await project.ekstack("plan", "--detailed-exitcode");
  });
});

sandboxScenario("a new cluster", () => {
  const project = useProject({ label: "zones", example: "basic" });

  test("a zone that EKS refuses is caught by its id before anything is built", async () => {
    project.edit({ vpc: { zones: ["us-east-1a", "us-east-1e"] } });
    await synthesizeIn(project);
    await project.terraform("vpc", "init");
    expect(await refusalOf(project, "vpc")).toContain("EKS cannot put a control plane in us-east-1e");
  });
});
