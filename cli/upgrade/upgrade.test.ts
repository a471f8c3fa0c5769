import { validateConfig } from "../../config/validate";
import { installedAddons } from "../../config/workloads";
import { preflight, refuseBlockers } from "./preflight";
import { isBehind, specAt, versionsAfter } from "./steps";

const config = (more: object = {}) =>
  validateConfig({
    apiVersion: "ekstack/v1",
    name: "demo",
    region: "us-east-1",
    kubernetesVersion: "1.36",
    vpc: { zones: ["us-east-1a", "us-east-1b"] },
    cluster: { publicAccessCidrs: ["203.0.113.0/24"] },
    access: { admins: ["arn:aws:iam::123456789012:role/admin"] },
    nodeGroups: { workers: { min: 2 } },
    ...more,
  });

const node = (id: string, version: string) => ({
  metadata: { name: `node-${id}` },
  spec: { providerID: `aws:///us-east-1a/i-${id}` },
  status: { nodeInfo: { kubeletVersion: `v${version}.3-eks-1234567` } },
});

function group(name: string, version: string, nodes: ReturnType<typeof node>[] = [], more = {}) {
  const members = nodes.map((each) => ({ id: each.spec.providerID.split("/").at(-1), node: each }));
  return { name, version, drained: false, outOfDate: [], asgs: [{ members, leaving: [], tags: {} }], ...more } as never;
}

describe("the steps", () => {
  test("go one minor at a time, past 1.39 too", () => {
    expect(versionsAfter("1.38", "1.41")).toEqual(["1.39", "1.40", "1.41"]);
    expect(versionsAfter("1.36", "1.35")).toEqual([]);
  });

  test("never put a kubelet ahead of the control plane, by a hold, an AMI or a release", () => {
    const spec = config({
      nodeGroups: {
        held: { min: 2, kubernetesVersion: "1.35" },
        older: { kubernetesVersion: "1.33" },
        custom: { ami: "ami-0000000000000036a" },
      },
      managedNodeGroups: { pinned: { releaseVersion: "1.36.1-20261201" } },
    });
    const groups = [group("custom", "1.33", [], { image: "ami-0000000000000033a" })];
    expect(specAt(spec, "1.34", groups)).toMatchObject({
      kubernetesVersion: "1.34",
      nodeGroups: {
        held: { kubernetesVersion: "1.34" },
        older: { kubernetesVersion: "1.33" },
        custom: { ami: "ami-0000000000000033a" },
      },
      managedNodeGroups: { pinned: { releaseVersion: undefined } },
    });
    expect(specAt(spec, "1.36", groups)).toEqual(spec);
  });

  test("leave a held, a drained and a custom group behind, and no other", () => {
    const spec = config({ nodeGroups: { workers: { min: 2 }, custom: { ami: "ami-0000000000000033a" } } });
    const old = [node("1", "1.35")];
    expect(isBehind(spec, group("workers", "1.36", old))).toBe(true);
    expect(isBehind(spec, group("workers", "1.35", old))).toBe(false);
    expect(isBehind(spec, group("workers", "1.36", old, { drained: true }))).toBe(false);
    expect(isBehind(spec, group("custom", "1.36", old))).toBe(false);
  });
});

describe("the preflight from 1.34 to 1.36", () => {
  async function findings({ insights = [], free = 5, addons = {}, ...situation }: Record<string, unknown> = {}) {
    const offered = (addonName: string, kubernetesVersion: string) => {
      const ours = installedAddons(config({ kubernetesVersion })).eksAddons.find(({ name }) => name === addonName);
      return [{ addonVersion: ours?.version ?? "v2.0.0-eksbuild.1" }];
    };
    const eks = {
      paginateListInsights: () => [{ insights }],
      paginateListAddons: () => [{ addons: Object.keys(addons as object) }],
      describeAddon: async ({ addonName }) => ({ addon: { addonName, addonVersion: addons[addonName] } }),
      paginateDescribeAddonVersions: ({ addonName, kubernetesVersion }) => [
        { addons: [{ addonVersions: offered(addonName, kubernetesVersion) }] },
      ],
    };
    const Subnets = [{ SubnetId: "subnet-1", AvailabilityZone: "us-east-1a", AvailableIpAddressCount: free }];
    const aws = { eks, ec2: { describeSubnets: async () => ({ Subnets }) } };
    const connection = { name: "demo", aws, cluster: { resourcesVpcConfig: { subnetIds: ["subnet-1"] } } };
    return preflight({
      spec: config(),
      connection,
      groups: [],
      nodes: [],
      nodegroups: [],
      ahead: ["1.35", "1.36"],
      ...situation,
    } as never);
  }
  const blockers = async (situation: Record<string, unknown>) =>
    (await findings(situation)).filter(({ blocks }) => blocks).map(({ message }) => message);

  test("passes a sound cluster", async () => {
    expect(await findings()).toEqual([]);
  });

  test("refuses a kubelet that the last step would leave too far behind, unless it moves along", async () => {
    const old = node("1", "1.32");
    expect(await blockers({ nodes: [old, node("2", "1.32"), node("3", "1.33")] })).toEqual([
      expect.stringContaining("node-1 and 1 other node run kubelet 1.32, more than 3 minors behind 1.36"),
    ]);
    expect(await blockers({ nodes: [old], groups: [group("workers", "1.34", [old])] })).toEqual([]);
    const older = node("1", "1.31");
    expect(await blockers({ nodes: [older], groups: [group("workers", "1.34", [older])] })).toHaveLength(1);
  });

  test("refuses a managed group that is held back, or is not ours, for more than one step", async () => {
    const nodegroup = { nodegroupName: "batch-1", version: "1.34" };
    const situation = (batch: object) => ({
      spec: config({ managedNodeGroups: { batch } }),
      groups: [group("batch", "1.34", [], { nodegroup })],
      nodegroups: [nodegroup],
    });
    expect(await blockers(situation({}))).toEqual([]);
    expect(await blockers(situation({ kubernetesVersion: "1.35" }))).toEqual([]);
    expect(await blockers(situation({ kubernetesVersion: "1.34" }))).toEqual([
      "EKS will not move to 1.36 until batch is at 1.35. Raise managedNodeGroups.batch.kubernetesVersion.",
    ]);
    expect(await blockers({ nodegroups: [nodegroup] })).toEqual([expect.stringContaining("until batch-1 is at 1.35")]);
    expect(await blockers({ nodegroups: [nodegroup], ahead: ["1.35"] })).toEqual([]);
  });

  test("refuses an insight's error for a version on the way, and only warns of the rest", async () => {
    const insight = (kubernetesVersion: string, status: string) => ({
      id: "1",
      name: `APIs removed in ${kubernetesVersion}`,
      kubernetesVersion,
      insightStatus: { status, reason: "Still in use." },
    });
    const insights = [
      insight("1.35", "WARNING"),
      insight("1.35", "PASSING"),
      insight("1.36", "ERROR"),
      insight("1.37", "ERROR"),
    ];
    const found = await findings({ insights });
    expect(found.map(({ blocks }) => blocks)).toEqual([false, true]);
    expect(() => refuseBlockers(found, "")).toThrow(
      /upgrade insights: APIs removed in 1.36: Still in use.*--ignore-insights/,
    );
    expect(await blockers({ insights, ignoreInsights: true })).toEqual([]);
  });

  test("refuses a subnet with fewer than five free addresses", async () => {
    expect(await blockers({ free: 4 })).toEqual([
      "subnet-1 in us-east-1a has 4 free addresses, and EKS needs 5. Free some.",
    ]);
  });

  test("refuses an add-on version that EKS does not offer at some step, ours or another's", async () => {
    const spec = config({ addons: { "kube-proxy": { version: "v1.36.0-eksbuild.25" } } });
    expect(await blockers({ spec })).toEqual([
      expect.stringContaining("kube-proxy v1.36.0-eksbuild.25 does not run on 1.35"),
    ]);
    expect(await blockers({ addons: { adot: "v1.0.0-eksbuild.1" }, ahead: ["1.35"] })).toEqual([
      expect.stringMatching(/adot v1.0.0-eksbuild.1 does not run on 1.35.*v2.0.0-eksbuild.1/),
    ]);
  });
});
