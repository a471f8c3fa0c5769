import { z } from "zod";
import { POLICY_LIMITS } from "../shared/policy";
import { type Problem, reporting } from "../shared/problems";
import { knownAs, orToken, policyArn, roleArn, roleName, setOf, tags } from "../shared/values";

function oneOrMore<T extends z.ZodType>(item: T): z.ZodUnion<readonly [T, z.ZodArray<T>]> {
  return z.union([item, z.array(item).min(1)]);
}

const action = orToken(knownAs(/^(\*|[\w-]+:[\w*?]+)$/, "an action", 'Use one such as "s3:GetObject".'));
const resource = orToken(knownAs(/^(\*$|arn:)/, "a resource", 'Use an ARN, or "*".'));

const statement = z
  .strictObject({
    Sid: knownAs(/^[A-Za-z0-9]*$/, "a statement's id", "Use letters and digits.")
      .optional()
      .describe("A name for the statement."),
    Effect: z.enum(["Allow", "Deny"]).optional().describe("By default Allow."),
    Action: oneOrMore(action).optional().describe("The actions."),
    NotAction: oneOrMore(action).optional().describe("All actions but these."),
    Resource: oneOrMore(resource).optional().describe("The resources."),
    NotResource: oneOrMore(resource).optional().describe("All resources but these."),
    Condition: z
      .record(z.string(), z.record(z.string(), oneOrMore(z.string())))
      .optional()
      .describe("Values by operator and condition key."),
  })
  .superRefine(
    reporting(function* (value) {
      for (const key of ["Action", "Resource"] as const) {
        if (!value[key] === !value[`Not${key}`]) {
          yield { path: [], message: `IAM wants exactly one of ${key} and Not${key}. Give ${key} alone.` };
        }
      }
    }),
  );

/** What a role for pods may do. */
export const permissionShape = {
  policyArns: setOf(policyArn).max(POLICY_LIMITS.attached).optional().describe("Managed policies for its role."),
  statements: z
    .array(statement)
    .refine(
      (statements) => policySize(statements) <= POLICY_LIMITS.inline,
      `IAM takes ${POLICY_LIMITS.inline} characters of inline policy. Move some of it to a managed policy in policyArns.`,
    )
    .optional()
    .describe("Statements for its role's inline policy, as IAM writes them."),
  irsa: z
    .boolean()
    .optional()
    .describe("Bind the role by IRSA, not Pod Identity. By default on Fargate, and when the agent is turned off."),
};

/** A role to make, or an existing one. */
export const identityShape = {
  ...permissionShape,
  roleArn: roleArn.optional().describe("An existing role, in place of one that ekstack makes."),
};

export const podRoleShape = {
  ...identityShape,
  roleName: roleName.optional().describe("The role's name. By default made from the cluster's and the account's."),
  targetRoleArn: roleArn.optional().describe("A role, often in another account, that Pod Identity goes on to assume."),
  disableSessionTags: z.boolean().optional().describe("Leave out the tags that Pod Identity puts on each session."),
  tags: tags.optional().describe("Tags for the role and its association."),
};

export const podRoleSchema = z.strictObject(podRoleShape).superRefine(reporting(podRoleProblems));
export type PodRoleSettings = z.output<z.ZodObject<typeof podRoleShape>>;

const NAMESPACE = "[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?";

/** `namespace/name`. */
export const namespacedName = knownAs(
  new RegExp(`^${NAMESPACE}/(?=.{1,253}$)[a-z0-9]([a-z0-9-]*[a-z0-9])?(\\.[a-z0-9]([a-z0-9-]*[a-z0-9])?)*$`),
  "a namespace and a name",
  'Use lower-case letters, digits and hyphens, as in "apps/reports".',
);

export function splitName(text: string): { namespace: string; name: string } {
  const [namespace = "", name = ""] = text.split("/");
  return { namespace, name };
}

export function* podRoleProblems(role: PodRoleSettings): Iterable<Problem> {
  for (const key of ["policyArns", "statements", "roleName"] as const) {
    if (role.roleArn && role[key]?.length) {
      yield { path: [key], message: "ekstack does not change an existing role. Remove this, or roleArn." };
    }
  }
  for (const key of ["targetRoleArn", "disableSessionTags"] as const) {
    if (role.irsa && role[key]) yield { path: [key], message: "only Pod Identity has this. Remove it, or irsa." };
  }
}

/** As IAM counts the document that holds these statements. */
function policySize(statements: readonly object[]): number {
  const Statement = statements.map((each) => ({ Effect: "Allow", ...each }));
  return JSON.stringify({ Version: "2012-10-17", Statement }).replace(/\s/g, "").length;
}
