import { existsSync, readFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import Ajv from "ajv";
import { App, TerraformStack, TerraformVariable } from "cdktf";
import fc from "fast-check";
import { parse } from "yaml";
import { loadConfig } from "../../config/load";
import { validateConfig } from "../../config/validate";
import { installedAddons } from "../../config/workloads";
import { EksStacks } from "../../stacks/compose";
import { exampleFile } from "../../test-infra/support/examples";
import { configWith, type Json, problemsOf, type Synthesized, synth } from "../../test-infra/support/synth";
import { KUBERNETES_VERSIONS } from "../shared/kubernetes-versions";
import { loadBalancerStatements } from "./addons/load-balancer-policy";
import { ADDON_NAMES } from "./catalog";
import { fargateTakes } from "./compute";
import { document, merge } from "./values";
import { CHARTS } from "./versions";
import { installOrder } from "./workloads/order";

const SYSTEM = { min: 2, max: 3, taints: { CriticalAddonsOnly: "true:NoSchedule" } };
const nodeGroups = { system: SYSTEM };
const onFargate = { system: { selectors: [{ namespace: "kube-system" }] } };
const EVERYTHING = loadConfig(exampleFile("all-addons"));
const all = synth(EVERYTHING);
const basic = synth({ nodeGroups });

const CORE = ["eks-pod-identity-agent", "kube-proxy", "vpc-cni"];
const names = (overrides: Json) => {
  const { eksAddons, releases } = installedAddons(validateConfig(configWith(overrides)));
  return [...eksAddons, ...releases].map(({ name }) => name).sort();
};
const release = (made: Synthesized, name: string) => made.resources("helm_release").find((each) => each.name === name);
const valuesOf = (made: Synthesized, name: string) =>
  JSON.parse(release(made, name).values[0].replace(/\["([\w-]+)"\]\}"(?=\})/g, '.$1}"'));
const eksAddon = (made: Synthesized, name: string) => made.one("aws_eks_addon", `_${name}_`);
const configOf = (made: Synthesized, name: string) => JSON.parse(eksAddon(made, name).configuration_values);
const statementsOf = (made: Synthesized, part: string): Json[] =>
  JSON.parse(made.one("aws_iam_role_policy", part).policy).Statement;
const allowing = (made: Synthesized, part: string, action: string) =>
  statementsOf(made, part).filter((each) => [each.Action].flat().includes(action));
const trustOf = (made: Synthesized, part: string) =>
  JSON.parse(made.one("aws_iam_role", part).assume_role_policy).Statement[0];
const addresses = ({ stacks }: Synthesized) =>
  Object.entries<Json>(stacks["k8s-addons"].resource).flatMap(([type, each]) =>
    Object.keys(each).map((id) => `${type}.${id}`),
  );
const waitsFor = (resource: Json, part: string) =>
  resource.depends_on.some((address: string) => new RegExp(`^(?=\\w+\\.).*${part}`).test(address));
const object = (kind: string, name: string, rest = {}) => ({ apiVersion: "v1", kind, metadata: { name }, ...rest });
const remote = (rest = {}) => ({ repository: "https://charts.example.com", version: "1.0.0", ...rest });

describe("which add-ons are on", () => {
  const DEFAULTS = [...CORE, "coredns", "aws-ebs-csi-driver", "metrics-server"];
  const [AUTOSCALER, HANDLER] = ["cluster-autoscaler", "aws-node-termination-handler"];

  test.each<[string, Json, string[]]>([
    ["self-managed groups", { nodeGroups }, [...DEFAULTS, AUTOSCALER, HANDLER]],
    ["no group that autoscales", { nodeGroups: { a: { ...SYSTEM, autoscaling: false } } }, [...DEFAULTS, HANDLER]],
    ["managed groups alone", { managedNodeGroups: nodeGroups }, [...DEFAULTS, AUTOSCALER]],
    ["no compute", {}, CORE],
    ["Fargate alone", { fargateProfiles: onFargate }, [...CORE, "coredns", "metrics-server"]],
    ["Auto Mode", { cluster: { autoMode: true } }, ["metrics-server"]],
    ["an adopted cluster", { adopted: true, nodeGroups }, []],
  ])("with %s", (_, config, expected) => {
    expect(names(config)).toEqual(expected.toSorted());
  });

  test("the device plugin comes with an AL2023 GPU group, and not with a Bottlerocket one", () => {
    const withGpu = (os: string) => names({ nodeGroups: { ...nodeGroups, gpu: { os, instanceTypes: ["g5.xlarge"] } } });
    expect(withGpu("al2023")).toContain("nvidia-device-plugin");
    expect(withGpu("bottlerocket")).not.toContain("nvidia-device-plugin");
    expect(valuesOf(all, "nvidia-device-plugin").nodeSelector).toEqual({ "nvidia.com/gpu.present": "true" });
  });

  test("nginx-ingress brings the controller that makes its NLB, and waits for it", () => {
    const made = synth({ nodeGroups, addons: { "nginx-ingress": true } });
    expect(waitsFor(release(made, "nginx-ingress"), "helm_release.*aws-load-balancer-controller")).toBe(true);
    expect(valuesOf(made, "nginx-ingress").controller.service.annotations).toMatchObject({
      "service.beta.kubernetes.io/aws-load-balancer-type": "external",
      "service.beta.kubernetes.io/aws-load-balancer-scheme": "internal",
    });
  });

  test("the example has every add-on, and commands are told of just what is synthesized", () => {
    const { eksAddons, releases } = installedAddons(EVERYTHING);
    const placed = (list: Json[]) => list.map(({ namespace, name }) => `${namespace}/${name}`).sort();
    expect(names(EVERYTHING)).toEqual(expect.arrayContaining(ADDON_NAMES));
    expect(placed(all.resources("helm_release"))).toEqual(placed(releases));
    expect(
      all
        .resources("aws_eks_addon")
        .map((each) => `${each.addon_name} ${each.addon_version}`)
        .sort(),
    ).toEqual(eksAddons.map(({ name, version }) => `${name} ${version}`).sort());
  });

  test("turning one off removes its release, role and queue, and nothing else", () => {
    const kept = addresses(synth({ nodeGroups, addons: { [HANDLER]: false } }));
    expect(kept).toEqual(addresses(basic).filter((address) => !address.includes(HANDLER)));
    expect(
      addresses(basic).filter((address) => /^(aws_sqs_queue|helm_release|aws_iam_role)\..*handler/.test(address)),
    ).toHaveLength(3);
  });
});

describe("order", () => {
  test("what nodes need is in the cluster stack, and the CNI waits for the agent and for its own policy", () => {
    expect(
      basic
        .resources("aws_eks_addon", "cluster")
        .map((each) => each.addon_name)
        .sort(),
    ).toEqual(CORE);
    const cni = eksAddon(basic, "vpc-cni");
    expect(waitsFor(cni, "eks-pod-identity-agent") && waitsFor(cni, "AmazonEKS_CNI_Policy")).toBe(true);
    expect(cni.pod_identity_association).toMatchObject([{ service_account: "aws-node" }]);
  });

  test("only k8s-addons talks to Kubernetes, with a token fetched as the config's profile and role", () => {
    const assumeRoleArn = "arn:aws:iam::123456789012:role/deployer";
    const { stacks } = synth({ aws: { profile: "prod", assumeRoleArn } });
    const talking = Object.entries(stacks).filter(([, { provider }]) => provider.helm || provider.kubernetes);
    expect(talking.map(([name]) => name)).toEqual(["k8s-addons"]);
    const { helm, kubernetes } = stacks["k8s-addons"].provider;
    for (const { exec, token, host } of [helm[0].kubernetes, kubernetes[0]]) {
      expect([exec].flat()[0].args.join(" ")).toMatch(
        `--region us-east-1 --output json --profile prod --role-arn ${assumeRoleArn}`,
      );
      expect(token).toBe("");
      expect(host).toBe("${data.terraform_remote_state.cluster.outputs.endpoint}");
    }
  });

  test("a controller starts only once it has DNS and its role, which is bound to the chart's account", () => {
    const associations = all.resources("aws_eks_pod_identity_association").filter((each) => each.namespace !== "apps");
    expect(associations).toHaveLength(6);
    for (const { namespace, service_account: name } of associations) {
      const values = valuesOf(all, name);
      expect((values.rbac ?? values).serviceAccount.name).toBe(name);
      expect(release(all, name).namespace).toBe(namespace);
      for (const part of ["coredns", `association.*${name}`, `aws_iam_role_policy.*${name}`]) {
        expect(waitsFor(release(all, name), part)).toBe(true);
      }
    }
  });

  test("CRDs and Namespaces come first and are kept; their resources follow the add-ons and charts", () => {
    const [definition] = valuesOf(all, "definitions-backups").objects;
    expect(definition.metadata.annotations).toEqual({ "helm.sh/resource-policy": "keep" });
    for (const part of ["definitions_backups", "cert-manager_release", "charts_greeter"]) {
      expect(waitsFor(release(all, "manifests-backups"), part)).toBe(true);
    }
    expect(all.resources("kubernetes_manifest")).toEqual([]);
    expect(all.resources("helm_release").filter((each) => each.set || each.set_sensitive)).toEqual([]);
  });

  test("a chart can wait for manifests", () => {
    const manifests = { quota: { objects: [object("ResourceQuota", "a")] } };
    const made = synth({ manifests, charts: { web: remote({ dependsOn: ["manifests.quota"] }) } });
    expect(waitsFor(release(made, "web"), "manifests_quota")).toBe(true);
    expect(waitsFor(release(made, "manifests-quota"), "charts_web")).toBe(false);
  });

  test("each chart and set of manifests comes after all that it waits for", () => {
    const part = fc.record({
      kind: fc.constantFrom("charts", "manifests"),
      needs: fc.array(fc.nat(), { maxLength: 2 }),
    });
    fc.assert(
      fc.property(fc.array(part, { maxLength: 8 }), (parts) => {
        const config: Json = { charts: {}, manifests: {} };
        for (const [index, { kind, needs }] of parts.entries()) {
          const earlier = index > 0 ? needs.map((each) => each % index) : [];
          config[kind][index] = { dependsOn: earlier.map((each) => `${parts[each]?.kind}.${each}`) };
        }
        const order = installOrder(config);
        for (const [index, [, needs]] of order.entries()) {
          expect(order.slice(0, index).map(([each]) => each)).toEqual(expect.arrayContaining(needs));
        }
      }),
    );
  });
});

describe("settings", () => {
  test("a version and values of the user's win, and the rest of ours stay", () => {
    const own = {
      version: "3.14.0",
      values: { replicas: 2, podDisruptionBudget: { enabled: false }, tolerations: [] },
    };
    const made = synth({ nodeGroups, addons: { "metrics-server": own, coredns: { values: { replicaCount: 3 } } } });
    expect(release(made, "metrics-server").version).toBe("3.14.0");
    expect(valuesOf(made, "metrics-server")).toMatchObject({
      replicas: 2,
      podDisruptionBudget: { enabled: false, maxUnavailable: 1 },
      tolerations: [],
    });
    expect(configOf(made, "coredns")).toMatchObject({ replicaCount: 3, autoScaling: { enabled: false } });
  });

  test("CoreDNS scales with the cluster under a budget, and the CNI takes its settings as text", () => {
    expect(configOf(basic, "coredns")).toMatchObject({
      autoScaling: { enabled: true, minReplicas: 2 },
      podDisruptionBudget: { enabled: true, maxUnavailable: 1 },
    });
    expect(configOf(basic, "vpc-cni")).toEqual({
      enableNetworkPolicy: "false",
      env: { ENABLE_PREFIX_DELEGATION: "false" },
    });
    expect(configOf(all, "vpc-cni")).toEqual({
      enableNetworkPolicy: "true",
      env: { ENABLE_PREFIX_DELEGATION: "true", ADDITIONAL_ENI_TAGS: '{"team":"platform"}' },
    });
  });

  test("every Kubernetes version in the table has a kube-proxy and an autoscaler of its own minor", () => {
    for (const [version, { addons }] of Object.entries(KUBERNETES_VERSIONS)) {
      expect(Object.keys(addons).sort()).toEqual(
        [...CORE, "coredns", "aws-ebs-csi-driver", "cluster-autoscaler"].sort(),
      );
      for (const name of ["kube-proxy", "cluster-autoscaler"]) expect(addons[name]).toMatch(`v${version}.`);
    }
    expect(valuesOf(synth({ nodeGroups, kubernetesVersion: "1.33" }), "cluster-autoscaler").image.tag).toMatch(
      "v1.33.",
    );
  });

  test("a newer Kubernetes version asks for what the table would give, and works with it", () => {
    const config = { nodeGroups, kubernetesVersion: "1.45" };
    const asked = problemsOf(config).map((problem) => problem.split(":")[0]?.split(".") ?? []);
    expect(asked).toHaveLength(6);
    const addons = Object.fromEntries(asked.map(([, name, key]) => [name, { [String(key)]: "v1.45.0" }]));
    const made = synth({ ...config, addons });
    expect(made.resources("aws_eks_addon").map((each) => each.addon_version)).toEqual(Array(5).fill("v1.45.0"));
    expect(valuesOf(made, "cluster-autoscaler").image.tag).toBe("v1.45.0");
  });

  test("the termination handler reads a queue that only its own rules can write to, for this cluster's nodes", () => {
    expect(valuesOf(basic, "aws-node-termination-handler")).toMatchObject({
      enableSqsTerminationDraining: true,
      checkTagBeforeDraining: true,
      managedTag: "ekstack:drain/demo",
      queueURL: expect.stringMatching(/^\$\{aws_sqs_queue.*url\}$/),
    });
    const rules = basic.resources("aws_cloudwatch_event_rule");
    expect(rules.flatMap((rule) => JSON.parse(rule.event_pattern)["detail-type"])).toHaveLength(5);
    const [{ Condition }] = JSON.parse(basic.one("aws_sqs_queue").policy).Statement;
    expect(Condition.ArnEquals["aws:SourceArn"].map((arn: string) => arn.split("rule/")[1])).toEqual(
      rules.map(({ name }) => name),
    );
  });

  test("the load balancer controller needs no instance metadata, and its webhooks cannot block another chart", () => {
    expect(valuesOf(all, "aws-load-balancer-controller")).toMatchObject({
      region: "us-east-1",
      vpcId: expect.stringContaining("vpc_id"),
      enableServiceMutatorWebhook: false,
      webhookConfig: { ingressValdationFailurePolicy: "Ignore" },
      keepTLSSecret: true,
    });
  });

  test("node-local-dns takes the cluster's real DNS address, and node-exporter runs on every node but Fargate's", () => {
    expect(valuesOf(all, "node-local-dns").config.dnsServer).toContain("outputs.dns_address");
    const { tolerations, affinity } = valuesOf(all, "prometheus-node-exporter");
    expect(tolerations).toEqual([{ operator: "Exists" }]);
    expect(JSON.stringify(affinity)).toContain('"NotIn","values":["fargate"]');
  });

  test("Karpenter's CRDs come before it and stay; its nodes are private, encrypted and not replaced for a new image", () => {
    expect(waitsFor(release(all, "karpenter"), "karpenter-crd")).toBe(true);
    expect(waitsFor(release(all, "karpenter-node-pools"), "karpenter_release")).toBe(true);
    expect(valuesOf(all, "karpenter-crd").additionalAnnotations).toEqual({ "helm.sh/resource-policy": "keep" });
    const [nodeClass, pool] = valuesOf(all, "karpenter-node-pools").objects;
    expect(nodeClass.spec).toMatchObject({
      subnetSelectorTerms: [{ id: expect.stringContaining("private") }, { id: expect.stringContaining("private") }],
      blockDeviceMappings: [{ ebs: { encrypted: true } }],
      metadataOptions: { httpPutResponseHopLimit: 1 },
    });
    expect(pool.spec.disruption.budgets).toContainEqual({ nodes: "0", reasons: ["Drifted"] });
  });

  test("an image registry is put before every chart's images", () => {
    const made = synth({ ...EVERYTHING, imageRegistry: "mirror.example.com/eks" });
    for (const name of Object.keys(CHARTS).filter((each) => each !== "karpenter-crd")) {
      expect(release(made, name).values[0]).toMatch(/"mirror\.example\.com\/eks\/[\w.]+\.(io|aws)["/]/);
    }
  });

  test("an existing EKS add-on is described exactly, at the address that ekstack's own would have", () => {
    const serviceAccountRoleArn = "arn:aws:iam::123456789012:role/cni";
    const cni = { version: "v1.19.0-eksbuild.1", configuration: "env:\n  A: ${b}\n", serviceAccountRoleArn };
    const made = synth({ adopted: true, nodeGroups, eksAddons: { "vpc-cni": cni, "metrics-server": true } });
    expect(eksAddon(made, "vpc-cni")).toMatchObject({
      addon_version: cni.version,
      configuration_values: "env:\n  A: $${b}\n",
      service_account_role_arn: serviceAccountRoleArn,
      tags: {},
    });
    const ids = ({ stacks }: Synthesized) => Object.keys(stacks.cluster.resource.aws_eks_addon);
    expect(ids(basic)).toEqual(expect.arrayContaining(ids(made)));
    expect(addresses(made).filter((each) => each.includes(".addons_"))).toEqual([
      expect.stringMatching(/^aws_eks_addon.*metrics/),
    ]);
  });
});

describe("storage classes", () => {
  const classes = (made: Synthesized): Json =>
    Object.fromEntries(made.resources("kubernetes_storage_class_v1").map((each) => [each.metadata.name, each]));
  const defaults = (made: Synthesized) =>
    Object.keys(classes(made)).filter((name) => classes(made)[name].metadata.annotations);

  test("all five are encrypted and wait for their pod's zone, and gp3 is the default", () => {
    expect(
      Object.values<Json>(classes(basic))
        .map((each) => each.parameters.type)
        .sort(),
    ).toEqual(["gp3", "io2", "io2", "sc1", "st1"]);
    for (const each of Object.values(classes(basic))) {
      expect(each).toMatchObject({ parameters: { encrypted: "true" }, volume_binding_mode: "WaitForFirstConsumer" });
    }
    expect(defaults(basic)).toEqual(["gp3"]);
  });

  test("another class can be the default, and the driver may use its key", () => {
    const kmsKeyArn = "arn:aws:kms:us-east-1:123456789012:key/abc";
    const made = synth({ nodeGroups, storageClasses: { throughput: false, own: { default: true, kmsKeyArn } } });
    expect(defaults(made)).toEqual(["own"]);
    expect(classes(made).throughput).toBeUndefined();
    expect(allowing(made, "ebs", "kms:CreateGrant")).toMatchObject([{ Resource: [kmsKeyArn] }]);
  });

  test("Auto Mode gets them for its own driver", () => {
    expect(classes(synth({ cluster: { autoMode: true } })).gp3.storage_provisioner).toBe("ebs.csi.eks.amazonaws.com");
  });
});

describe("roles", () => {
  test("the autoscaler may scale only this cluster's groups, and Karpenter end only this cluster's nodes", () => {
    const tagsFor = (part: string, action: string) =>
      allowing(all, part, action).map((each) => each.Condition.StringEquals);
    expect(tagsFor("autoscaler", "autoscaling:SetDesiredCapacity")).toMatchObject([
      { "aws:ResourceTag/k8s.io/cluster-autoscaler/all-addons": "owned" },
    ]);
    expect(tagsFor("karpenter", "ec2:TerminateInstances")).toEqual([
      { "aws:ResourceTag/kubernetes.io/cluster/all-addons": "owned" },
    ]);
  });

  test.each(["external-dns", "cert-manager"])("%s may change only the listed zones", (name) => {
    expect(allowing(all, name, "route53:ChangeResourceRecordSets").map((each) => each.Resource)).toEqual([
      ["arn:aws:route53:::hostedzone/Z0123456789ABCDEFGHIJ"],
    ]);
  });

  test("a service account's role trusts that account of this cluster alone", () => {
    expect(trustOf(all, "reports").Condition.StringEquals).toEqual({
      "aws:RequestTag/eks-cluster-arn": expect.stringContaining("cluster_arn"),
      "aws:RequestTag/kubernetes-namespace": "apps",
      "aws:RequestTag/kubernetes-service-account": "reports",
    });
    expect(release(all, "ekstack-namespace")).toMatchObject({ namespace: "apps", create_namespace: true });
    expect(all.resources("kubernetes_namespace_v1").map((each) => each.metadata.name)).not.toContain("apps");
  });

  test.each<[string, Json, Json]>([
    ["on request", {}, { irsa: true }],
    ["on Fargate", { fargateProfiles: { ...onFargate, apps: { selectors: [{ namespace: "a*" }] } } }, {}],
    ["without the agent", { addons: { "eks-pod-identity-agent": false } }, {}],
  ])("IRSA is used %s, and checks the audience and the subject", (_, config, account) => {
    const made = synth({ ...config, serviceAccounts: { "apps/web": account } });
    expect(Object.values(trustOf(made, "web").Condition.StringEquals)).toEqual([
      "sts.amazonaws.com",
      "system:serviceaccount:apps:web",
    ]);
    expect(valuesOf(made, "ekstack-namespace").objects[0].metadata.annotations).toHaveProperty([
      "eks.amazonaws.com/role-arn",
    ]);
    expect(made.resources("aws_eks_pod_identity_association")).toEqual([]);
  });

  test("an existing role and account get an association and nothing else", () => {
    const account = { roleArn: "arn:aws:iam::123456789012:role/web", create: false };
    const made = synth({ adopted: true, serviceAccounts: { "apps/web": account } });
    expect(addresses(made).filter((each) => each.includes(".addons_"))).toEqual([
      expect.stringMatching(/^aws_eks_pod_identity/),
    ]);
  });

  test("Fargate's wildcards match as a regular expression would", () => {
    const text = (...marks: string[]) => fc.string({ unit: fc.constantFrom(...marks), maxLength: 6 });
    fc.assert(
      fc.property(text("a", "b", "*", "?"), text("a", "b"), (namespace, name) => {
        const expected = new RegExp(`^${namespace.replaceAll("?", ".").replaceAll("*", ".*")}$`).test(name);
        expect(fargateTakes({ fargateProfiles: { a: { selectors: [{ namespace }] } } }, name)).toBe(expected);
      }),
    );
  });
});

describe("values", () => {
  test("any text comes back from Terraform's template and Helm's YAML as it was", () => {
    const unit = fc.constantFrom(
      "$",
      "%",
      "{",
      "}",
      '"',
      "\\",
      "\n",
      "\0",
      "\x7f",
      "\u0085",
      "\u2028",
      "e\u0301",
      "😀",
    );
    fc.assert(
      fc.property(fc.string({ unit }), (text) => {
        const evaluated = document({ [text]: text })
          .replace(/([$%])\1\{/g, "$1{")
          .normalize();
        expect(parse(evaluated)).toEqual({ [text]: text });
      }),
    );
  });

  test("a secret is read by ephemeral blocks into a write-only attribute, and written again when its revision is raised", () => {
    const data = { a: { variable: "token" }, b: { ssm: "/db/password" }, c: { secretsManager: "db", key: "user" } };
    const [made, raised] = [1, 2].map((revision) => synth({ secrets: { "apps/db": { data, revision } } })) as [
      Synthesized,
      Synthesized,
    ];
    const secret = made.one("kubernetes_secret_v1", "apps");
    expect(secret.data).toBeUndefined();
    expect(Object.values(secret.data_wo)).toEqual([
      "${var.token}",
      expect.stringMatching(/^\$\{ephemeral.aws_ssm_parameter\./),
      expect.stringMatching(/^\$\{jsondecode\(ephemeral.aws_secretsmanager_secret_version\./),
    ]);
    expect(made.stacks["k8s-addons"].variable.token).toMatchObject({ ephemeral: true, sensitive: true });
    expect(raised.one("kubernetes_secret_v1", "apps").data_wo_revision).not.toBe(secret.data_wo_revision);
  });

  test("an add-on of one's own gets a role, follows ekstack's, and takes tokens of any type", () => {
    const addon = {
      name: "probe",
      install(it: Json) {
        const variable = (type: string) => new TerraformVariable(TerraformStack.of(it), type.slice(0, 4), { type });
        const serviceAccount = it.role({ statements: [{ Action: "s3:ListAllMyBuckets", Resource: "*" }] });
        const values = {
          serviceAccount,
          count: variable("number").numberValue,
          hosts: variable("list(string)").listValue,
        };
        it.chart({ ...remote(), chart: "probe" }, values);
      },
    };
    const { addons } = new EksStacks(new App({ outdir: tmpdir() }), configWith({ nodeGroups }), {
      customAddons: [addon],
    });
    const probe = Object.values<Json>(addons.toTerraform().resource.helm_release).find(({ name }) => name === "probe");
    expect(probe.values[0]).toContain('"count":${jsonencode(var.numb)},"hosts":${jsonencode(var.list)}');
    expect(waitsFor(probe, "probe_role_association") && waitsFor(probe, "metrics-server")).toBe(true);
  });
});

test.each<[string, Json, RegExp]>([
  [
    "a misspelt add-on",
    { addons: { "metric-server": true } },
    /^addons.metric-server: .*Did you mean "metrics-server"/,
  ],
  ["an EKS add-on among ekstack's", { addons: { adot: true } }, /goes under eksAddons/],
  ["an add-on given twice", { nodeGroups, addons: { coredns: true }, eksAddons: { coredns: true } }, /Keep one/],
  ["groups that are all at zero", { nodeGroups: { a: { min: 0 } } }, /^nodeGroups: nothing can run coredns.*min of 1/],
  [
    "groups that are all tainted",
    { managedNodeGroups: { a: { min: 2, taints: { x: "NoSchedule" } } } },
    /no taint but/,
  ],
  [
    "Fargate without kube-system",
    { fargateProfiles: { a: { selectors: [{ namespace: "apps" }] } } },
    /selects kube-system/,
  ],
  ["an add-on with no compute", { addons: { "metrics-server": true } }, /^addons.metrics-server: nothing can run/],
  [
    "no NAT and no registry",
    { nodeGroups, vpc: { nat: "none" } },
    /^imageRegistry: .*cluster-autoscaler, metrics-server/,
  ],
  [
    "the handler without self-managed nodes",
    { managedNodeGroups: nodeGroups, addons: { "aws-node-termination-handler": true } },
    /only self-managed/,
  ],
  ["external-dns without zones", { nodeGroups, addons: { "external-dns": true } }, /zoneIds/],
  [
    "IRSA without its provider",
    { cluster: { irsa: false }, serviceAccounts: { "a/b": { irsa: true } } },
    /Set cluster.irsa/,
  ],
  ["Pod Identity without its agent", { adopted: true, serviceAccounts: { "a/b": {} } }, /no credentials/],
  [
    "a second role for an add-on's account",
    { serviceAccounts: { "kube-system/aws-node": {} } },
    /addons.vpc-cni gives/,
  ],
  [
    "a statement with no resource",
    { serviceAccounts: { "a/b": { statements: [{ Action: "s3:*" }] } } },
    /one of Resource/,
  ],
  ["a chart with no version", { charts: { a: remote({ version: undefined }) } }, /Pin its version/],
  [
    "a chart named as an add-on",
    { nodeGroups, charts: { "metrics-server": remote({ namespace: "kube-system" }) } },
    /Rename/,
  ],
  ["a chart file outside its chart", { charts: { a: { files: { "../a": "" } } } }, /inside a chart/],
  [
    "a dependency that is not there",
    { charts: { web: remote({ dependsOn: ["charts.bd"] }), db: remote() } },
    /Did you mean "charts.db"/,
  ],
  ["a circle", { charts: { a: remote({ dependsOn: ["charts.a"] }) } }, /wait for itself/],
  [
    "a reference to nothing",
    { charts: { a: remote({ values: { x: { ekstackRef: "cluster.nam" } } }) } },
    /^charts.a.values.x: .*"cluster.name"/,
  ],
  [
    "one object in two sets",
    { manifests: { a: { objects: [object("Pod", "x")] }, b: { objects: [object("Pod", "x")] } } },
    /manifests.a has Pod x/,
  ],
  [
    "two default classes",
    { nodeGroups, storageClasses: { a: { default: true }, b: { default: true } } },
    /only one class/,
  ],
  ["a class with no driver", { storageClasses: { a: {} } }, /aws-ebs-csi-driver/],
])("%s is refused with the fix", (_, config, message) => {
  expect(problemsOf(config)).toEqual([expect.stringMatching(message)]);
});

test("a secret that is written in the config is refused, and not repeated", () => {
  const secret = object("Secret", "db", { stringData: { password: "hunter2" } });
  for (const config of [
    { secrets: { "a/b": { data: { password: "hunter2" } } } },
    { manifests: { a: { objects: [secret] } } },
  ]) {
    expect(problemsOf(config)).toEqual([expect.stringMatching(/^(?!.*hunter2).*[Rr]efer/)]);
  }
});

const DATA = process.env.EKSTACK_REFERENCE_DATA ?? "";

(DATA ? describe : describe.skip)("against upstream's files (needs EKSTACK_REFERENCE_DATA)", () => {
  const variants = [
    all,
    synth({
      nodeGroups,
      vpc: { nat: "none" },
      imageRegistry: "a.example.com",
      addons: { "aws-load-balancer-controller": true },
    }),
    synth({ cluster: { autoMode: true }, addons: { "nginx-ingress": true } }),
  ];
  /** Maps whose keys are the program's flags, not the chart's. */
  const OPEN = ["extraArgs"];

  /** The paths of values that the chart has neither among its defaults nor in its schema, or has as another type. */
  function unknownValues(ours: Json, theirs: Json, schema: Json, definitions: Json, path: string): string[] {
    const resolved = schema?.$ref?.startsWith("#") ? definitions[schema.$ref.split("/").pop()] : schema;
    const isMap = (value: unknown) => value?.constructor?.name === "Object";
    if (theirs === undefined && !resolved) return [path];
    if (theirs != null && (typeof ours !== typeof theirs || Array.isArray(ours) !== Array.isArray(theirs)))
      return [path];
    const open =
      OPEN.includes(path.split(".").pop() ?? "") || Object.keys({ ...theirs, ...resolved?.properties }).length === 0;
    if (!isMap(ours) || open) return [];
    return Object.keys(ours).flatMap((key) =>
      unknownValues(ours[key], theirs?.[key], resolved?.properties?.[key], definitions, `${path}.${key}`),
    );
  }

  test.each(Object.keys(CHARTS))("every value that is set is one that %s has", (name) => {
    const defaults = parse(readFileSync(join(DATA, "charts", name, "values.yaml"), "utf8"));
    const schemaFile = join(DATA, "charts", name, "values.schema.json");
    // References to Kubernetes' own schemas lead to the internet.
    const local = (key: string, value: Json) =>
      key === "$schema" || (key === "$ref" && value[0] !== "#") ? undefined : value;
    const schema = existsSync(schemaFile) ? JSON.parse(readFileSync(schemaFile, "utf8"), local) : undefined;
    const ajv = new Ajv({
      strict: false,
      validateSchema: false,
      validateFormats: false,
      inlineRefs: false,
      code: { optimize: false },
    });
    const validate = ajv.compile(schema ?? {});
    const check = (values: Json) => unknownValues(values, defaults, schema, schema?.$defs, name);

    for (const values of variants.filter((made) => release(made, name)).map((made) => valuesOf(made, name))) {
      expect(check(values)).toEqual([]);
      expect(validate(merge(defaults, values)) || validate.errors).toBe(true);
    }
    expect(check({ toleration: [] })).toEqual([`${name}.toleration`]);
  });

  test.each([
    ["us-east-1", ""],
    ["cn-north-1", "_cn"],
    ["us-gov-west-1", "_us-gov"],
  ])("the load balancer controller's policy in %s allows what upstream's does, and no more", (region, suffix) => {
    const file = join(DATA, "aws", `load-balancer-controller-iam_policy${suffix}.json`);
    const terms = (condition: Json = {}) =>
      Object.values<Json>(condition)
        .flatMap(Object.entries)
        .map(([key, value]) => `${key}=${[value].flat().sort()}`)
        .sort();
    const grants = (statements: Json[]) =>
      statements.flatMap(({ Action, Resource, Condition }) =>
        [Action].flat().flatMap((action) =>
          [Resource]
            .flat()
            .filter((arn) => arn === "*" || arn.split(":")[2] === action.split(":")[0])
            .map((arn) => ({ on: `${action} ${arn}`, when: terms(Condition).join() })),
        ),
      );
    const beyond = (these: Json[], those: Json[]) =>
      these.filter(({ on, when }) => !those.some((other) => other.on === on && ["", when].includes(other.when)));
    const [ours, theirs] = [loadBalancerStatements(region), JSON.parse(readFileSync(file, "utf8")).Statement].map(
      grants,
    ) as [Json[], Json[]];
    expect(theirs.length).toBeGreaterThan(80);
    expect([beyond(theirs, ours), beyond(ours, theirs)]).toEqual([[], []]);
  });
});
