import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { EC2 } from "@aws-sdk/client-ec2";
import { EKS } from "@aws-sdk/client-eks";
import { IAM } from "@aws-sdk/client-iam";
import { STACK_NAMES } from "../../stacks/layout";
import { eventually, isReady, sandboxScenario, useProject } from "../support/scenario";

const SECRET = "hunter2-correct-horse";
const zones = (...letters: string[]) => letters.map((letter) => `us-east-1${letter}`);

sandboxScenario("reconciling one cluster", () => {
  const project = useProject({
    label: "reconcile",
    example: "basic",
    config: {
      vpc: { nat: "single" },
      cluster: { zones: zones("a", "b"), serviceCidr: "172.20.0.0/16" },
      nodeGroups: { system: { zones: zones("a", "b") }, workers: { userData: `#!/bin/bash\necho ${SECRET}\n` } },
      // Its queue alone takes the provider half a minute.
      addons: { "aws-node-termination-handler": false, "metrics-server": { values: { password: SECRET } } },
    },
  });
  const ekstack = (...args: string[]) => project.attempt(["ekstack", ...args]);
  const plan = async (env = {}) => JSON.parse((await project.attempt(["ekstack", "plan", "--json"], { env })).stdout);
  const beside = (file: string) => join(dirname(project.statePath("vpc")), file);
  const states = () => STACK_NAMES.map((stack) => readFileSync(project.statePath(stack), "utf8"));
  const ours = () => [{ Name: "tag:ekstack:cluster", Values: [project.name] }];
  const instances = async () => {
    const Filters = [...ours(), { Name: "instance-state-name", Values: ["running"] }];
    const { Reservations } = await new EC2(project.sdk).describeInstances({ Filters });
    return Reservations.flatMap(({ Instances }) => Instances.map(({ InstanceId }) => InstanceId)).sort();
  };
  const subnets = async () => (await new EC2(project.sdk).describeSubnets({ Filters: ours() })).Subnets;
  const makeRole = async (purpose: string) => {
    const Statement = [{ Effect: "Allow", Action: "sts:AssumeRole", Principal: { Service: "ec2.amazonaws.com" } }];
    const AssumeRolePolicyDocument = JSON.stringify({ Version: "2012-10-17", Statement });
    const RoleName = `${project.name}-${purpose}`;
    return (await new IAM(project.sdk).createRole({ RoleName, AssumeRolePolicyDocument })).Role.Arn;
  };
  /** Runs `work` with an edit that is then taken back. */
  const trying = async <T>(patch: object, work: () => Promise<T>) => {
    const config = readFileSync(project.configFile, "utf8");
    project.edit(patch);
    return work().finally(() => project.write("cluster.yaml", config));
  };

  test("a plan of nothing lists five stacks, and writes no state", async () => {
    const { status, stdout } = await ekstack("plan", "--detailed-exitcode");
    expect(stdout.match(/^[\w-]+(?=: \d+ to create$)/gm)).toEqual(STACK_NAMES);
    expect(status).toBe(2);
    expect(existsSync(project.stateDir)).toBe(false);
  });

  test("nothing is made without approval, or for a caller who could not reach the cluster", async () => {
    const other = { access: { admins: ["arn:aws:iam::123456789012:role/someone-else"] } };
    const results = [
      await ekstack("apply"),
      await trying(other, () => ekstack("apply", "--yes")),
      await project.attempt(["ekstack", "apply", "--yes"], { env: { EKSTACK_PUBLIC_IP: "198.51.100.7" } }),
    ];
    expect(results).toMatchObject([
      { status: 1, stderr: expect.stringContaining("Pass --yes") },
      { status: 1, stderr: expect.stringMatching(/^access\.admins: you are .*platform-admin/m) },
      { status: 1, stderr: expect.stringMatching(/^cluster\.publicAccessCidrs: your address is 198\.51\.100\.7/m) },
    ]);
    expect(STACK_NAMES.filter((stack) => existsSync(project.statePath(stack)))).toEqual([]);
  });

  test("an apply that is killed in each stack in turn converges", async () => {
    // vpc and iam are applied together, so the first kill lands in both.
    const kills = {
      iam: "SIGKILL",
      vpc: "SIGINT",
      cluster: "SIGKILL",
      asg_nodegroup: "SIGKILL",
      "k8s-addons": "SIGKILL",
    };
    for (const [stack, signal] of Object.entries(kills)) {
      const apply = project.start(["ekstack", "apply", "--yes"]);
      await apply.printedMatch(new RegExp(`Apply ${stack}\\.\\.\\.`));
      const isWorking = () => {
        expect(JSON.parse(readFileSync(beside("lease.json"), "utf8")).runs[stack]).toBeDefined();
        expect(project.state(stack).resources.filter(({ mode }) => mode === "managed")).not.toEqual([]);
      };
      await eventually(isWorking, { every: 0.02 });
      expect((await apply.kill(signal)).status).toBe(signal === "SIGINT" ? 130 : 137);
      expect(existsSync(beside("lease.json"))).toBe(signal === "SIGKILL");
    }

    const { stderr } = await project.ekstack("apply", "--yes");
    expect(stderr).toMatch(/Released the lease of "ekstack apply".*its process is gone/);
    expect(stderr).toContain("did not finish: it was interrupted with k8s-addons still to do");
    expect((await project.list("nodes")).filter(isReady)).toHaveLength(5);
    expect(await subnets()).toHaveLength(6);
  });

  test("a second apply changes nothing, and neither does cdktf deploy", async () => {
    const before = states();
    expect((await project.ekstack("apply", "--yes")).stdout).toMatch(/^No changes\.$/m);
    expect(states()).toEqual(before);
    const { output } = await project.cdktf("deploy", "*", "--auto-approve");
    expect(output.match(/Resources: \d+ added.*destroyed/g)).toEqual(
      STACK_NAMES.map(() => "Resources: 0 added, 0 changed, 0 destroyed"),
    );
  });

  test("a plan speaks in the config's words, hides secrets, and is the same by plain Terraform", async () => {
    const edit = {
      nodeGroups: { workers: { max: 20, userData: `#!/bin/bash\necho ${SECRET}-2\n` } },
      addons: { "metrics-server": { values: { password: `${SECRET}-2` } } },
    };
    await trying(edit, async () => {
      const text = (await project.ekstack("plan", "--detail")).stdout;
      expect(text).toContain("node group workers: max 12 -> 20");
      expect(text).toContain("node group workers: its nodes become out of date");
      expect(text).toMatch(/^vpc: no changes$/m);
      const fast = await plan();
      expect(await plan({ EKSTACK_PLAIN_TERRAFORM: "1" })).toEqual(fast);
      const markdown = (await project.ekstack("plan", "--markdown", "--detail")).stdout;
      expect(markdown).toContain("Helm release metrics-server");
      expect(text + markdown + JSON.stringify(fast)).not.toMatch(/hunter2|user_data: [^(]/);
    });
  });

  test("a changed serviceCidr, or a lock-out, is refused with all five states untouched", async () => {
    const before = states();
    const refusalOf = (patch: object) => trying({ ...patch, tags: { also: "this" } }, () => ekstack("apply", "--yes"));
    expect(await refusalOf({ cluster: { serviceCidr: "172.21.0.0/16" } })).toMatchObject({
      status: 1,
      stderr: expect.stringMatching(/^cluster\.serviceCidr: /m),
    });
    expect(await refusalOf({ access: { admins: ["arn:aws:iam::123456789012:role/someone-else"] } })).toMatchObject({
      status: 1,
      stderr: expect.stringMatching(/^access\.admins: this would lock you .* out/m),
    });
    expect(states()).toEqual(before);
  });

  test("a failure is shown as its error under the stack's name, and the next apply finishes", async () => {
    const before = await instances();
    const viewer = await makeRole("viewer");
    await new EKS(project.sdk).createAccessEntry({ clusterName: project.name, principalArn: viewer });
    project.edit({
      tags: { team: "infra" },
      cluster: { publicAccessCidrs: ["203.0.113.0/24", "198.51.100.0/24"] },
      iam: { nodePolicyArns: ["arn:aws:iam::aws:policy/CloudWatchAgentServerPolicy"] },
      access: { viewers: [viewer] },
    });

    await project.setFaults({ deny: ["eks:UpdateClusterConfig"] });
    const { status, stderr } = await ekstack("apply", "--yes").finally(() => project.setFaults({}));
    expect(status).toBe(1);
    expect(stderr).toMatch(/^cluster: updating EKS Cluster.*AccessDenied.*\n {2}at aws_eks_cluster\.\w+\n$/m);
    expect(stderr).not.toContain("@level");

    const again = await project.ekstack("apply", "--yes");
    expect(again.stderr).toContain("it failed with cluster, asg_nodegroup, k8s-addons still to do");
    expect(again.stderr).not.toContain("Apply vpc");
    // New tags, public CIDRs and node policies replace no instance, and the entry made by hand is taken over.
    expect(await instances()).toEqual(before);
    expect(JSON.stringify(project.state("cluster"))).toContain(`"id":"${project.name}:${viewer}"`);
    expect(await plan()).toMatchObject({ hasChanges: false, nodeGroups: { outOfDate: [] } });
  });

  test("an admin whose access entry was deleted gets back in with one apply", async () => {
    await new EKS(project.sdk).deleteAccessEntry({ clusterName: project.name, principalArn: project.target.adminArn });
    await eventually(async () => expect((await plan()).unreachable).toContain("does not know you"));
    expect((await project.ekstack("apply", "--yes")).stdout).toMatch(/\+ access entry .*^No changes\..*^Applied\./ms);
  });

  test("a zone goes together with its nodes, a group is renamed and a maximum lowered, in one run", async () => {
    project.edit({
      vpc: { zones: zones("a", "b") },
      nodeGroups: { system: { min: 1, max: 1 }, workers: undefined, web: { min: 2, max: 4 } },
    });
    const before = states();
    expect(await ekstack("apply", "--yes")).toMatchObject({
      status: 1,
      stderr: expect.stringMatching(/delete 1 node group: workers\..*--prune/),
    });
    expect(states()).toEqual(before);

    const { stderr } = await project.ekstack("apply", "--yes", "--prune");
    const order = /^(Wait for the nodes|Drain the surplus|Finish \w+)(?=.*: done \()/gm;
    expect(stderr.match(order)).toEqual([
      "Wait for the nodes",
      "Drain the surplus",
      "Finish asg_nodegroup",
      "Finish vpc",
    ]);
    expect(await subnets()).toHaveLength(4);
    expect(await instances()).toHaveLength(3);
    expect(await plan()).toMatchObject({ hasChanges: false });
  });

  test("what a killed Terraform never recorded is taken over, and a missing state alone builds nothing", async () => {
    const before = [await instances(), await subnets()];
    const lose = (...stacks: string[]) => stacks.forEach((stack) => void rmSync(project.statePath(stack)));
    const applyAfterKill = () => {
      const attempt = JSON.parse(readFileSync(beside("attempt.json"), "utf8"));
      writeFileSync(beside("attempt.json"), JSON.stringify({ ...attempt, outcome: "running" }));
      return project.ekstack("apply", "--yes");
    };

    lose("vpc", "iam", "cluster", "asg_nodegroup");
    expect(await ekstack("apply", "--yes")).toMatchObject({
      status: 1,
      stderr: expect.stringMatching(/^state: the cluster exists, but .* does not have it/m),
    });
    await applyAfterKill();
    lose("k8s-addons");
    await applyAfterKill();
    expect([await instances(), await subnets()]).toEqual(before);
    expect(await plan()).toMatchObject({ hasChanges: false });
  });

  test("an apply fails while a node has not joined, and says which", async () => {
    await project.controls.breakNewNodes(project.name, true);
    const [lost, ...others] = await instances();
    await new EC2(project.sdk).terminateInstances({ InstanceIds: [lost] });
    await eventually(async () =>
      expect((await instances()).filter((id) => id !== lost)).toHaveLength(others.length + 1),
    );
    const { status, stderr } = await ekstack("apply", "--yes", "--timeout", "40s");
    expect(stderr).toMatch(/1 node is not Ready\.\n {2}i-\w+ .*has not joined\. \w+/);
    expect(status).toBe(1);
  });
});
