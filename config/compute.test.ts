import fc from "fast-check";
import { asgsOf } from "../modules/asg_nodegroup/layout";
import { asgNodeGroupSchema } from "../modules/asg_nodegroup/schema";
import { INSTANCE_FAMILIES, instanceTypesOf, sizesOf, traitsOf } from "../modules/node/instance-types";
import { configWith, type Json, problemsOf } from "../test-infra/support/synth";
import { parseConfig } from "./load";

const ROLE = "arn:aws:iam::123456789012:role/teams/nodes";
const POLICY = "arn:aws:iam::aws:policy/AmazonS3ReadOnlyAccess";
const SELECTORS = [{ namespace: "apps" }];
/** Somewhere for the add-ons to run, so that a case has only the problem that it is about. */
const system = { min: 1 };

const selfManaged = (group: Json) => ({ nodeGroups: { system, web: group } });
const managed = (group: Json) => ({ nodeGroups: { system }, managedNodeGroups: { web: group } });
const fargate = (profile: Json) => ({ nodeGroups: { system }, fargateProfiles: { web: profile } });
const many = (count: number, value: string) =>
  Object.fromEntries(Array.from({ length: count }, (_, index) => [`key${index}`, value]));

describe("sizes", () => {
  test("the ASGs' sizes add up to the group's, none has min above max, and every zone has one", () => {
    const zones = fc.shuffledSubarray(
      [..."abcdef"].map((letter) => `us-east-1${letter}`),
      { minLength: 1 },
    );
    fc.assert(
      fc.property(fc.nat(40), fc.nat(40), fc.nat(9), zones, (min, room, base, names) => {
        const group = asgNodeGroupSchema.parse({ min, max: min + room, capacity: "mixed", onDemand: { base } });
        const layout = (given: string[]) =>
          asgsOf({ name: "demo", region: "us-east-1" }, "web", group, { private: given, public: [] });
        const asgs = layout(names);
        const total = (key: "min" | "max" | "onDemandBase") => asgs.reduce((sum, asg) => sum + asg[key], 0);
        expect([total("min"), total("max"), total("onDemandBase")]).toEqual([min, min + room, base]);
        expect(asgs.filter((asg) => asg.min > asg.max)).toEqual([]);
        expect(asgs.map(({ zone }) => zone)).toEqual(names.toSorted());
        expect(layout(names.toReversed())).toEqual(asgs);
      }),
    );
  });
});

describe("instance types", () => {
  test.each([
    ["m7i-flex.large", "x86_64", false, false],
    ["m7gd.large", "arm64", false, true],
    ["a1.large", "arm64", false, false],
    ["im4gn.large", "arm64", false, true],
    ["g5g.xlarge", "arm64", true, false],
    ["g6.xlarge", "x86_64", true, true],
    ["g4ad.xlarge", "x86_64", false, true],
    ["inf2.xlarge", "x86_64", false, false],
    ["d2.xlarge", "x86_64", false, false],
  ])("%s is %s, NVIDIA: %s, NVMe: %s", (type, architecture, nvidia, nvme) => {
    expect(traitsOf(type)).toEqual({ architecture, nvidia, nvme });
  });

  test("every preset has only types of its architecture, and with disks when they are asked for", () => {
    for (const architecture of ["x86_64", "arm64"] as const) {
      for (const instanceFamily of INSTANCE_FAMILIES) {
        for (const instanceSize of sizesOf(instanceFamily, architecture)) {
          for (const nvme of instanceFamily === "burstable" ? [false] : [false, true]) {
            const types = instanceTypesOf({ architecture, instanceFamily, instanceSize, instanceStorage: nvme });
            const kinds = new Set(types.map((type) => JSON.stringify(traitsOf(type))));
            expect([...kinds]).toEqual([JSON.stringify({ architecture, nvidia: false, nvme })]);
          }
        }
      }
    }
  });

  test("a preset leaves out what the region does not offer", () => {
    expect(instanceTypesOf({ architecture: "x86_64" }, "us-east-1")).toEqual(["m7i.large", "m6i.large", "m6a.large"]);
    expect(instanceTypesOf({ architecture: "x86_64" }, "eu-north-1")).toEqual(["m7i.large", "m6i.large"]);
  });
});

describe("labels", () => {
  test.each([
    "node-role.kubernetes.io/worker",
    "node-role.kubernetes.io/spot-worker",
    "node-restriction.kubernetes.io/pool",
    "kubernetes.io/role",
    "foo.k8s.io/bar",
  ])("%s is refused, with one that is allowed", (key) => {
    const [problem, ...others] = problemsOf(selfManaged({ labels: { [key]: "true" } }));
    const [, alternative = ""] = /will not start with .* such as "(.*)"/.exec(problem ?? "") ?? [];
    expect([others, problemsOf(selfManaged({ labels: { [alternative]: "true" } }))]).toEqual([[], []]);
  });

  test.each([
    "node.kubernetes.io/lifecycle",
    "a.kubelet.kubernetes.io/x",
    "topology.kubernetes.io/zone",
    "notk8s.io/x",
  ])("%s is allowed", (key) => expect(problemsOf(selfManaged({ labels: { [key]: "a" } }))).toEqual([]));
});

test("numbers reach the kubelet and Bottlerocket as text where those want text, and as numbers elsewhere", () => {
  const kubelet = { maxPods: 50, kubeReserved: { cpu: 1 } };
  const settings = { kernel: { sysctl: { "vm.max_map_count": 262144 } }, host: { limit: 7 } };
  const config = configWith(selfManaged({ os: "bottlerocket", kubelet, bottlerocket: { settings } }));
  expect(parseConfig(JSON.stringify(config), "cluster.yaml").nodeGroups.web).toMatchObject({
    kubelet: { maxPods: 50, kubeReserved: { cpu: "1" } },
    bottlerocket: { settings: { kernel: { sysctl: { "vm.max_map_count": "262144" } }, host: { limit: 7 } } },
  });
});

describe("a mistake gets one message, with its key and its fix", () => {
  test.each<[string, Json, RegExp]>([
    ["min", { min: 5, max: 4 }, /5 is above max, 4/],
    ["capacity", { capacity: "spto" }, /Use one of: on-demand, spot, mixed/],
    ["capacity", { capacity: "mixed" }, /onDemand: \{ base/],
    ["onDemand", { onDemand: { base: 1 } }, /"capacity: mixed"/],
    ["spotAllocationStrategy", { spotAllocationStrategy: "lowest-price" }, /no spot nodes/],
    ["instanceTypes[1]", { instanceTypes: ["m7i.large", "m7g.large"] }, /is arm64, and the group is x86_64/],
    ["instanceTypes[1]", { instanceTypes: ["g6.xlarge", "m7i.xlarge"] }, /has no NVIDIA GPU/],
    ["instanceTypes[0]", { instanceTypes: ["m7i.large"], instanceStorage: true }, /no NVMe disks/],
    ["instanceFamily", { instanceTypes: ["m7i.large"], instanceFamily: "burstable" }, /Keep one/],
    ["instanceSize", { instanceSize: "medium" }, /do not come in "medium"/],
    ["instanceStorage", { instanceFamily: "burstable", instanceStorage: true }, /Give instanceTypes/],
    ["gpu", { gpu: true }, /g6.xlarge/],
    ["zones[0]", { zones: ["us-east-1d"] }, /Use some of: us-east-1a/],
    ["perZone", { perZone: true, subnetIds: ["subnet-01234567"] }, /not known at synth/],
    ["kubernetesVersion", { kubernetesVersion: "1.32" }, /Use 1.33 to 1.36/],
    ["kubernetesVersion", { kubernetesVersion: "1.37" }, /never lead/],
    ["taints.a", { taints: { a: "true" } }, /does not end in an effect/],
    ["labels.a", { labels: { a: "two words" } }, /not a value that Kubernetes takes/],
    ["labels.ekstack.io/node-group", { labels: { "ekstack.io/node-group": "a" } }, /ekstack sets this/],
    ["", { labels: many(40, "a") }, /Use fewer tags, labels or taints/],
    [
      "tags.k8s.io/cluster-autoscaler/enabled",
      { autoscaling: false, tags: { "k8s.io/cluster-autoscaler/enabled": "true" } },
      /Keep one/,
    ],
    ["volume.size", { volume: { size: 8 } }, /20 GiB or more/],
    ["volume.type", { volume: { type: "io2" } }, /Set iops too/],
    ["volume.throughput", { volume: { throughput: 1000 } }, /Set iops to 4000/],
    ["policyArns", { roleArn: ROLE, policyArns: [POLICY] }, /does not change an existing role/],
    ["kubelet.maxPods", { kubelet: { maxPods: "many" } }, /Give a/],
    ["kubelet.maxpods", { kubelet: { maxpods: 9 } }, /"maxPods"/],
    ["kubelet.clusterDNS", { kubelet: { clusterDNS: ["10.0.0.2"] } }, /Use its clusterDns/],
    ["userData", { userData: "echo hello" }, /Start it with "#!\/bin\/bash"/],
    ["userData", { userData: "#!/bin/bash\n/etc/eks/bootstrap.sh demo" }, /AL2023 has no bootstrap.sh/],
    ["userData", { userData: "#!/bin/bash\r\ntrue\r\n" }, /Windows line endings/],
    ["userData[0]", { userData: ["#cloud-config\na: [\n"] }, /could not read this YAML/],
    ["userData", { userData: `#!/bin/sh\n${"#".repeat(15_000)}` }, /EC2 takes 16 KB/],
    ["userData", { userData: `#!/bin/sh\n#${"é".repeat(6000)}` }, /EC2 takes 16 KB/],
    ["userData", { os: "bottlerocket", userData: "#!/bin/sh" }, /Use bottlerocket.settings/],
    ["bottlerocket", { bottlerocket: { adminContainer: true } }, /"os: bottlerocket"/],
    ["kubelet.failSwapOn", { os: "bottlerocket", kubelet: { failSwapOn: false } }, /by its own name/],
    ["bottlerocket.settings.motd", { os: "bottlerocket", bottlerocket: { settings: { motd: null } } }, /no empty/],
  ])("self-managed %s (case %#)", (key, group, message) => {
    expect(problemsOf(selfManaged(group))).toEqual([expect.stringMatching(message)]);
    expect(problemsOf(selfManaged(group))[0]?.split(": ")[0]).toBe(`nodeGroups.web${key && `.${key}`}`);
  });

  test.each<[string, Json, RegExp]>([
    ["autoscaling", { autoscaling: false }, /move it to nodeGroups/],
    ["perZone", { perZone: true }, /only a self-managed group/],
    ["capacity", { capacity: "mixed" }, /on-demand|spot/],
    ["max", { max: 0 }, /room for one node/],
    ["subnets", { subnets: "public" }, /publicIpOnLaunch: true/],
    ["labels.a", { labels: { a: "" } }, /no empty label/],
    ["amiType", { amiType: "BOTTLEROCKET_x86_64" }, /does not fit the group's os/],
    ["releaseVersion", { ami: "ami-01234567", releaseVersion: "1.36.1-20261201" }, /an image of your own/],
    ["userData", { launchTemplate: false, userData: "#!/bin/sh" }, /Remove "launchTemplate: false"/],
    ["sshKeyName", { launchTemplate: false, sshKeyName: "ops" }, /open port 22/],
  ])("managed %s", (key, group, message) => {
    expect(problemsOf(managed(group))).toEqual([expect.stringMatching(message)]);
    expect(problemsOf(managed(group))[0]?.split(": ")[0]).toBe(`managedNodeGroups.web.${key}`);
  });

  test.each<[string, Json]>([
    ["fargateProfiles.web.selectors: too many", fargate({ selectors: Array(6).fill(SELECTORS[0]) })],
    ["fargateProfiles.web.subnets: unknown key", fargate({ selectors: SELECTORS, subnets: "public" })],
    ["managedNodeGroups.system: nodeGroups has a group", { nodeGroups: { system }, managedNodeGroups: { system } }],
    [
      "managedNodeGroups.web.roleArn: iam.nodeRoleArn is the",
      { ...managed({ roleArn: ROLE }), iam: { nodeRoleArn: ROLE } },
    ],
    [
      "managedNodeGroups.b.roleArn: nodeGroups.a.roleArn is the same role",
      { nodeGroups: { a: { min: 1, roleArn: ROLE } }, managedNodeGroups: { b: { roleArn: ROLE } } },
    ],
  ])("%s", (start, config) => {
    expect(problemsOf(config).map((problem) => problem.slice(0, start.length))).toEqual([start]);
  });

  test("one broken group does not hide what is wrong with the next", () => {
    const problems = problemsOf({ nodeGroups: { system, a: { min: "x" }, b: { zones: ["us-east-1f"] } } });
    expect(problems.map((problem) => problem.split(":")[0])).toEqual(["nodeGroups.a.min", "nodeGroups.b.zones[0]"]);
  });
});
