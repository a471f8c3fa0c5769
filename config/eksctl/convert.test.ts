import fc from "fast-check";
import { stringify } from "yaml";
import { pathText } from "../../modules/shared/problems";
import type { Json } from "../../test-infra/support/synth";
import { parseConfig } from "../load";
import { convertEksctl } from "./convert";

const HEAD = { apiVersion: "eksctl.io/v1alpha5", kind: "ClusterConfig" };
const METADATA = { name: "demo", region: "us-west-2" };
const ROLE = "arn:aws:iam::123456789012:role/";
const ADMIN_ARN = `${ROLE}admin`;
const VPC = "vpc-0123456789abcdef0";
const subnet = (n: number) => `subnet-0123456789abcdef${n}`;

function convertText(text: string, admins = [ADMIN_ARN]) {
  const result = convertEksctl(text, { file: "eksctl.yaml", admins });
  return {
    text: result.text,
    config: result.config as Json,
    left: result.leftBehind.map(({ path }) => pathText(path)),
  };
}

function convert(settings: Json) {
  return convertText(stringify({ ...HEAD, metadata: METADATA, ...settings }, { aliasDuplicateObjects: false }));
}

function group(settings: Json, kind = "nodeGroups") {
  const { config, ...rest } = convert({ [kind]: [{ name: "a", ...settings }] });
  return { ...rest, config, group: config[kind]?.a };
}

describe("eksctl's defaults", () => {
  test("are written out, with a comment on each that is less safe than ours", () => {
    const { config, text, left } = group({});
    expect(left).toEqual([]);
    expect(config).toMatchObject({
      kubernetesVersion: "1.34",
      vpc: { cidr: "192.168.0.0/16", nat: "single", subnets: { private: { "us-west-2a": "192.168.96.0/19" } } },
      cluster: { publicAccessCidrs: ["0.0.0.0/0"], logs: false, kmsKeyArn: false, irsa: false },
      addons: { "aws-ebs-csi-driver": false },
    });
    expect(config.nodeGroups.a).toEqual({
      capacity: "on-demand",
      instanceTypes: ["m5.large"],
      min: 2,
      max: 2,
      autoscaling: false,
      perZone: false,
      subnets: "public",
      volume: { size: 80 },
      metadataHopLimit: 2,
    });
    for (const key of ["zones", "publicAccessCidrs", "subnets: public", "metadataHopLimit", "logs"]) {
      expect(text).toMatch(new RegExp(`# .*\n *${key}`));
    }
  });

  test.each([
    ["nodeGroups", { desiredCapacity: 4 }, [4, 4]],
    ["nodeGroups", { minSize: 3 }, [3, 3]],
    ["nodeGroups", { maxSize: 9 }, [2, 9]],
    ["nodeGroups", { desiredCapacity: 0 }, [0, 0]],
    ["managedNodeGroups", { desiredCapacity: 0 }, [0, 1]],
    ["managedNodeGroups", { minSize: 1, desiredCapacity: 3 }, [1, 3]],
  ])("size %s of %j as %j", (kind, sizes, expected) => {
    const { min, max } = group(sizes, kind).group;
    expect([min, max]).toEqual(expected);
  });

  test("a version that has ended becomes the oldest that runs, without what was pinned for it", () => {
    const { config, text, left } = convert({
      metadata: { ...METADATA, version: "1.21" },
      managedNodeGroups: [{ name: "a" }],
      addons: [{ name: "coredns", version: "v1.8.4-eksbuild.1" }],
    });
    expect(config.kubernetesVersion).toBe("1.32");
    expect(text).toContain("1.21 has ended");
    expect(left).toEqual(["addons[0].version"]);
  });

  test("what eksctl --dry-run prints of them leaves nothing behind", () => {
    const { left } = group(
      {
        amiFamily: "AmazonLinux2023",
        disableIMDSv1: true,
        disablePodIMDS: false,
        efaEnabled: false,
        iam: { withAddonPolicies: { albIngress: false, appMesh: null, autoScaler: false } },
        instanceSelector: {},
        releaseVersion: "",
        securityGroups: { withLocal: null, withShared: null },
        ssh: { allow: false, publicKeyPath: "" },
        volumeIOPS: 3000,
        volumeThroughput: 125,
      },
      "managedNodeGroups",
    );
    expect(left).toEqual([]);
  });
});

describe("groups", () => {
  test("taints are the same in both spellings", () => {
    const list = [
      { key: "a", value: "b", effect: "NoSchedule" },
      { key: "c", effect: "NoExecute" },
    ];
    const expected = { a: "b:NoSchedule", c: "NoExecute" };
    expect(group({ taints: list }).group.taints).toEqual(expected);
    expect(group({ taints: expected }).group.taints).toEqual(expected);
  });

  test.each([
    [{}, { capacity: "on-demand" }],
    [{ onDemandPercentageAboveBaseCapacity: 0 }, { capacity: "spot", spotAllocationStrategy: "lowest-price" }],
    [
      { onDemandBaseCapacity: 1, onDemandPercentageAboveBaseCapacity: 0, spotAllocationStrategy: "capacity-optimized" },
      { capacity: "mixed", onDemand: { base: 1, percent: 0 }, spotAllocationStrategy: "capacity-optimized" },
    ],
  ])("the distribution %j is %j", (distribution, expected) => {
    const instanceTypes = ["m7g.large", "m6g.large"];
    const result = group({ instanceType: "mixed", instancesDistribution: { instanceTypes, ...distribution } });
    expect(result.group).toMatchObject({ ...expected, instanceTypes, architecture: "arm64" });
    expect(result.left).toEqual([]);
  });

  test("each bootstrap command is a script, and a NodeConfig follows them", () => {
    const nodeConfig = "apiVersion: node.eks.aws/v1alpha1\nkind: NodeConfig\nspec: {}\n";
    const commands = ["echo '$& ${HOME}'", "exit 0"];
    const { group: result } = group({ preBootstrapCommands: commands, overrideBootstrapCommand: nodeConfig });
    expect(result.userData).toEqual([...commands.map((command) => `#!/bin/bash\n${command}`), nodeConfig]);
  });

  test("an image of a family that we lack is not kept, since it would never join", () => {
    const result = group({ amiFamily: "Ubuntu2404", ami: "ami-0123456789abcdef0" });
    expect(result.group.ami).toBeUndefined();
    expect(result.left).toEqual(["nodeGroups[0].amiFamily", "nodeGroups[0].ami"]);
  });

  test("a policy that an existing role cannot be given is left behind, not the group", () => {
    const result = group({
      iam: { instanceRoleARN: `${ROLE}node`, withAddonPolicies: { xRay: true, externalDNS: true } },
    });
    expect(result.group.roleArn).toBe(`${ROLE}node`);
    expect(result.left).toEqual(["xRay", "externalDNS"].map((key) => `nodeGroups[0].iam.withAddonPolicies.${key}`));
  });

  test("a label that no kubelet takes is left behind alone", () => {
    const result = group({ labels: { "node-role.kubernetes.io/worker": "", tier: "web" } });
    expect(result.group.labels).toEqual({ tier: "web" });
    expect(result.left).toEqual(["nodeGroups[0].labels.node-role.kubernetes.io/worker"]);
  });
});

describe("add-ons that could never start", () => {
  test("get the nodes that eksctl would have started above a min of zero", () => {
    const result = group({ minSize: 0, desiredCapacity: 2, maxSize: 5 });
    expect(result.group).toMatchObject({ min: 2, max: 5 });
    expect(result.config.addons.coredns).toBeUndefined();
    expect(result.left).toEqual(["nodeGroups[0].minSize"]);
  });

  test("are off and reported where every group is tainted, and the groups stay", () => {
    const result = group({ taints: { a: "NoSchedule" } });
    expect(result.group.taints).toEqual({ a: "NoSchedule" });
    expect(result.config.addons.coredns).toBe(false);
    expect(result.left).toContain("addons.coredns");
  });

  test("are off and reported where there is no internet to pull a chart's image from", () => {
    const iam = { withAddonPolicies: { autoScaler: true } };
    const { config, left } = convert({
      privateCluster: { enabled: true },
      managedNodeGroups: [{ name: "a", privateNetworking: true, maxSize: 5, iam }],
    });
    expect(config.addons["cluster-autoscaler"]).toBe(false);
    expect(config.eksAddons).toEqual({ "metrics-server": true });
    expect(left).toEqual(["managedNodeGroups[0].iam.withAddonPolicies.autoScaler"]);
  });
});

describe("an existing VPC", () => {
  test("with subnets under names of their own is referred to by ids, with no zone guessed", () => {
    const { config, left } = convert({
      vpc: { id: VPC, subnets: { private: { one: { id: subnet(1) }, two: { id: subnet(2) } } } },
      managedNodeGroups: [{ name: "a", privateNetworking: true, subnets: ["two"] }],
      fargateProfiles: [{ name: "f", selectors: [{ namespace: "dev" }] }],
    });
    expect(left).toEqual([]);
    expect(config.vpc).toEqual({ id: VPC });
    expect(config.cluster.subnetIds).toEqual([subnet(1), subnet(2)]);
    expect(config.managedNodeGroups.a.subnetIds).toEqual([subnet(2)]);
    expect(config.fargateProfiles.f.subnetIds).toEqual([subnet(1), subnet(2)]);
  });

  test("that the file gives no id for is asked for, not replaced by a new one", () => {
    const subnets = { private: { "us-west-2a": { id: subnet(1) }, "us-west-2b": { id: subnet(2) } } };
    const { config, left } = convert({ vpc: { subnets } });
    expect(config.vpc.privateSubnetIds).toEqual({ "us-west-2a": subnet(1), "us-west-2b": subnet(2) });
    expect(left).toEqual(["vpc.id"]);
  });
});

describe("a value that is left behind never widens access", () => {
  test("of the endpoint", () => {
    const { config, left } = convert({ vpc: { publicAccessCIDRs: ["${OFFICE}"] } });
    expect(config.cluster.publicAccessCidrs).toBeUndefined();
    expect(left).toContain("vpc.publicAccessCIDRs[0]");
  });

  test("of an access policy", () => {
    const policyARN = "arn:aws:eks::aws:cluster-access-policy/AmazonEKSClusterAdminPolicy";
    const accessPolicies = [{ policyARN, accessScope: { type: "namespace", namespaces: ["Not A Name"] } }];
    const { config } = convert({ accessConfig: { accessEntries: [{ principalARN: `${ROLE}dev`, accessPolicies }] } });
    expect(config.access).toEqual({ admins: [ADMIN_ARN], entries: [{ principalArn: `${ROLE}dev` }] });
  });

  test("of an inline policy", () => {
    const Statement = [
      { Effect: "Allow", Action: "s3:*", Resource: "*" },
      { Effect: "Deny", Action: "s3:DeleteBucket", Resource: { "Fn::Sub": "x" } },
    ];
    const { config, left } = convert({
      iam: { serviceAccounts: [{ metadata: { name: "a" }, attachPolicy: { Statement } }] },
    });
    expect(config.serviceAccounts["default/a"].statements).toBeUndefined();
    expect(left).toEqual(["iam.serviceAccounts[0].attachPolicy.Statement"]);
  });
});

describe("admins", () => {
  const mapped = { iamIdentityMappings: [{ arn: ADMIN_ARN, groups: ["system:masters"] }] };

  test("one who is given and also mapped is listed once", () => {
    expect(convert(mapped).config.access).toEqual({ admins: [ADMIN_ARN] });
  });

  test("with none, the config says where to put one and nothing counts as left behind", () => {
    const { text, left } = convertText(stringify({ ...HEAD, metadata: METADATA }), []);
    expect(left).toEqual([]);
    expect(() => parseConfig(text)).toThrow("nobody could manage the cluster");
  });
});

describe("a file as people write it", () => {
  const head = "apiVersion: eksctl.io/v1alpha5\nkind: ClusterConfig\n";

  test("keeps numbers as typed, and takes anchors, yes, and keys in any case", () => {
    const { config, left } = convertText(
      `---\n${head}metadata: {name: demo, region: us-west-2, version: 1.34}
nodeGroups:
  - &base {name: a, privatenetworking: yes, labels: {release: 1.10, canary: true}}
  - {<<: *base, name: b}\n`.replaceAll("\n", "\r\n"),
    );
    expect(left).toEqual([]);
    expect(config.kubernetesVersion).toBe("1.34");
    expect(config.nodeGroups.b.labels).toEqual({ release: "1.10", canary: "true" });
    expect(config.nodeGroups.b.subnets).toBeUndefined();
  });

  test("with a template's blanks, a misspelt key and a second document names each", () => {
    const { text, left } = convertText(
      `${head}metadata: {name: "\${NAME}", region: us-west-2}\nvcp: {id: x}\n---\nkind: Pod\n`,
    );
    expect(left).toEqual(["metadata.name", "vcp", "the document on line 6"]);
    expect(parseConfig(text).name).toBe("my-cluster");
  });

  test.each(["", "kind: Pod\n", "- a\n", "apiVersion: ekstack/v1\n"])("%j is refused", (text) => {
    expect(() => convertText(text)).toThrow(/not an eksctl config|already an ekstack config/);
  });

  test("no key's text can break out of its comment", () => {
    fc.assert(
      fc.property(fc.string({ unit: fc.constantFrom(..."a :#\n\r\u0085\u2028"), minLength: 1 }), (key) => {
        const { text } = convertText(JSON.stringify({ ...HEAD, metadata: METADATA, [`${key}adopted: true`]: 1 }));
        expect(parseConfig(text).adopted).toBe(false);
      }),
      { numRuns: 20 },
    );
  });
});
