import { gzipSync } from "node:zlib";
import fc from "fast-check";
import type { Json } from "../../test-infra/support/synth";
import { KubernetesError } from "../kubernetes/errors";
import { readChanges } from "../plan/changes";
import { addedPolicies } from "./added/policies";
import { configDifferences } from "./config";
import { findEdits, undo } from "./objects/compare";
import { plannedDrift } from "./planned";
import { inspectReleases } from "./releases";
import { overallStatus, renderReport } from "./report";

describe("the file against the stored config", () => {
  test("names the key and both values", () => {
    const [file, stored] = [20, 12].map((max) => ({ nodeGroups: { workers: { min: 1, max } } }));
    expect(configDifferences(file, stored)).toEqual([{ field: "nodeGroups.workers.max", expected: 20, actual: 12 }]);
  });

  test("shows no text of a free-form part, even inside something new", () => {
    const file = {
      nodeGroups: { a: { userData: "hunter2" } },
      charts: { b: { values: { url: "hunter2", count: 2 } } },
    };
    const found = configDifferences(file, { nodeGroups: {}, charts: { b: { values: { url: "hunter3", count: 1 } } } });
    expect(JSON.stringify(found)).not.toContain("hunter");
    expect(found.map(({ field }) => field)).toEqual(["nodeGroups.a", "charts.b.values.url", "charts.b.values.count"]);
  });
});

describe("the state against AWS", () => {
  const change = (actions: string[], before: Json, after: Json, more = {}) =>
    readChanges("asg_nodegroup", [
      {
        address: "aws_autoscaling_group.a",
        type: "aws_autoscaling_group",
        mode: "managed",
        change: { actions, before, after, ...more },
      },
    ] as Json);
  const group = (max_size: number, desired_capacity: number) => ({ name: "a", max_size, desired_capacity });
  const drift = (changes: Json, refresh: Json, settled = true) =>
    plannedDrift({ changes, drift: refresh } as Json, settled).map(({ field, expected, actual }) => [
      field,
      expected,
      actual,
    ]);

  test("scaling is not drift, but a new maximum is", () => {
    expect(drift([], change(["update"], group(4, 1), group(4, 3)))).toEqual([]);
    const refresh = change(["update"], group(4, 1), group(9, 3));
    expect(drift(change(["update"], group(9, 3), group(4, 3)), refresh)).toEqual([["max_size", 4, 9]]);
  });

  test("something that was deleted is missing", () => {
    expect(drift(change(["create"], null, group(4, 1)), change(["delete"], group(4, 1), null), false)).toEqual([
      ["", "(present)", undefined],
    ]);
  });

  test("what a half-finished apply has yet to do is not blamed on AWS", () => {
    expect(drift(change(["update"], group(9, 3), group(4, 3)), [], false)).toEqual([]);
  });

  test("a sensitive value is hidden", () => {
    const changes = change(["update"], group(9, 3), group(4, 3), { after_sensitive: { max_size: true } });
    expect(drift(changes, [])).toEqual([["max_size", "(hidden)", "(hidden)"]]);
  });

  test("only policies that we did not give a role are reported", () => {
    const resources: Json = [
      {
        type: "aws_iam_role",
        attributes: {
          name: "r",
          managed_policy_arns: ["ours", "admin"],
          inline_policy: [{ name: "ekstack" }, { name: "extra" }],
        },
      },
      { type: "aws_iam_role_policy_attachment", attributes: { role: "r", policy_arn: "ours" } },
      { type: "aws_iam_role_policy_attachment", attributes: { role: "other", policy_arn: "admin" } },
      { type: "aws_iam_role_policy", attributes: { role: "r", name: "ekstack" } },
    ];
    expect(addedPolicies(resources).map(({ actual }) => actual)).toEqual(["admin", "extra"]);
  });
});

const deployment = (container: object, replicas = 2): Json => ({
  apiVersion: "apps/v1",
  kind: "Deployment",
  metadata: { name: "web" },
  spec: { replicas, template: { spec: { containers: [{ name: "web", ...container }] } } },
});
const inContainer = (fields: object) => ({
  "f:spec": { "f:template": { "f:spec": { "f:containers": { 'k:{"name":"web"}': fields } } } },
});
const ownedBy = (object: Json, managers: Record<string, object>): Json => ({
  ...object,
  metadata: {
    ...object.metadata,
    managedFields: Object.entries(managers).map(([manager, fieldsV1]) => ({ manager, fieldsV1 })),
  },
});

describe("a manifest against its live object", () => {
  const fields = (manifest: Json, live: Json) => findEdits(manifest, live).map(({ field }) => field);

  test("defaults, and quantities that the server rewrote, are not edits", () => {
    const manifest = deployment({ image: "a", args: [], resources: { limits: { cpu: 0.5, memory: "1024Mi" } } });
    const live = deployment({
      image: "a",
      imagePullPolicy: "Always",
      resources: { limits: { cpu: "500m", memory: "1Gi" } },
    });
    expect(fields(manifest, ownedBy(live, { helm: inContainer({ "f:image": {}, "f:imagePullPolicy": {} }) }))).toEqual(
      [],
    );
  });

  test("replicas count when a person set them, but not when an autoscaler did", () => {
    const scaledBy = (manager: string) => ownedBy(deployment({}, 7), { [manager]: { "f:spec": { "f:replicas": {} } } });
    expect(fields(deployment({}), scaledBy("kube-controller-manager"))).toEqual([]);
    expect(fields(deployment({}), scaledBy("kubectl"))).toEqual(["spec.replicas"]);
  });

  test("a field that a person added is an edit", () => {
    const live = ownedBy(deployment({ command: ["sh"] }), { "kubectl-edit": inContainer({ "f:command": {} }) });
    expect(fields(deployment({}), live)).toEqual(["spec.template.spec.containers[web].command"]);
  });

  test("undoing the edits leaves none", () => {
    const { value } = fc.letrec((tie) => ({
      value: fc.oneof(
        { maxDepth: 3 },
        fc.constantFrom("a", "b", 1, true),
        fc.array(tie("value"), { maxLength: 2 }),
        fc.dictionary(fc.constantFrom("x", "y"), tie("value"), { noNullPrototype: true }),
      ),
    }));
    fc.assert(
      fc.property(value, value, (wanted, found) => {
        const [manifest, live] = [wanted, found].map((spec): Json => ({ ...deployment({}), spec }));
        expect(findEdits(manifest, undo(findEdits(manifest, live), live))).toEqual([]);
      }),
    );
  });
});

describe("a release against the cluster", () => {
  const PATH = "/apis/apps/v1/namespaces/apps/deployments/web";
  const release = { name: "web", namespace: "apps", version: "1.0.0", values: ['{"size":1}'] };
  const revision = (version: number, config: object, manifest: Json, status = "deployed") => ({
    ...release,
    version,
    config,
    info: { status },
    chart: { metadata: { version: "1.0.0" } },
    manifest: JSON.stringify(manifest),
  });
  const installed = (object: Json): Json => ({
    ...object,
    metadata: {
      name: "web",
      labels: { "app.kubernetes.io/managed-by": "Helm" },
      annotations: { "meta.helm.sh/release-name": "web", "meta.helm.sh/release-namespace": "apps" },
    },
  });

  function cluster(history: object[], live?: Json) {
    const writes: string[] = [];
    const encode = (each: object) => Buffer.from(gzipSync(JSON.stringify(each)).toString("base64")).toString("base64");
    const write = (verb: string) => async (path: string, body: object) => {
      if (!path.includes("dryRun")) writes.push(`${verb} ${path.split("?")[0]}`);
      return body;
    };
    const kubernetes: Json = {
      list: async () => history.map((each) => ({ data: { release: encode(each) } })),
      get: async (path: string) => {
        if (path !== PATH) return { resources: [{ name: "deployments", kind: "Deployment", namespaced: true }] };
        if (!live) throw new KubernetesError(404, {}, "not found");
        return installed(live);
      },
      create: write("create"),
      replace: write("replace"),
      patch: write("patch"),
    };
    return { kubernetes, writes };
  }

  test("an edited image is named, and repaired in place only on request", async () => {
    const { kubernetes, writes } = cluster(
      [revision(1, { size: 1 }, deployment({ image: "a" }))],
      deployment({ image: "b" }),
    );
    const { findings, repair } = await inspectReleases(kubernetes, [release]);
    expect(findings).toEqual([
      { resource: "Deployment apps/web", field: "spec.template.spec.containers[0].image", expected: "a", actual: "b" },
    ]);
    expect(writes).toEqual([]);
    await repair();
    expect(writes).toEqual([`replace ${PATH}`]);
  });

  test("a deleted object is made again", async () => {
    const { kubernetes, writes } = cluster([revision(1, { size: 1 }, deployment({}))]);
    await (await inspectReleases(kubernetes, [release])).repair();
    expect(writes).toEqual(["create /apis/apps/v1/namespaces/apps/deployments"]);
  });

  test("an upgrade by hand is found in Helm's history", async () => {
    const history = [revision(1, { size: 1 }, deployment({}), "superseded"), revision(2, { size: 5 }, deployment({}))];
    const { findings } = await inspectReleases(cluster(history, deployment({})).kubernetes, [release]);
    expect(findings).toEqual([{ resource: "release apps/web", field: "values.size", expected: 1, actual: 5 }]);
  });

  test("a rollback to an older chart of the same version and values is found in its objects", async () => {
    const [old, applied] = ["a", "b"].map((image) => deployment({ image }));
    const history = [old, applied, old].map((manifest, index) => revision(index + 1, { size: 1 }, manifest));
    const releases = [{ ...release, metadata: { revision: 2 } }];
    const { findings } = await inspectReleases(cluster(history, old).kubernetes, releases);
    expect(findings).toMatchObject([{ expected: "b", actual: "a" }]);
  });

  test("a secret value is not drift, and is not shown wherever the chart put it", async () => {
    const history = [revision(1, { size: 1, db: { pw: "hunter2" } }, deployment({ image: "a:hunter2" }))];
    const { kubernetes } = cluster(history, deployment({ image: "b" }));
    const { findings } = await inspectReleases(kubernetes, [{ ...release, set_wo_revision: 1 }]);
    expect(findings).toEqual([expect.objectContaining({ resource: "Deployment apps/web", expected: "(hidden)" })]);
  });
});

describe("the report", () => {
  const clean = { findings: [], errors: [] };
  const base = { config: clean, aws: clean, kubernetes: clean, unmanaged: [], notes: [] };

  test("an unreachable cluster is never clean", () => {
    const report = { ...base, kubernetes: { findings: [], errors: ["Cannot reach the API."] } };
    expect(overallStatus(report)).toBe("unknown");
    expect(renderReport(report)).toContain("live objects: could not tell\n  Not compared: Cannot reach the API.");
  });

  test("what is unmanaged is listed, but is not drift", () => {
    const report = { ...base, unmanaged: [{ kind: "managed node group", id: "theirs" }] };
    expect(overallStatus(report)).toBe("clean");
    expect(renderReport(report)).toContain("managed node group theirs");
  });
});
