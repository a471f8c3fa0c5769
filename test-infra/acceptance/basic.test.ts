import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { CloudWatchLogs } from "@aws-sdk/client-cloudwatch-logs";
import { STACK_NAMES } from "../../stacks/layout";
import { assumeNewRole, launchLike, templateOf, useBareCluster } from "../support/by-hand";
import { inventory } from "../support/inventory";
import { Project } from "../support/project";
import { eventually, isReady, sandboxScenario, scenario, useProject } from "../support/scenario";

const GROUP = "ekstack.io/node-group";

const synthesized = (project, stack) =>
  JSON.parse(readFileSync(join(project.dir, "cdktf.out/stacks", stack, "cdk.tf.json"), "utf8"));
const nodeOf = (nodes, instanceId) => nodes.find((node) => node.spec.providerID.endsWith(`/${instanceId}`));

scenario("examples/basic, deployed with cdktf", () => {
  const project = useProject({ label: "basic", example: "basic", deploy: "cdktf" });

  test("there are five states, only k8s-addons talks to Kubernetes, and no state holds a token", () => {
    const files = readdirSync(dirname(project.statePath("vpc"))).filter((file) => file.endsWith(".tfstate"));
    expect(files.sort()).toEqual(STACK_NAMES.map((stack) => `${stack}.tfstate`).sort());
    for (const stack of STACK_NAMES) {
      const providers = stack === "k8s-addons" ? ["aws", "helm", "kubernetes"] : ["aws"];
      expect(Object.keys(synthesized(project, stack).provider).sort()).toEqual(providers);
      const inUse = project
        .state(stack)
        .resources.flatMap(({ provider }) => /hashicorp\/(\w+)/.exec(provider)?.[1] ?? []);
      expect([...new Set(inUse)].sort()).toEqual(providers);
      expect(readFileSync(project.statePath(stack), "utf8")).not.toMatch(
        /k8s-aws-v1\.|A[KS]IA[0-9A-Z]{16}|PRIVATE KEY/,
      );
    }
  });

  test("the admin gets in with update-kubeconfig, and another role does not", async () => {
    await project.run(["aws", "eks", "update-kubeconfig", "--name", project.name]);
    await eventually(async () => expect((await project.run(["kubectl", "get", "nodes"])).stdout).toMatch(/\sReady\s/));

    await assumeNewRole(project, async (env) => {
      const { status, stderr } = await project.attempt(["kubectl", "get", "nodes"], { env });
      expect(stderr).toMatch(/Unauthorized|must be logged in/);
      expect(status).toBe(1);
    });
  });

  test("the nodes are Ready, with the labels and taints of their group", async () => {
    await eventually(async () => {
      const nodes = (await project.list("nodes")).map((node) => ({
        group: node.metadata.labels[GROUP],
        ready: isReady(node),
        tier: node.metadata.labels.tier,
        taints: (node.spec.taints ?? []).map(({ key, value, effect }) => `${key}=${value}:${effect}`),
      }));
      const system = { group: "system", ready: true, taints: ["CriticalAddonsOnly=true:NoSchedule"] };
      const worker = { group: "workers", ready: true, tier: "web", taints: [] };
      expect(nodes.sort((a, b) => a.group.localeCompare(b.group))).toEqual([system, system, worker, worker, worker]);
    });
  });

  test.each([
    "aws-node",
    "kube-proxy",
    "eks-pod-identity-agent",
    "coredns",
    "ebs-csi-controller",
    "cluster-autoscaler",
    "metrics-server",
    "aws-node-termination-handler",
  ])("%s has a pod on a node", async (workload) => {
    await eventually(async () => {
      const pods = await project.list("pods", "--all-namespaces");
      const owned = new RegExp(`^${workload}(-aws-${workload})?(-[a-z0-9]{5,10}){1,2}$`);
      expect(pods.filter((pod) => pod.spec.nodeName).map((pod) => pod.metadata.name)).toContainEqual(
        expect.stringMatching(owned),
      );
    });
  });

  test("the one default storage class is encrypted gp3", async () => {
    const defaults = (await project.list("storageclasses")).filter(
      ({ metadata }) => metadata.annotations?.["storageclass.kubernetes.io/is-default-class"] === "true",
    );
    expect(defaults).toMatchObject([
      { provisioner: "ebs.csi.aws.com", parameters: { type: "gp3", encrypted: "true" } },
    ]);
  });

  test("the control plane's logs reach CloudWatch", async () => {
    const logs = new CloudWatchLogs(project.sdk);
    await eventually(async () => {
      const { events } = await logs.filterLogEvents({ logGroupName: `/aws/eks/${project.name}/cluster`, limit: 1 });
      expect(events).toHaveLength(1);
    });
  });

  test.each(STACK_NAMES)("a second plan of %s is empty", async (stack) => {
    const { stdout } = await project.terraform(stack, "plan", "-detailed-exitcode", "-no-color");
    expect(stdout).toContain("No changes.");
  });

  test("cdktf plan cluster works", async () => {
    expect((await project.cdktf("plan", "cluster")).output).toContain("No changes.");
  });

  test("ekstack plan is empty too", async () => {
    expect(await project.attempt(["ekstack", "plan", "--detailed-exitcode"])).toMatchObject({ status: 0 });
  });

  test("a synth in another folder, by another caller, gives the same resources", async () => {
    const other = new Project(project.target, { label: "élse where" }).create();
    other.write("cluster.yaml", readFileSync(project.configFile, "utf8"));
    const env = { AWS_ACCESS_KEY_ID: "AKIASOMEBODYELSE0000", AWS_REGION: "eu-west-3", USER: "other", TZ: "Asia/Tokyo" };
    await other.run(["cdktf", "synth"], { env });
    for (const stack of STACK_NAMES) {
      const { resource, locals, output } = synthesized(project, stack);
      expect(Object.keys(resource).length).toBeGreaterThan(1);
      const again = synthesized(other, stack);
      expect([again.resource, again.locals, again.output]).toEqual([resource, locals, output]);
    }
  });

  sandboxScenario("the sandbox can say no", () => {
    const bare = useBareCluster(project);

    test("a node with the wrong endpoint, service CIDR or role never joins", async () => {
      const template = await templateOf(project, "workers");
      const wrong = [
        await launchLike(template, { replace: { [template.cluster.endpoint]: "https://another.invalid" } }),
        await launchLike(template, {
          replace: { [template.cluster.kubernetesNetworkConfig.serviceIpv4Cidr]: "10.99.0.0/16" },
        }),
        await launchLike(template, { profile: bare.profile }),
      ];
      // It starts last, so once it has joined the others have had their turn.
      const right = await launchLike(template, {});
      await eventually(async () => expect(isReady(nodeOf(await project.list("nodes"), right))).toBe(true));
      const nodes = await project.list("nodes");
      expect(wrong.filter((id) => nodeOf(nodes, id))).toEqual([]);
    });

    test("a cluster with no CNI has no Ready node, until it gets one", async () => {
      const id = await bare.launchNode();
      const ready = async () => isReady(nodeOf(await bare.project.list("nodes"), id));
      // `ready` throws until the node has registered.
      expect(await eventually(ready)).toBe(false);
      await bare.addCni();
      await eventually(async () => expect(await ready()).toBe(true));
    });
  });

  // A block of its own, so that it runs after the one above has cleared up.
  describe("cdktf destroy", () => {
    test("leaves nothing but a key that is pending deletion", async () => {
      expect(Object.keys(await inventory(project))).toEqual(
        expect.arrayContaining([
          ...["vpc", "subnet", "NAT gateway", "address", "security group", "launch template", "instance", "volume"],
          ...["role", "instance profile", "key", "cluster", "Auto Scaling group", "log group", "queue", "event rule"],
        ]),
      );
      await project.cdktf("destroy", "*", "--auto-approve");
      await eventually(async () => expect(await inventory(project)).toEqual({ "key pending deletion": 1 }), {
        seconds: 30,
      });
    });
  });
});
