import { AutoScaling } from "@aws-sdk/client-auto-scaling";
import { EC2 } from "@aws-sdk/client-ec2";
import { EKS } from "@aws-sdk/client-eks";
import type { Status } from "../../cli/status/status";
import { loadConfig } from "../../config/load";
import { installedAddons } from "../../config/workloads";
import { AUTOSCALING_TAG, GROUP_LABEL, GROUP_TAG, REVISION_TAG } from "../../modules/node/marks";
import { OWNER_TAG } from "../../modules/shared/tags";
import { eventually, isReady, sandboxScenario, useProject } from "../support/scenario";
import { WatchedApp } from "../support/watched-app";

// A region of its own, since new AMIs appear in a whole region.
const REGION = "eu-west-3";
const ZONES = ["a", "b", "c"].map((letter) => REGION + letter);

sandboxScenario("running a cluster for years", () => {
  const project = useProject({
    label: "years",
    example: "basic",
    deploy: "ekstack",
    config: {
      region: REGION,
      kubernetesVersion: "1.34",
      vpc: { zones: ZONES, nat: "single" },
      nodeGroups: {
        system: { perZone: false },
        workers: { min: 3, max: 3 },
        legacy: { min: 1, max: 200, perZone: false, kubernetesVersion: "1.34", taints: { legacy: "NoSchedule" } },
      },
      managedNodeGroups: { managed: { min: 1, max: 2 } },
    },
  });
  const app = new WatchedApp(project);
  beforeAll(() => app.start());
  afterEach(async () => expect((await app.settled()).fewestReady).toBeGreaterThanOrEqual(2));

  const json = async (...args: string[]) => JSON.parse((await project.ekstack(...args, "--json")).stdout);
  const status = (): Promise<Status> => json("status");
  const nodes = (group: string) => project.list("nodes", "-l", `${GROUP_LABEL}=${group}`);
  const planIsEmpty = () => project.ekstack("plan", "--detailed-exitcode");

  async function asgs(group: string) {
    const Filters = Object.entries({ [OWNER_TAG]: project.name, [GROUP_TAG]: group }).map(([key, value]) => ({
      Name: `tag:${key}`,
      Values: [value],
    }));
    const { AutoScalingGroups = [] } = await new AutoScaling(project.sdk).describeAutoScalingGroups({ Filters });
    return AutoScalingGroups.map(
      ({ AutoScalingGroupName, MinSize, MaxSize, DesiredCapacity, Tags = [], Instances = [] }) => ({
        name: AutoScalingGroupName,
        sizes: [MinSize, DesiredCapacity, MaxSize],
        tags: Object.fromEntries(Tags.map(({ Key, Value }) => [Key, Value])),
        instances: Instances.filter((each) => each.LifecycleState === "InService").map((each) => each.InstanceId ?? ""),
      }),
    );
  }
  const instances = async (group: string) => (await asgs(group)).flatMap((asg) => asg.instances);
  const settings = async (group: string) => (await asgs(group)).map(({ instances: _, ...rest }) => rest);

  function configureEks(data: object) {
    const metadata = { name: "ekstack-sandbox", namespace: "kube-system" };
    return project.applyObjects({ apiVersion: "v1", kind: "ConfigMap", metadata, data });
  }

  /** Quicker than an apply: as if they had been launched from an older template. */
  async function outdate(group: string): Promise<string[]> {
    const Resources = await instances(group);
    await new EC2(project.sdk).createTags({ Resources, Tags: [{ Key: REVISION_TAG, Value: "older" }] });
    return Resources;
  }

  test("a new label makes nodes out of date, and a new tag or a new AMI does not", async () => {
    await project.controls.publishImages(REGION, "1.34");
    project.edit({ nodeGroups: { workers: { labels: { release: "2" } }, system: { tags: { cost: "1" } } } });
    await project.ekstack("apply", "--yes");
    const found = await status();
    expect(found).toMatchObject({ kubernetesVersion: "1.34", lastApply: { outcome: "succeeded" } });
    expect(found.support.standardUntil).toBe("2026-12-02");
    expect(found.groups.map(({ name, ready, outOfDate }) => [name, ready, outOfDate])).toEqual([
      ["legacy", 1, 0],
      ["managed", 1, 0],
      ["system", 2, 0],
      ["workers", 3, 3],
    ]);
    for (const group of found.groups) {
      expect(group).toMatchObject({ newerAmi: expect.stringMatching(/^ami-/), ami: { ageDays: expect.any(Number) } });
    }
    expect(found.addons.map(({ name }) => name)).toEqual(expect.arrayContaining(["coredns", "metrics-server"]));
    expect(found.addons.filter(({ healthy }) => !healthy)).toEqual([]);
  });

  test("a dry run, a missing --yes and a misspelt group change nothing", async () => {
    const calls = await project.callsDuring(async () => {
      expect(await json("roll", "--dry-run")).toMatchObject({ groups: [{ name: "workers", nodes: [{}, {}, {}] }] });
      expect(await project.attempt(["ekstack", "roll"])).toMatchObject({
        status: 1,
        stderr: expect.stringContaining("--yes"),
      });
      expect((await project.attempt(["ekstack", "drain", "worker", "--yes"])).stderr).toContain(
        'Did you mean "workers"?',
      );
    });
    expect(Object.keys(calls).filter((call) => !/:(Describe|List|Get)/.test(call))).toEqual([]);
  });

  test("a budget that allows no disruption stops a roll at its deadline, with all as it was", async () => {
    const before = await asgs("workers");
    await app.setBudget(3);
    const start = Date.now();
    const roll = project.start(["ekstack", "roll", "workers", "--yes", "--timeout", "20s"]);
    await roll.printedMatch(/cannot be evicted/);
    expect((await asgs("workers")).filter(({ tags }) => AUTOSCALING_TAG in tags)).toEqual([]);
    expect((await project.attempt(["ekstack", "drain", "legacy", "--yes"])).stderr).toContain('held by "ekstack roll"');
    const { status, stderr } = await roll.result;
    const seconds = (Date.now() - start) / 1000;
    await app.setBudget(2);

    expect(status).toBe(1);
    expect(stderr).toMatch(/Gave up after 20s: pod default\/web-.* The disruption budget web-budget needs 3/);
    expect(seconds).toBeLessThan(35);
    expect(await asgs("workers")).toEqual(before);
    expect((await app.settled()).pods).toBe(3);
  });

  test("a replacement that never joins leaves the old nodes alone, and Ctrl-C restores the group", async () => {
    const before = await asgs("workers");
    await project.controls.breakNewNodes(project.name, true);
    const { status, stderr } = await project.attempt(["ekstack", "roll", "--yes", "--timeout", "8s"]);
    expect([status, stderr]).toEqual([1, expect.stringMatching(/i-\w+ of .* has not joined/)]);
    expect(await asgs("workers")).toEqual(before);

    const roll = project.start(["ekstack", "roll", "--yes"]);
    await roll.printedMatch(/1 node is not Ready/);
    expect(await roll.kill("SIGINT")).toMatchObject({ status: 130 });
    await project.controls.breakNewNodes(project.name, false);
    expect(await asgs("workers")).toEqual(before);
    expect((await nodes("workers")).filter(({ spec }) => spec?.unschedulable || spec?.taints)).toEqual([]);
  });

  test("a roll that is killed after each of its steps finishes, and then nothing is left to do", async () => {
    const [before, old] = [await settings("workers"), await instances("workers")];
    for (const step of [/asked for new capacity/, /: draining/, /: drained/, /: terminated/]) {
      const roll = project.start(["ekstack", "roll", "--yes", "--pause", "1m"]);
      await roll.printedMatch(step);
      await roll.kill();
      // After a later step, a slow kill could find the roll complete.
      if (step.test("asked for new capacity")) {
        expect((await project.ekstack("status")).stdout).toContain("A roll has not finished in workers");
      }
    }
    await project.ekstack("roll", "--yes");

    const now = await nodes("workers");
    expect(now.map((node) => [isReady(node), node.metadata.labels?.release])).toEqual(Array(3).fill([true, "2"]));
    expect((await instances("workers")).filter((id) => old.includes(id))).toEqual([]);
    expect(await settings("workers")).toEqual(before);
    expect((await app.settled()).pods).toBe(6);
    expect(await json("roll", "--yes")).toMatchObject({ changed: false, groups: [] });
    await planIsEmpty();
  });

  test("a managed roll that a budget stops fails, also for the run that takes it over", async () => {
    const spec = { containers: [{ name: "a", image: "pause" }], nodeSelector: { [GROUP_LABEL]: "managed" } };
    const metadata = { name: "pinned", labels: { app: "pinned" } };
    const budget = { minAvailable: 1, selector: { matchLabels: metadata.labels } };
    await project.applyObjects(
      {
        apiVersion: "apps/v1",
        kind: "ReplicaSet",
        metadata,
        spec: { selector: budget.selector, template: { metadata, spec } },
      },
      { apiVersion: "policy/v1", kind: "PodDisruptionBudget", metadata, spec: budget },
    );
    await configureEks({ "eviction-seconds": "12" });
    const first = project.start(["ekstack", "roll", "managed", "--update-ami", "--yes"]);
    await first.printedMatch(/EKS is still updating/);
    await first.kill();
    const { status, stderr } = await project.attempt(["ekstack", "roll", "managed", "--update-ami", "--yes"]);
    await project.kubectl("delete", "pdb,replicaset", "pinned");
    expect([status, stderr]).toEqual([
      1,
      expect.stringMatching(/PodEvictionFailure.*budget default\/pinned allows no/),
    ]);
  });

  test("--update-ami moves a group to the newest image, a managed one through EKS", async () => {
    const before = await status();
    await project.ekstack("roll", "legacy", "--update-ami", "--yes");
    const calls = await project.callsDuring(() => project.ekstack("roll", "managed", "--update-ami", "--yes"));
    expect(calls["eks:UpdateNodegroupVersion"]).toBe(1);
    const expected = before.groups.map(({ name, ami, newerAmi }) =>
      ["legacy", "managed"].includes(name) ? newerAmi : ami?.id,
    );
    expect((await status()).groups.map(({ ami }) => ami?.id)).toEqual(expected);
    expect(await json("roll", "managed", "--update-ami", "--yes")).toMatchObject({ changed: false });
  });

  test("a drained group stays empty through a deploy, until that is undone", async () => {
    const before = await settings("legacy");
    for (const group of ["legacy", "managed"]) await project.ekstack("drain", group, "--yes");
    await project.cdktf("deploy", "asg_nodegroup", "--ignore-missing-stack-dependencies", "--auto-approve");
    const drained = (await status()).groups.slice(0, 2);
    expect(drained).toMatchObject(Array(2).fill({ state: "drained", nodes: 0, min: 0 }));
    expect((await asgs("legacy"))[0]?.tags[AUTOSCALING_TAG]).toBeUndefined();

    for (const group of ["legacy", "managed"]) await project.ekstack("drain", group, "--undo", "--yes");
    expect((await status()).groups.slice(0, 2)).toMatchObject(Array(2).fill({ state: "in service", ready: 1, min: 1 }));
    expect(await settings("legacy")).toEqual(before);
    await planIsEmpty();
  });

  test("a failed preflight changes nothing", async () => {
    project.edit({ kubernetesVersion: "1.36" });
    const status = { nodeInfo: { kubeletVersion: "v1.32.9" } };
    project.write("node.json", JSON.stringify({ metadata: { name: "forgotten" }, status }));
    await project.kubectl("create", "--raw", "/api/v1/nodes", "--filename", "node.json");
    await configureEks({ "deprecated-api": "/apis/example.com/v1beta1/widgets", "update-seconds": "2" });
    const calls = await project.callsDuring(async () => {
      const { status, stderr } = await project.attempt(["ekstack", "upgrade", "--yes"]);
      expect([status, stderr]).toEqual([1, expect.stringContaining("kubelet skew: forgotten runs kubelet 1.32")]);
      expect(stderr).toMatch(/upgrade insights: Deprecated APIs.*widgets/);
    });
    await project.kubectl("delete", "node", "forgotten");
    expect(Object.keys(calls).filter((call) => !/:(Describe|List|Get)/.test(call))).toEqual([]);
  });

  test("an upgrade across two minors, killed twice, ends with all but the held group on the new version", async () => {
    const held = await instances("legacy");
    const eks = new EKS(project.sdk);
    const first = project.start(["ekstack", "upgrade", "--yes", "--ignore-insights"]);
    const isUpdating = async () =>
      expect((await eks.describeCluster({ name: project.name })).cluster?.status).toBe("UPDATING");
    await first.printedMatch(/Apply cluster/);
    await eventually(isUpdating, { every: 0.2 });
    await first.kill();
    await configureEks({});

    const second = project.start(["ekstack", "upgrade", "--yes", "--surge", "2"]);
    await second.printedMatch(/Roll workers: 2 of 3: draining/, 900);
    const { output } = await second.kill();
    expect(output).toMatch(/Apply k8s-addons: done.*Apply asg_nodegroup\.\.\..*Roll system/s);
    const { stdout } = await project.ekstack("upgrade", "--yes", "--surge", "100%");
    expect(stdout).toBe(`${project.name} is at 1.36. legacy is held at 1.34.\n`);

    const { cluster } = await eks.describeCluster({ name: project.name });
    const found = await status();
    expect(cluster?.version).toBe("1.36");
    expect(found.groups.map(({ versions, ready }) => [...versions, ready])).toEqual([
      ["1.34", 1],
      ["1.36", 1],
      ["1.36", 2],
      ["1.36", 3],
    ]);
    for (const { name, version } of installedAddons(loadConfig(project.configFile)).eksAddons) {
      expect(found.addons).toContainEqual(expect.objectContaining({ name, version, healthy: true }));
    }
    expect(await instances("legacy")).toEqual(held);
    expect(await json("upgrade", "--yes")).toMatchObject({ changed: false, steps: [] });
    await planIsEmpty();
  }, 1_800_000);

  test("a roll of 200 nodes makes calls in proportion, and survives throttling", async () => {
    const callsToRoll = async (size: number) => {
      const [{ name: AutoScalingGroupName }] = await asgs("legacy");
      await new AutoScaling(project.sdk).setDesiredCapacity({ AutoScalingGroupName, DesiredCapacity: size });
      await eventually(async () => expect((await nodes("legacy")).filter(isReady)).toHaveLength(size), {
        seconds: 600,
        every: 3,
      });
      const old = await outdate("legacy");
      const calls = await project.callsDuring(() => project.ekstack("roll", "legacy", "--yes", "--surge", "25"));
      const now = await instances("legacy");
      expect([now.length, now.filter((id) => old.includes(id))]).toEqual([size, []]);
      return Object.values(calls).reduce((sum, count) => sum + count);
    };
    await project.setFaults({ throttleEvery: 25 });
    const [few, many] = [await callsToRoll(25), await callsToRoll(200)];
    // Eight times the nodes. Quadratic growth would make it 64 times the calls.
    expect(many).toBeLessThan(12 * few);
  });
});
