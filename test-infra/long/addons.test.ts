import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { EC2 } from "@aws-sdk/client-ec2";
import { EKS } from "@aws-sdk/client-eks";
import { ElasticLoadBalancingV2 } from "@aws-sdk/client-elastic-load-balancing-v2";
import { SSM } from "@aws-sdk/client-ssm";
import { all } from "../../cli/aws";
import { loadConfig } from "../../config/load";
import { installedAddons } from "../../config/workloads";
import { CHARTS } from "../../modules/k8s-addons/versions";
import { eventually, REFERENCE_DATA, sandboxScenario, skipped, useProject } from "../support/scenario";
import type { Json } from "../support/synth";

const AWKWARD = '${HOME} $${x} %{if} {{ $labels.x }} "q" \\n \\ <no value> e\u0301 \u2028 😀\n';
const TERRAFORM = ["terraform", "-chdir=cdktf.out/stacks/k8s-addons"];
const SECRETS = { variable: "first,se=cret\\{1}", ssm: "second-secret", rotated: "third-secret" };

/** It runs on the sandbox only, since its hosted zone and its load balancer are made up. */
sandboxScenario("a cluster with every add-on", () => {
  const project = useProject({ label: "addons", example: "all-addons" });
  const parameter = `/${project.name}/database`;
  const env = { TF_VAR_api_token: SECRETS.variable };
  const setParameter = (password: string) =>
    new SSM(project.sdk).putParameter({
      Name: parameter,
      Type: "SecureString",
      Value: JSON.stringify({ password }),
      Overwrite: true,
    });

  const synth = (more = {}) =>
    project.run(["node", require.resolve("../../dist/stacks/main.js")], {
      env: { ...more, CDKTF_OUTDIR: "cdktf.out" },
    });
  /** Plain Terraform on the add-ons' stack, which is all that cdktf runs. */
  const terraform = async (args: string[], more = {}) => {
    await synth();
    const argv = [...TERRAFORM, ...args, "-no-color", "-input=false"];
    return project.attempt(argv, { env: { ...env, ...more } });
  };
  const deploy = async () => {
    const result = await terraform(["apply", "-auto-approve"]);
    if (result.status !== 0) throw new Error(result.output);
    return result;
  };
  const one = async (...args: string[]) => (await project.list<Json>(...args))[0];
  const releases = async () => JSON.parse((await project.helm("list", "-A", "--all", "-o", "json")).stdout) as Json[];
  const secretData = async () => {
    const { data } = await one("secret", "api", "-n", "vault");
    return Object.fromEntries(Object.entries<string>(data).map(([key, value]) => [key, atob(value)]));
  };
  const expectNoSecretIn = (text: string) => {
    for (const secret of Object.values(SECRETS)) {
      for (const form of [secret.slice(0, 11), btoa(secret)]) expect(text.includes(form)).toBe(false);
    }
  };
  const configMap = (name: string, data = {}) => ({ apiVersion: "v1", kind: "ConfigMap", metadata: { name }, data });

  beforeAll(async () => {
    await setParameter(SECRETS.ssm);
    project.edit({
      secrets: {
        "vault/api": { data: { token: { variable: "api_token" }, password: { ssm: parameter, key: "password" } } },
      },
      charts: { greeter: { values: { greeting: AWKWARD } } },
      manifests: {
        team: {
          namespace: "team",
          objects: [
            { apiVersion: "v1", kind: "Namespace", metadata: { name: "team" } },
            configMap("text", { text: AWKWARD }),
          ],
        },
      },
    });
    const { output } = await project.run(["cdktf", "deploy", "*", "--auto-approve"], { env });
    expectNoSecretIn(output);
  });

  test("each release is deployed under its add-on's name, and each pod is scheduled, with the account that has its role", async () => {
    const expected = installedAddons(loadConfig(project.configFile)).releases;
    expect((await releases()).map(({ namespace, name, status }) => `${namespace}/${name} ${status}`).sort()).toEqual(
      expected.map(({ namespace, name }) => `${namespace}/${name} deployed`).sort(),
    );
    const pods = await eventually(async () => {
      const found = await project.list<Json>("pods", "-A");
      expect(found.filter((pod) => !pod.spec.nodeName).map((pod) => pod.metadata.name)).toEqual([]);
      return found;
    });
    const running = pods.map((pod) => `${pod.metadata.namespace}/${pod.spec.serviceAccountName}`);
    const associations = await all(
      new EKS(project.sdk).paginateListPodIdentityAssociations({ clusterName: project.name }),
      (page) => page.associations,
    );
    const ofCharts = associations.filter(({ ownerArn, namespace }) => !ownerArn && namespace !== "apps");
    expect(ofCharts).toHaveLength(6);
    for (const { namespace, serviceAccount } of ofCharts) expect(running).toContain(`${namespace}/${serviceAccount}`);
    const count = (name: string) => pods.filter((pod) => pod.metadata.name.startsWith(name)).length;
    expect([count("nvidia-device-plugin"), count("prometheus-node-exporter"), count("node-local-dns")]).toEqual([
      1, 3, 3,
    ]);
  });

  test("a CRD and its resource arrive in one run, and text, references and secrets arrive unchanged", async () => {
    expect((await one("backup", "nightly", "-n", "apps")).spec).toEqual({
      command: 'tar -czf "${HOME}/backup.tgz" /data',
      alert: "{{ $labels.instance }} has no backup",
    });
    expect((await one("configmap", "text", "-n", "team")).data.text).toBe(AWKWARD);
    expect((await one("configmap", "greeter", "-n", "apps")).data).toEqual({
      greeting: AWKWARD,
      role: expect.stringMatching(/^arn:aws:iam::\d+:role\/.*reports/),
    });
    expect(await secretData()).toEqual({ token: SECRETS.variable, password: SECRETS.ssm });
    expectNoSecretIn(readFileSync(project.statePath("k8s-addons"), "utf8"));
  });

  test("a second plan is empty, and asks nothing of a server that the environment names", async () => {
    let connections = 0;
    const decoy = createServer((socket) => socket.destroy(void connections++));
    await new Promise<void>((resolve) => decoy.listen(0, "127.0.0.1", resolve));
    const { port } = decoy.address() as { port: number };
    const server = `https://127.0.0.1:${port}`;
    const kubeconfig = {
      "current-context": "decoy",
      contexts: [{ name: "decoy", context: { cluster: "decoy", user: "decoy" } }],
      clusters: [{ name: "decoy", cluster: { server } }],
      users: [{ name: "decoy", user: {} }],
    };
    project.write("decoy.json", JSON.stringify(kubeconfig));
    const file = join(project.dir, "decoy.json");
    const ambient = {
      KUBECONFIG: file,
      KUBE_CONFIG_PATH: file,
      KUBE_CONFIG_PATHS: file,
      KUBE_CTX: "decoy",
      KUBE_HOST: server,
      KUBE_TOKEN: "decoy",
      KUBERNETES_SERVICE_HOST: "127.0.0.1",
      KUBERNETES_SERVICE_PORT: String(port),
    };

    // The cluster is out of reach when its state names a port on which nothing listens.
    const statePath = project.statePath("cluster");
    const state = readFileSync(statePath, "utf8");
    const addonsState = readFileSync(project.statePath("k8s-addons"), "utf8");
    try {
      expect((await terraform(["plan"], ambient)).output).toContain("No changes.");
      writeFileSync(
        statePath,
        state.replaceAll(String(project.state("cluster").outputs.endpoint?.value), await closedPort()),
      );
      const { status, output } = await terraform(["apply", "-auto-approve"], ambient);
      expect(status).toBe(1);
      expect(output).toMatch(/connection refused/);
      expect(readFileSync(project.statePath("k8s-addons"), "utf8")).toBe(addonsState);

      const users = [{ name: "decoy", user: { token: "decoy" } }];
      project.write("decoy.json", JSON.stringify({ ...kubeconfig, users }));
      await expect(synth(ambient)).rejects.toThrow(/KUBE_CONFIG_PATHS: the helm provider would take token/);
    } finally {
      writeFileSync(statePath, state);
      decoy.close();
    }
    expect(connections).toBe(0);
  });

  test("no plan shows a secret, on update or on destroy, and a raised revision brings the new value", async () => {
    await setParameter(SECRETS.rotated);
    project.edit({ secrets: { "vault/api": { revision: 2 } }, charts: { greeter: { values: { greeting: "Hello" } } } });
    const update = await project.run(["cdktf", "plan", "k8s-addons"], { env });
    expect(update.output).toContain("data_wo_revision");
    const destroy = await terraform(["plan", "-destroy"]);
    expect(destroy.output).toMatch(/kubernetes_secret_v1.*vault.* will be destroyed/);
    const applied = await deploy();
    expectNoSecretIn(
      update.output + destroy.output + applied.output + readFileSync(project.statePath("k8s-addons"), "utf8"),
    );
    expect(await secretData()).toEqual({ token: SECRETS.variable, password: SECRETS.rotated });
  });

  test("a failed install converges on the next run, and somebody else's release of the same name is untouched", async () => {
    await project.helm("install", "theirs", "charts/greeter", "--set", "greeting=theirs,role=none");
    project.edit({
      charts: { theirs: { path: "charts/greeter", values: { greeting: "ours", role: "none" } } },
      manifests: { broken: { objects: [configMap("Not a name")] } },
    });
    const { status, output } = await terraform(["apply", "-auto-approve"]);
    expect(status).toBe(1);
    expect(output).toContain("cannot re-use a name");
    expect((await one("configmap", "theirs")).data.greeting).toBe("theirs");

    project.edit({ charts: { theirs: undefined } });
    expect((await terraform(["apply", "-auto-approve"])).output).toMatch(/Error: [\s\S]*Not\s+a\s+name/);
    project.edit({ manifests: { broken: { objects: [configMap("mended")] } } });
    await deploy();
    expect(await one("configmap", "mended")).toBeDefined();
  });

  test("an install that is killed is finished by the next apply", async () => {
    const labels = { app: "slow" };
    const pod = {
      nodeSelector: labels,
      tolerations: [{ operator: "Exists" }],
      containers: [{ name: "a", image: "a" }],
    };
    const spec = { selector: { matchLabels: labels }, template: { metadata: { labels }, spec: pod } };
    project.edit({
      manifests: {
        slow: { objects: [{ apiVersion: "apps/v1", kind: "Deployment", metadata: { name: "slow" }, spec }] },
      },
    });
    const status = async () => (await releases()).find(({ name }) => name === "manifests-slow")?.status;

    // Its pod fits no node yet, so Helm is still waiting when it is killed.
    await synth();
    const killed = project.start([...TERRAFORM, "apply", "-auto-approve", "-lock=false"], { env });
    await eventually(() => one("deployment", "slow"));
    await killed.kill("SIGKILL");
    expect(await status()).toBe("pending-install");

    await project.kubectl("label", "nodes", "--all", "app=slow");
    await project.run(["ekstack", "apply", "--yes"], { env });
    expect(await status()).toBe("deployed");
  });

  test("a controller cannot be turned off while it owns a load balancer or a node", async () => {
    const [ec2, elb] = [new EC2(project.sdk), new ElasticLoadBalancingV2(project.sdk)];
    const { cluster } = await new EKS(project.sdk).describeCluster({ name: project.name });
    const Subnets = cluster?.resourcesVpcConfig?.subnetIds ?? [];
    const tags = (map: object) => Object.entries(map).map(([Key, Value]) => ({ Key, Value }));
    const balancer = await elb.createLoadBalancer({
      Name: project.name,
      Type: "network",
      Scheme: "internal",
      Subnets,
      Tags: tags({ "elbv2.k8s.aws/cluster": project.name }),
    });
    const image = await new SSM(project.sdk).getParameter({
      Name: "/aws/service/eks/optimized-ami/1.36/amazon-linux-2023/x86_64/standard/recommended/image_id",
    });
    const { Instances = [] } = await ec2.runInstances({
      ImageId: image.Parameter?.Value,
      InstanceType: "m6i.large",
      SubnetId: Subnets[0],
      MinCount: 1,
      MaxCount: 1,
      TagSpecifications: [
        {
          ResourceType: "instance",
          Tags: tags({ [`kubernetes.io/cluster/${project.name}`]: "owned", "karpenter.sh/nodepool": "general" }),
        },
      ],
    });
    const [LoadBalancerArn, instance] = [
      balancer.LoadBalancers?.[0]?.LoadBalancerArn,
      String(Instances[0]?.InstanceId),
    ];

    project.edit({ addons: { karpenter: false, "aws-load-balancer-controller": false, "nginx-ingress": false } });
    const { status, output } = await terraform(["apply", "-auto-approve"]);
    await Promise.all([
      elb.deleteLoadBalancer({ LoadBalancerArn }),
      ec2.terminateInstances({ InstanceIds: [instance] }),
    ]);
    const said = output.replace(/\s+/g, " ");
    expect(status).toBe(1);
    expect(said).toContain(`addons.karpenter cannot be turned off while it owns nodes: ${instance}`);
    expect(said).toContain(`cannot be turned off while it owns load balancers: ${LoadBalancerArn}`);
    expect((await releases()).map(({ name }) => name)).toEqual(expect.arrayContaining(["karpenter", "nginx-ingress"]));
  });

  test("what leaves the config leaves the cluster, but for CRDs and namespaces", async () => {
    await project.applyObjects({ ...configMap("mine"), metadata: { name: "mine", namespace: "team" } });
    project.edit({ manifests: undefined, charts: undefined, secrets: undefined, serviceAccounts: undefined });
    await deploy();
    const names = async (...args: string[]) => (await project.list(...args)).map(({ metadata }) => metadata.name);
    expect((await releases()).map(({ name }) => name).join()).not.toMatch(/karpenter|nginx|balancer|manifests|greeter/);
    expect(await names("backups,secrets,serviceaccounts", "-n", "apps")).toEqual(["default"]);
    expect(await names("secrets", "-n", "vault")).toEqual([]);
    expect(await names("configmaps", "-n", "team")).toEqual(["kube-root-ca.crt", "mine"]);
    expect(await names("crds")).toEqual(expect.arrayContaining(["backups.example.com"]));
    expect(
      project
        .state("k8s-addons")
        .resources.filter(({ mode, name }) => mode === "managed" && /karpenter|balancer/.test(name)),
    ).toEqual([]);
  });

  test("a folder of chart archives serves as the mirror", async () => {
    const repository = String(project.environment().TF_VAR_chart_mirror);
    const folder = join(project.dir, "chart mirror");
    mkdirSync(folder);
    for (const { chart, version } of Object.values(CHARTS)) {
      const archive = `${chart}-${version}.tgz`;
      writeFileSync(
        join(folder, archive),
        await (await fetch(`${repository}/${archive}`)).arrayBuffer().then(Buffer.from),
      );
    }
    const { status, output } = await terraform(["plan"], { TF_VAR_chart_mirror: folder });
    expect({ status, output }).toEqual({ status: 0, output: expect.stringContaining(join(folder, "metrics-server-")) });
  });
});

const SHARED_TITLE = "the config that sets out the format";

if (REFERENCE_DATA) {
  sandboxScenario(SHARED_TITLE, () => {
    const yaml = readFileSync(join(REFERENCE_DATA ?? "", "../cluster.yaml"), "utf8");
    const project = useProject({ label: "format", yaml, deploy: "ekstack" });

    test("deploys as it is written, and then plans empty", async () => {
      expect((await project.list<Json>("deployment", "metrics-server", "-n", "kube-system"))[0].spec.replicas).toBe(2);
      expect(await project.list("serviceaccount", "reports", "-n", "apps")).toHaveLength(1);
      expect(await project.attempt(["ekstack", "plan", "--detailed-exitcode"])).toMatchObject({ status: 0 });
    });
  });
} else {
  skipped(SHARED_TITLE, "Set EKSTACK_REFERENCE_DATA to a folder that has its cluster.yaml beside it.");
}

async function closedPort() {
  const server = createServer();
  await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
  const { port } = server.address() as { port: number };
  await new Promise((resolve) => server.close(resolve));
  return `https://127.0.0.1:${port}`;
}
