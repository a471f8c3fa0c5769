import fc from "fast-check";
import type { Spec } from "../../config/spec";
import { AUTOSCALING_TAG, GROUP_TAG } from "../../modules/node/marks";
import { PaperCluster } from "../../test-infra/support/paper-cluster";
import { membersOf } from "./asg";
import { Deadline } from "./deadline";
import { Fleet } from "./fleet";
import { hazardsOf } from "./hazards";
import { isUnfinished } from "./hold";
import { parseSurge } from "./options";
import { covers } from "./pods";
import { waitForNodes } from "./readiness";
import { replaceMembers } from "./replace";
import { retireNodes } from "./retire";

const HOUR = 3_600_000;
const TAGS = { [GROUP_TAG]: "workers", [AUTOSCALING_TAG]: "true" };
const SPEC = { name: "paper", nodeGroups: { workers: {} }, managedNodeGroups: {} } as unknown as Spec;

let stderr = "";
beforeEach(() => {
  jest.useFakeTimers();
  stderr = "";
  jest.spyOn(process.stderr, "write").mockImplementation((text) => {
    stderr += text;
    return true;
  });
});
afterEach(() => jest.restoreAllMocks());

async function finish<T>(work: Promise<T>): Promise<T> {
  let done = false;
  const ending = work.finally(() => (done = true));
  ending.catch(() => {});
  while (!done) await jest.advanceTimersToNextTimerAsync();
  return ending;
}

/** ASGs at their maximum, all out of date, under three replicas of which two must stay. */
async function cluster(sizes = [1, 1, 1]) {
  const paper = new PaperCluster();
  for (const [index, size] of sizes.entries()) paper.addAsg(`asg-${index}`, size, size, size, TAGS);
  jest.advanceTimersByTime(5000);
  paper.addApp("web", { replicas: 3, minAvailable: 2 });
  jest.advanceTimersByTime(5000);
  paper.version = 2;
  return paper;
}

function roll(paper: PaperCluster, { timeout = HOUR, writes = Infinity, ...options } = {}, report = (_: string) => {}) {
  const run = async () => {
    const connection = paper.connect(writes);
    const asgs = await new Fleet(connection, [...paper.asgs.keys()]).look();
    const old = membersOf(asgs).filter(({ instance }) => instance.LaunchTemplate?.Version !== `${paper.version}`);
    await replaceMembers(connection, asgs, old, { deadline: new Deadline(timeout), ...options }, report);
  };
  return finish(run());
}

const retire = (paper: PaperCluster, removals: object, { timeout = HOUR, writes = Infinity } = {}) =>
  finish(retireNodes(paper.connect(writes), SPEC, removals, { deadline: new Deadline(timeout) }));

const settings = (paper: PaperCluster) =>
  [...paper.asgs.values()].map(({ min, max, desired, tags }) => ({
    min,
    max,
    desired,
    tags: Object.fromEntries(tags),
  }));
const ids = (paper: PaperCluster) => paper.instances.map(({ InstanceId }) => InstanceId);
const versions = (paper: PaperCluster) => paper.instances.map(({ LaunchTemplate }) => LaunchTemplate?.Version);
const marked = (paper: PaperCluster) =>
  [...paper.nodes.values()].filter(
    ({ metadata, spec }) =>
      spec?.unschedulable || spec?.taints?.length || Object.keys(metadata?.annotations ?? {}).length,
  );
const ownedBy = (kind: string) => ({
  ownerReferences: [{ apiVersion: "apps/v1", kind, name: "x", uid: "x", controller: true }],
});

describe("a roll", () => {
  test("replaces every node of a group at its max, moves each pod once, and restores the settings", async () => {
    const paper = await cluster();
    const before = settings(paper);
    const autoscaled: boolean[] = [];
    await roll(paper, {}, (detail) => {
      if (detail.includes("draining")) autoscaled.push(settings(paper).some(({ tags }) => AUTOSCALING_TAG in tags));
    });
    expect(versions(paper)).toEqual(["2", "2", "2"]);
    expect(paper).toMatchObject({ killed: [], mostInstances: 4 });
    expect(paper.evicted).toHaveLength(3);
    expect(paper.fewestReady.get("web")).toBe(2);
    expect(autoscaled).toEqual([false, false, false]);
    expect(settings(paper)).toEqual(before);
  });

  test("grows by the surge and no more, for any layout", async () => {
    const layouts = fc.array(fc.integer({ min: 1, max: 3 }), { minLength: 1, maxLength: 3 });
    const property = fc.asyncProperty(layouts, fc.integer({ min: 1, max: 5 }), async (sizes, surge) => {
      const paper = await cluster(sizes);
      const [before, total] = [settings(paper), ids(paper).length];
      await roll(paper, { surge });
      expect(versions(paper)).toEqual(Array(total).fill("2"));
      expect(paper).toMatchObject({ killed: [], mostInstances: total + Math.min(surge, total) });
      expect(settings(paper)).toEqual(before);
    });
    await fc.assert(property, { numRuns: 10 });
  });

  test("killed after any one of its changes, is finished by the next, also with another surge", async () => {
    let writes = 1;
    for (; ; writes++) {
      const paper = await cluster([2, 1]);
      const before = settings(paper);
      const survived = await roll(paper, { writes, surge: 2 }).then(
        () => true,
        () => false,
      );
      if (survived) break;
      await roll(paper);
      expect({ writes, versions: versions(paper), settings: settings(paper), killed: paper.killed }).toEqual({
        writes,
        versions: ["2", "2", "2"],
        settings: before,
        killed: [],
      });
      expect(paper.fewestReady.get("web")).toBe(2);
      expect(marked(paper)).toEqual([]);
    }
    expect(writes).toBeGreaterThan(25);
  });

  test("keeps a node until a workload with no budget is Ready again, also across a kill", async () => {
    const paper = await cluster([1]);
    const [old] = ids(paper);
    paper.addApp("pinned", { replicas: 1, nodeSelector: (node) => node.metadata?.name === `node-${old}` });
    jest.advanceTimersByTime(5000);
    for (let writes = 1; !paper.evicted.some((pod) => pod.startsWith("pinned")); writes++) {
      await roll(paper, { writes }).catch(() => {});
    }
    await expect(roll(paper, { timeout: 60_000 })).rejects.toThrow(
      "ReplicaSet default/pinned has 0 of 1 pods Ready (no node has room).",
    );
    expect(ids(paper)).toContain(old);
  });

  test("stops at its deadline on a closed budget, having disturbed nothing", async () => {
    const paper = await cluster();
    paper.addApp("locked", { replicas: 3, minAvailable: 3 });
    jest.advanceTimersByTime(5000);
    const [before, instances, start] = [settings(paper), ids(paper), Date.now()];
    await expect(roll(paper, { timeout: 20_000 })).rejects.toThrow(
      /Gave up after 20s: pod default\/locked-\d+ on node-i-1 cannot be evicted. The disruption budget locked needs 3/,
    );
    expect(Date.now() - start).toBeLessThan(21_000);
    expect(paper).toMatchObject({ killed: [], evicted: [] });
    expect([settings(paper), ids(paper), marked(paper)]).toEqual([before, instances, []]);
  });

  test("restores max without ending a node when the replacement already runs pods, and goes on from there", async () => {
    const paper = await cluster([1]);
    const before = settings(paper);
    const closeBudget = () => {
      if (paper.evicted.length > 0) paper.apps.set("web", { replicas: 3, minAvailable: 3 });
    };
    await expect(roll(paper, { timeout: 30_000 }, closeBudget)).rejects.toThrow("budget web");
    expect([settings(paper), versions(paper), paper.killed]).toEqual([before, ["1", "2"], []]);
    expect(stderr).toContain("asg-0 keeps 1 more node than its size");

    paper.apps.set("web", { replicas: 3, minAvailable: 2 });
    await roll(paper);
    expect([settings(paper), marked(paper), paper.killed]).toEqual([before, [], []]);
    expect(paper.instances).toMatchObject([{ LaunchTemplate: { Version: "2" }, ProtectedFromScaleIn: false }]);
  });

  test.each([
    ["never join", /Gave up after 15m00s.*\n {2}i-\d+ of asg-0 has not joined/],
    ["fail to launch", /asg-0 has not launched 1 instance. There is no Spot capacity/],
  ] as const)("leaves the old nodes alone when replacements %s", async (fault, message) => {
    const paper = await cluster();
    const [before, instances] = [settings(paper), ids(paper)];
    paper.newInstances = fault;
    await expect(roll(paper)).rejects.toThrow(message);
    expect([settings(paper), ids(paper), marked(paper), paper.evicted]).toEqual([before, instances, [], []]);
  });

  test("clears what a killed run left on nodes that are no longer out of date", async () => {
    const paper = await cluster([2]);
    await roll(paper, { writes: 6 }).catch(() => {});
    // A deploy takes the edit back, and with it the tag.
    paper.asgs.get("asg-0")?.tags.delete("ekstack:restore");
    expect(marked(paper)).toHaveLength(2);
    const fleet = new Fleet(paper.connect(), ["asg-0"]);
    const asgs = await fleet.look();
    expect(asgs.map(isUnfinished)).toEqual([true]);
    await finish(replaceMembers(fleet.connection, asgs, [], { deadline: new Deadline(HOUR) }, () => {}));
    expect([marked(paper), (await fleet.look()).map(isUnfinished)]).toEqual([[], [false]]);
  });

  test("leaves a cordon that someone else set", async () => {
    const paper = await cluster([1]);
    paper.apps.set("web", { replicas: 3, minAvailable: 3 });
    Object.assign(paper.nodes.get("node-i-1")?.spec ?? {}, { unschedulable: true });
    await expect(roll(paper, { timeout: 20_000 })).rejects.toThrow("budget");
    expect(paper.nodes.get("node-i-1")?.spec?.unschedulable).toBe(true);
  });

  test("ends at the group's size when an old node is reclaimed meanwhile", async () => {
    const paper = await cluster([1, 1]);
    const before = settings(paper);
    await roll(paper, {}, (detail) => {
      if (detail === "2 of 2: asked for new capacity") paper.lose("i-2");
    });
    expect([settings(paper), versions(paper)]).toEqual([before, ["2", "2"]]);
  });

  test("keeps capacity that someone adds by hand meanwhile", async () => {
    const paper = await cluster([2]);
    await roll(paper, {}, (detail) => {
      if (detail.startsWith("1 of 2: draining")) Object.assign(paper.asgs.get("asg-0") ?? {}, { max: 6, desired: 6 });
    });
    expect(versions(paper)).toEqual(Array(5).fill("2"));
  });

  test("pauses between nodes, and gives load balancers time to let go of each", async () => {
    const secondsOf = async (options: object, ...services: object[]) => {
      const paper = await cluster();
      paper.services.push(...services);
      const start = Date.now();
      await roll(paper, options);
      return (Date.now() - start) / 1000;
    };
    const service = (spec: object) => ({
      spec: { type: "LoadBalancer", ...spec },
      status: { loadBalancer: { ingress: [{}] } },
    });
    const plain = await secondsOf({});
    expect(await secondsOf({ pause: 100_000 })).toBeCloseTo(plain + 200);
    expect(await secondsOf({}, service({}))).toBeCloseTo(plain + 180);
    expect(await secondsOf({}, service({ loadBalancerClass: "service.k8s.aws/nlb" }))).toBeCloseTo(plain);
  });

  test("skips DaemonSet, mirror and finished pods, and evicts a bare one only when told to", async () => {
    const paper = await cluster([1]);
    paper.addPod("daemon", "node-i-1", ownedBy("DaemonSet"));
    paper.addPod("mirror", "node-i-1", { annotations: { "kubernetes.io/config.mirror": "x" } });
    paper.addPod("finished", "node-i-1").status = { phase: "Succeeded" };
    paper.addPod("bare", "node-i-1");
    paper.addPod("scratch", "node-i-1", ownedBy("Job"), { volumes: [{ name: "tmp", emptyDir: {} }] });
    const connection = paper.connect();
    const members = membersOf(await new Fleet(connection, ["asg-0"]).look());
    await expect(hazardsOf(connection.kubernetes, members, {})).rejects.toThrow(
      /: default\/bare\. .*--evict-bare-pods/,
    );
    expect(await hazardsOf(connection.kubernetes, members, { evictBarePods: true })).toEqual([
      "1 pod will not come back, for want of a controller: default/bare",
      "1 pod will lose the files in an emptyDir: default/scratch",
    ]);

    await expect(roll(paper)).rejects.toThrow("--evict-bare-pods");
    expect(paper.evicted).toEqual([]);
    await roll(paper, { evictBarePods: true });
    expect(paper.killed).toEqual(["daemon", "mirror", "finished"]);
  });

  test("makes a number of calls that grows linearly", async () => {
    const callsFor = async (size: number) => {
      const paper = await cluster([size]);
      await roll(paper);
      return paper.calls;
    };
    expect(await callsFor(40)).toBeLessThanOrEqual(4 * (await callsFor(10)));
  });
});

describe("making way for an apply", () => {
  test("a lowered max and a removed ASG are drained first, wherever the run is killed", async () => {
    const removals = { maxSizes: { "asg-0": 1 }, autoScalingGroups: ["asg-1"] };
    for (let writes = 1, survived = false; !survived; writes += 2) {
      const paper = await cluster([2, 1]);
      survived = await retire(paper, removals, { writes }).then(
        () => true,
        () => false,
      );
      await retire(paper, removals);
      expect(settings(paper)).toEqual([
        { min: 1, max: 1, desired: 1, tags: TAGS },
        { min: 0, max: 0, desired: 0, tags: TAGS },
      ]);
      expect([paper.killed, paper.fewestReady.get("web")]).toEqual([[], 2]);
    }
  });

  test("a drain that a budget stops leaves the group in service", async () => {
    const paper = await cluster([2, 1]);
    paper.apps.set("web", { replicas: 3, minAvailable: 3 });
    const [before, instances] = [settings(paper), ids(paper)];
    await expect(retire(paper, { autoScalingGroups: ["asg-0"] }, { timeout: 5000 })).rejects.toThrow("budget web");
    expect([settings(paper), ids(paper), marked(paper)]).toEqual([before, instances, []]);
  });

  test("waiting for nodes names the one that has not joined, unless its ASG is on its way out", async () => {
    const paper = await cluster([1]);
    paper.newInstances = "never join";
    paper.addAsg("new", 1, 1, 1, TAGS);
    const wait = (except: string[]) => finish(waitForNodes(paper.connect(), SPEC, new Deadline(60_000), except));
    await expect(wait([])).rejects.toThrow(/1 node is not Ready.\n {2}i-5 of new has not joined. Its boot log/);
    await expect(wait(["new"])).resolves.toBeUndefined();

    // The config is mended: only the instance that never joined is replaced.
    Object.assign(paper, { newInstances: "join", version: 3 });
    await wait([]);
    expect(versions(paper)).toEqual(["1", "3"]);
  });
});

test.each([
  [{}, true],
  [undefined, false],
  [{ matchLabels: { app: "db" } }, false],
  [{ matchExpressions: [{ key: "app", operator: "In", values: ["web"] }] }, true],
  [{ matchExpressions: [{ key: "app", operator: "NotIn", values: ["web"] }] }, false],
  [{ matchExpressions: [{ key: "tier", operator: "NotIn", values: ["web"] }] }, true],
  [{ matchExpressions: [{ key: "app", operator: "Exists" }] }, true],
  [{ matchExpressions: [{ key: "app", operator: "DoesNotExist" }] }, false],
])("whether a budget with the selector %j covers a pod of the app web is %s", (selector, expected) => {
  const pod = { metadata: { namespace: "a", labels: { app: "web" } } };
  expect(covers({ metadata: { namespace: "a" }, spec: { selector } }, pod)).toBe(expected);
});

test("a surge is a number of nodes or a percentage", () => {
  expect(["2", "25%"].map(parseSurge)).toEqual([2, { percent: 25 }]);
  for (const text of ["0", "0%", "101%", "1.5", "-1", ""]) expect(() => parseSurge(text)).toThrow("2 or 25%");
});
