import fc from "fast-check";
import { GROUP_TAG, REVISION_TAG } from "../../modules/node/marks";
import { literal } from "../../modules/shared/text";
import { STACK_NAMES } from "../../stacks/layout";
import { checkAccess, isCaller } from "../apply/access";
import { refuseUnapproved } from "../apply/apply";
import { mustWait, withoutWaiting } from "../apply/order";
import { checkPath, ownAddresses } from "../apply/path";
import { hasChanges, readChanges } from "./changes";
import { configChanges } from "./config-changes";
import { rewriteCode } from "./expressions";
import { mergeStacks } from "./merge";
import { removalsOf } from "./nodes";
import { renderMarkdown, renderText } from "./render";
import { reportOf } from "./report";

const ADMIN = "arn:aws:iam::111111111111:role/sso/eu-west-1/Admin";
const spec = {
  name: "demo",
  region: "us-east-1",
  vpc: { cidr: "10.0.0.0/16" },
  cluster: { publicAccessCidrs: ["203.0.113.0/24"] },
  access: { admins: [ADMIN], entries: [] },
  nodeGroups: { workers: {} },
  managedNodeGroups: {},
};

/** A change as Terraform reports it. */
const raw = (address: string, actions: string, before?: object, after?: object, more = {}) => ({
  address,
  mode: "managed",
  type: address.split(".")[0],
  ...more,
  change: { actions: actions.split(" "), before, after, ...more },
});
const stateWith = (type: string, attributes: object, instance = {}) => ({
  resources: [{ mode: "managed", type, name: "it", provider: "provider[x]", instances: [{ attributes, ...instance }] }],
});
const planOf = (changes: object, more = {}) => ({
  spec,
  states: {},
  documents: Object.fromEntries(STACK_NAMES.map((name) => [name, {}])),
  live: { caller: { arn: "arn:aws:sts::111111111111:assumed-role/Admin/me" } },
  stacks: STACK_NAMES.map((name) => ({ name, changes: readChanges(name, changes[name]), outputs: [] })),
  ...more,
});
const asg = (group: string, more = {}, revision = "1") => ({
  name: `demo-${group}`,
  max_size: 4,
  tag: [
    { key: GROUP_TAG, value: group },
    { key: REVISION_TAG, value: revision },
  ],
  ...more,
});

describe("merging the stacks", () => {
  const READ = "data.terraform_remote_state.cluster.outputs.endpoint";
  const addons = {
    provider: { aws: [{}], kubernetes: [{ host: `\${${READ}}` }] },
    resource: { aws_iam_role: { it: { description: `\${${READ}}` } } },
  };
  const merged = (more = {}) =>
    mergeStacks({ documents: { cluster: {}, "k8s-addons": addons }, states: {}, hasApi: true, guards: true, ...more })
      .files;
  const sourceOf = (files: object, pick: (module: object) => string) =>
    files["main.tf.json"].module["k8s-addons"][/var\.(.*)\}/.exec(pick(files["k8s-addons/cdk.tf.json"]))[1]];

  test("a resource takes the planned output, and a provider the applied one", () => {
    expect(sourceOf(merged(), (module) => module.resource.aws_iam_role.it.description)).toBe(
      "${module.cluster.endpoint}",
    );
    expect(sourceOf(merged(), (module) => module.provider.kubernetes[0].host)).toMatch(/applied\.cluster\.endpoint/);
  });

  test("with no API the provider gets an endpoint that cannot resolve, and nothing to refresh", () => {
    const files = merged({ hasApi: false, states: { "k8s-addons": stateWith("helm_release", {}) } });
    expect(files["k8s-addons/cdk.tf.json"].provider).toEqual({ kubernetes: [{ host: "https://no-cluster.invalid" }] });
    expect(files["terraform.tfstate"].resources).toEqual([]);
  });

  test("a cluster whose creation was interrupted is kept, and an add-on is made again", () => {
    const statusOf = (type: string) =>
      merged({ states: { cluster: stateWith(type, {}, { status: "tainted" }) } })["terraform.tfstate"].resources[0]
        .instances[0].status;
    expect([statusOf("aws_eks_cluster"), statusOf("aws_eks_addon")]).toEqual([undefined, "tainted"]);
  });

  test("only code is rewritten, whatever a user's text holds", () => {
    const text = fc
      .array(fc.constantFrom("${", "%{", "$", "%", "{", "}", '"', "\\", "ref", " "))
      .map((parts) => parts.join(""));
    fc.assert(
      fc.property(text, text, (outer, inner) => {
        const template = (name: string) =>
          `${literal(outer)} \${f({ a = ${name} }, "${JSON.stringify(literal(inner)).slice(1, -1)} \${${name}}")}${literal(outer)}`;
        expect(rewriteCode(template("ref"), (code) => code.replaceAll("ref", "new"))).toBe(template("new"));
      }),
    );
  });
});

describe("what a plan says", () => {
  test("replacements, deletions and nodes are set apart", () => {
    const plan = planOf({
      vpc: [1, 2, 3, 4].map((index) => raw(`aws_subnet.s${index}`, "create", null, {})),
      iam: [
        raw(
          "aws_iam_role.a",
          "delete create",
          { name: "a", path: "/" },
          { name: "a", path: "/x/" },
          { replace_paths: [["path"]] },
        ),
      ],
      asg_nodegroup: [
        raw("aws_autoscaling_group.a", "update", asg("workers"), asg("workers", { max_size: 7 }, "2")),
        raw("aws_autoscaling_group.b", "delete", asg("old")),
      ],
    });
    expect(renderText(reportOf(plan))).toBe(`Plan for demo in us-east-1

vpc: 4 to create
  + 4 subnets

iam: 1 to replace

cluster: no changes

asg_nodegroup: 1 to update, 1 to delete
  ~ Auto Scaling group demo-workers: max_size 4 -> 7, tag["ekstack:revision"] 1 -> 2

k8s-addons: no changes

To be replaced
  -/+ iam: IAM role a: path / -> /x/

To be deleted
  - asg_nodegroup: Auto Scaling group demo-old

Nodes
  node group old: its nodes are drained, and the group is deleted
  node group workers: its nodes become out of date, until "ekstack roll workers"

In all: 4 to create, 1 to update, 1 to replace, 1 to delete.`);
  });

  test("a move or an output alone is a change", () => {
    const [vpc, iam] = planOf({
      vpc: [raw("aws_vpc.b", "no-op", {}, {}, { previous_address: "aws_vpc.a" })],
      iam: [raw("aws_iam_role.a", "no-op")],
    }).stacks;
    expect([vpc, iam, { ...iam, outputs: ["role"] }].map(hasChanges)).toEqual([true, false, true]);
  });

  test("edits are in the config's words", () => {
    const config = (max: number, more: object) => ({
      nodeGroups: { workers: { max }, ...more },
      tags: { max },
      addons: { coredns: max < 20 },
    });
    expect(configChanges(config(12, { old: { max: 1, min: 0 } }), config(20, { web: { max: 1 } }))).toEqual([
      { stack: "asg_nodegroup", text: "node group workers: max 12 -> 20" },
      { stack: "asg_nodegroup", text: "node group old: removed" },
      { stack: "asg_nodegroup", text: "node group web: added" },
      { text: "tags.max: 12 -> 20" },
      { stack: "k8s-addons", text: "add-on coredns: turned off" },
    ]);
  });

  test("no format shows a sensitive or free-form value, however deep it lies", () => {
    const list = (...values: string[]) => ({ rules: values.map((value) => ({ value })) });
    const plan = planOf({
      "k8s-addons": [
        raw(
          "helm_release.a",
          "update",
          { values: ["hunter1"], metadata: { values: "hunter1" } },
          { values: ["hunter2"] },
        ),
        raw("aws_x.b", "update", list("a"), list("a", "hunter3"), {
          after_sensitive: { rules: [{}, { value: true }] },
        }),
        raw("aws_x.c", "update", { key: "hunter4" }, { key: "plain" }, { before_sensitive: { key: true } }),
        raw("aws_eks_addon.d", "create", null, { configuration_values: "hunter5" }),
        raw("kubernetes_secret_v1.e", "delete", { data: { a: "hunter6" } }),
      ],
    });
    const edits = configChanges(
      { addons: { a: true }, manifests: { m: { objects: ["hunter7"] } }, charts: { c: { files: { a: "x" } } } },
      {
        addons: { a: { values: { p: "hunter8" } } },
        manifests: { m: { objects: [] } },
        charts: { c: { files: { a: "hunter9" } } },
      },
    );
    const report = reportOf(plan);
    const shown = [
      JSON.stringify([report, edits]),
      renderText(report, { detail: true }),
      renderMarkdown(report),
    ].join();
    expect(shown).toContain("rules: (sensitive)");
    expect(shown).not.toContain("hunter");
  });

  test("Markdown keeps a user's text inside its fence, and fits a comment", () => {
    const roles = Array.from({ length: 3000 }, (_, index) =>
      raw(`aws_iam_role.r${index}`, "delete", { name: "``` @everyone <b>" }),
    );
    const markdown = renderMarkdown(reportOf(planOf({ iam: roles })));
    expect(markdown.replace(/^````diff\n.*?^````$/gms, "")).not.toContain("@everyone");
    expect(markdown).toMatch(/\.\.\. and \d+ more lines/);
    expect(markdown.length).toBeLessThan(65_536);
  });
});

describe("what is refused", () => {
  const refusals = (changes: object, more = {}) => reportOf(planOf(changes, more)).refusals;
  const guard = (key: string) =>
    raw(
      "terraform_data.deletion_protection",
      "delete create",
      { triggers_replace: { [key]: "own" } },
      { triggers_replace: { [key]: "other" } },
    );
  const states = { cluster: stateWith("aws_eks_cluster", { role_arn: "arn:cluster" }) };
  const network = (cidr: string) => ({ kubernetes_network_config: [{ service_ipv4_cidr: cidr }] });
  const replace_paths = [["kubernetes_network_config", 0, "service_ipv4_cidr"]];

  test.each([
    [
      "cluster.serviceCidr",
      { cluster: [raw("aws_eks_cluster.a", "delete create", network("a"), network("b"), { replace_paths })] },
    ],
    [
      "vpc.id",
      {
        vpc: [guard("vpc.id"), raw("aws_vpc.a", "delete", {})],
        cluster: [raw("aws_eks_cluster.a", "delete create", {}, {})],
      },
    ],
    [
      "iam.clusterRoleArn",
      { iam: [guard("iam.clusterRoleArn"), raw("aws_iam_role.a", "delete", { arn: "arn:cluster" })] },
    ],
    ["cluster.kmsKeyArn", { cluster: [guard("cluster.kmsKeyArn"), raw("aws_kms_key.a", "delete", {})] }],
  ])("the loss of the cluster or what it stands on, by the key %s", (key, changes) => {
    expect(refusals(changes, { states }).map((text) => text.split(":")[0])).toEqual([key]);
  });

  test("but not the deletion of another role", () => {
    expect(refusals({ iam: [raw("aws_iam_role.a", "delete", { arn: "arn:node" })] }, { states })).toEqual([]);
  });

  test("the replacement of a subnet that has nodes", () => {
    const vpc = [raw("aws_subnet.c", "delete create", { id: "subnet-c" }, {})];
    const asg_nodegroup = stateWith("aws_autoscaling_group", { vpc_zone_identifier: ["subnet-c"] });
    expect([refusals({ vpc }), refusals({ vpc }, { states: { asg_nodegroup } })]).toEqual([
      [],
      [expect.stringMatching(/^vpc\.subnets: /)],
    ]);
  });

  test("a deletion or replacement that was not in the approved plan", () => {
    const changes = (actions: string) => readChanges("iam", [raw("aws_iam_role.a", actions, { name: "a" }, {})]);
    expect(() => refuseUnapproved(changes("delete create"), changes("update"))).toThrow(
      /^iam: .*\n {2}replace IAM role a\n/,
    );
    expect(() => refuseUnapproved(changes("delete"), [])).toThrow("not approved");
    expect(() => refuseUnapproved(changes("delete"), changes("delete"))).not.toThrow();
  });

  test("a caller who is no admin, whatever the path of the admin's role", async () => {
    await checkAccess(planOf({}));
    const stranger = { caller: { arn: "arn:aws:sts::222222222222:assumed-role/Admin/me" } };
    await expect(checkAccess(planOf({}, { live: stranger }))).rejects.toThrow(/^access\.admins: you are/);
    expect(isCaller("arn:aws:iam::111111111111:user/Admin", "arn:aws:sts::111111111111:assumed-role/Admin/x")).toBe(
      false,
    );
  });

  test("public CIDRs that leave the caller out, when its address is known", async () => {
    const cidrs = (cidr: string) => ({ vpc_config: [{ public_access_cidrs: [cidr] }] });
    const plan = planOf({ cluster: [raw("aws_eks_cluster.a", "update", cidrs("0.0.0.0/0"), cidrs("203.0.113.0/24"))] });
    const from = (address?: string, local = []) => checkPath(plan, async () => ({ public: address, local }));
    await expect(from("198.51.100.7")).rejects.toThrow("Add 198.51.100.7/32");
    await from("203.0.113.7");
    await from(undefined);
    expect((await ownAddresses({ AWS_ENDPOINT_URL: "http://127.0.0.1:1" })).public).toBeUndefined();
  });
});

describe("the order of an apply", () => {
  const waiting = (changes: object, more = {}) => {
    const plan = planOf(changes, more);
    return plan.stacks.filter((stack) => mustWait(stack, plan)).map(({ name }) => name);
  };
  const iam = [raw("aws_iam_role.a", "delete", { id: "a", arn: "arn:a" })];

  test("a deletion waits only for what still uses it", () => {
    expect(waiting({ iam })).toEqual([]);
    expect(waiting({ iam, cluster: [raw("aws_eks_access_entry.a", "delete", { principal_arn: "arn:a" })] })).toEqual([
      "iam",
    ]);
    expect(waiting({ iam, asg_nodegroup: [raw("aws_autoscaling_group.a", "delete", asg("old"))] })).toEqual([
      "iam",
      "asg_nodegroup",
    ]);
  });

  test("a deletion waits while a deployed later stack is not in the plan", () => {
    const plan = planOf({ iam }, { states: { cluster: stateWith("aws_eks_cluster", {}) } });
    expect(mustWait(plan.stacks[1], { ...plan, stacks: plan.stacks.slice(0, 2) })).toBe(true);
  });

  test("a lowered maximum stays as it is until the surplus is drained", () => {
    const plan = planOf({
      asg_nodegroup: [
        raw("aws_autoscaling_group.a", "update", asg("a"), asg("a", { max_size: 0 })),
        raw("aws_autoscaling_group.b", "update", asg("b"), asg("b", { max_size: 9 })),
      ],
    });
    expect(removalsOf(plan).maxSizes).toEqual({ "demo-a": 0 });
    const { document } = withoutWaiting({ resource: { aws_autoscaling_group: { a: {}, b: {} } } }, plan.stacks[3]);
    expect(document.resource.aws_autoscaling_group).toEqual({
      a: { lifecycle: { ignore_changes: ["max_size"] } },
      b: {},
    });
  });
});
