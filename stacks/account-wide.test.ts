import { loadConfig } from "../config/load";
import { POLICY_LIMITS } from "../modules/shared/policy";
import { EXAMPLES, exampleFile } from "../test-infra/support/examples";
import { catalogueProblems } from "../test-infra/support/iam-catalogue";
import { type Json, type Synthesized, synth } from "../test-infra/support/synth";

// What must hold for everything that any module makes.

const REGIONS = { "us-east-1": "aws", "cn-north-1": "aws-cn", "us-gov-west-1": "aws-us-gov" };
const LONGEST_NAME = "n".repeat(100);

/** An example with all that the examples leave off, moved to a region. */
function widened(example: string, region: keyof typeof REGIONS, more: object = {}): Synthesized {
  const spec = loadConfig(exampleFile(example));
  const config = {
    ...spec,
    tags: { team: "platform" },
    vpc: { ...spec.vpc, flowLogs: true, endpoints: ["kms"] },
    iam: { path: "/eks/", permissionsBoundaryArn: "arn:aws:iam::123456789012:policy/boundary" },
    ...more,
  };
  const text = JSON.stringify(config).replaceAll(spec.region, region).replaceAll("arn:aws:", `arn:${REGIONS[region]}:`);
  return synth(JSON.parse(text));
}

const EVERYTHING = "all-addons";
const made = [
  ...EXAMPLES.filter((name) => name !== EVERYTHING).map((name) => widened(name, "us-east-1")),
  widened(EVERYTHING, "us-east-1", { name: LONGEST_NAME }),
];
const abroad = (["cn-north-1", "us-gov-west-1"] as const).map(
  (region) => [region, widened(EVERYTHING, region)] as const,
);
const everywhere = [...made, ...abroad.map(([, each]) => each)];

/** A policy as IAM will get it. A reference becomes a value as long as the longest that it stands for. */
function resolved(policy: string): string {
  return policy
    .replace(/(?<!\$)\$\{([^}]*)\}/g, (_, reference: string) => {
      if (/account_id$/.test(reference)) return "123456789012";
      if (/^aws_sqs_queue.*arn$/.test(reference)) return `arn:aws:sqs:us-east-1:123456789012:${"q".repeat(80)}`;
      if (/^aws_cloudwatch_log_group.*arn$/.test(reference))
        return `arn:aws:logs:us-east-1:123456789012:log-group:${LONGEST_NAME}`;
      if (/^aws_iam_role.*arn$|role_arn$/.test(reference))
        return `arn:aws:iam::123456789012:role/eks/${"r".repeat(64)}`;
      if (/^aws_eks_cluster.*arn$|cluster_arn$/.test(reference))
        return `arn:aws:eks:us-east-1:123456789012:cluster/${LONGEST_NAME}`;
      return LONGEST_NAME;
    })
    .replaceAll("$${", "${");
}

const POLICIES = [
  ["aws_iam_role", "assume_role_policy", POLICY_LIMITS.trust],
  ["aws_iam_role_policy", "policy", POLICY_LIMITS.inline],
  ["aws_iam_policy", "policy", POLICY_LIMITS.managed],
  ["aws_kms_key", "policy", 32_768],
  ["aws_sqs_queue_policy", "policy", 8192],
] as const;
const policies = POLICIES.flatMap(([type, attribute, limit]) =>
  everywhere
    .flatMap((each) => each.resources(type))
    .map((resource) => ({ text: resolved(resource[attribute]), limit })),
);

test("IAM's catalogue knows every action, resource type and condition key", async () => {
  const statements = new Set(
    policies.flatMap(({ text }) => JSON.parse(text).Statement.map((each: Json) => JSON.stringify(each))),
  );
  expect(statements.size).toBeGreaterThan(50);
  const problems = await Promise.all([...statements].map((statement) => catalogueProblems(JSON.parse(statement))));
  expect([...new Set(problems.flat())]).toEqual([]);
});

test("the catalogue check finds a misspelt action, a resource of the wrong type and a key that the action lacks", async () => {
  const wrong = [
    { Action: "ec2:DescribeInstance", Resource: "*" },
    { Action: "ec2:DescribeInstances", Resource: "arn:aws:ec2:*:*:instance/*" },
    { Action: "ec2:DeleteVolume", Resource: "arn:aws:ec2:*:*:snapshot/*" },
    { Action: "ec2:DeleteVolume", Resource: "*", Condition: { Null: { "aws:RequestTag/a": "false" } } },
  ];
  for (const statement of wrong) expect(await catalogueProblems(statement)).not.toEqual([]);
});

test("every policy is within its quota", () => {
  expect(policies.filter(({ text, limit }) => text.replace(/\s/g, "").length > limit)).toEqual([]);
});

test("every role of every stack has the path and the boundary, and a name of its own", () => {
  for (const each of made) {
    const roles = each.resources("aws_iam_role");
    const settings = new Set(roles.map((role) => `${role.path} ${role.permissions_boundary}`));
    expect([...settings]).toEqual(["/eks/ arn:aws:iam::123456789012:policy/boundary"]);
    expect(new Set(roles.map(({ name }) => name.slice(0, 64).toLowerCase())).size).toBe(roles.length);
  }
});

test.each(abroad)("%s gets no ARN of another partition, and EKS keeps its principal", (region, each) => {
  const text = JSON.stringify(each.stacks);
  expect(new Set(text.match(/arn:aws[\w-]*:/g))).toEqual(new Set([`arn:${REGIONS[region]}:`]));
  expect(text).not.toMatch(/eks(-fargate-pods)?\.amazonaws\.com\.cn/);
  expect(text.includes("ec2.amazonaws.com.cn")).toBe(region === "cn-north-1");
});

test("the user's tags reach every resource that takes tags", () => {
  const untagged = made.flatMap((each) =>
    Object.values(each.stacks).flatMap((stack) =>
      Object.entries<Json>(stack.resource)
        .filter(([type]) => type.startsWith("aws_") && takesTags(type))
        .flatMap(([type, all]) =>
          Object.entries<Json>(all).flatMap(([id, { tags }]) => (tags?.team ? [] : `${type}.${id}`)),
        ),
    ),
  );
  expect(untagged).toEqual([]);
});

function takesTags(type: string): boolean {
  const exported = Object.values<Json>(require(`@cdktf/provider-aws/lib/${type.slice(4).replaceAll("_", "-")}`));
  return "resetTags" in exported.find((each) => each.tfResourceType === type).prototype;
}
