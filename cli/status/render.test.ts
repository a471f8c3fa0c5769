import type { GroupStatus } from "./groups";
import { render } from "./render";
import type { Status } from "./status";
import { supportOf } from "./support";

const group = (name: string, more: Partial<GroupStatus>): GroupStatus => ({
  ...{ name, managed: false, min: 3, max: 12, nodes: 3, ready: 3, versions: ["1.35"], outOfDate: 0, issues: [] },
  ...{ state: "in service", ami: { id: "ami-1", ageDays: 41 }, ...more },
});

const STATUS: Status = {
  ...{ name: "demo", region: "us-east-1", account: "123456789012", state: "ACTIVE", issues: [] },
  ...{ kubernetesVersion: "1.35", configVersion: "1.36" },
  support: { phase: "standard", standardUntil: "2027-03-27", extendedUntil: "2028-03-27" },
  groups: [
    group("batch", { managed: true, state: "drained", min: 0, nodes: 0, ready: 0, versions: [] }),
    group("workers", { ready: 2, outOfDate: 1, versions: ["1.34", "1.35"], newerAmi: "ami-2" }),
  ],
  missingGroups: ["edge"],
  otherNodes: { Fargate: { nodes: 2, ready: 2, versions: ["1.35"] } },
  addons: [{ name: "coredns", kind: "eks", version: "v1.13.2", healthy: false, detail: "degraded: no replicas" }],
  lastApply: {
    ...{ command: "apply", who: "ci@runner", startedAt: "2027-01-04T10:00:00Z", lease: "1" },
    ...{ outcome: "interrupted", pending: ["k8s-addons"] },
  },
};

test("status gives the facts, and the command for each thing that is amiss", () => {
  const lines = render(STATUS).replace(/ {2,}/g, " | ").split("\n");
  expect(lines).toEqual(
    expect.arrayContaining([
      "Kubernetes 1.35, in standard support until 2027-03-27",
      expect.stringMatching(/did not finish.*k8s-addons/),
      "batch | 0/0 | 0-12 | 0 | 41 days | managed, drained",
      "workers | 2/3 | 3-12 | 1 | 1.34, 1.35 | 41 days | newer AMI available",
      "edge | not created yet",
      "(Fargate) | 2/2 | 1.35",
      "coredns | v1.13.2 | degraded: no replicas",
      'The config is at 1.36: run "ekstack upgrade".',
      'Nodes are out of date in workers: run "ekstack roll".',
    ]),
  );
});

test("status claims no readiness for a cluster that it cannot reach", () => {
  expect(render({ ...STATUS, unreachable: "Cannot reach it." })).toMatch(/workers +\?\/3 .*Cannot reach it/s);
});

test.each([
  ["2027-03-27", "standard"],
  ["2027-03-28", "extended"],
  ["2028-03-28", "ended"],
])("on %s, support of 1.35 is %s, also for a caller who may not ask EKS", async (today, phase) => {
  jest.useFakeTimers({ now: new Date(today) });
  const eks = { describeClusterVersions: () => Promise.reject({ name: "AccessDeniedException" }) };
  expect(await supportOf({ eks } as never, "1.35")).toMatchObject({ phase });
});
