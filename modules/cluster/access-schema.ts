import { z } from "zod";
import { type Problem, reporting, shown } from "../shared/problems";
import { known, knownAs, principalArn, setOf, tags } from "../shared/values";

const principal = principalArn.refine(
  (arn) => !arn.includes(":role/aws-service-role/"),
  "EKS gives no access entry to a service-linked role. Use a role of your own.",
);

const notReserved = known((text) =>
  /^(system|eks|aws|amazon|iam):|^$/.test(text)
    ? `EKS refuses ${shown(text)} in an access entry. Use a name of your own, or an access policy.`
    : undefined,
);

const entry = z.strictObject({
  principalArn: principal.describe("The role or user, with its path."),
  policies: z
    .array(
      z.strictObject({
        name: knownAs(
          /^A\w+Policy$/,
          "the name of an access policy",
          'Use one such as "AmazonEKSEditPolicy".',
        ).describe('An EKS access policy, such as "AmazonEKSEditPolicy".'),
        namespaces: setOf(knownAs(/^[a-z0-9*-]{1,63}$/, "a namespace", 'Use a name, or a pattern such as "dev-*".'))
          .min(1)
          .optional()
          .describe("Where the policy holds. By default in the whole cluster."),
      }),
    )
    .default([])
    .describe("What it may do."),
  kubernetesGroups: setOf(notReserved).default([]).describe("Groups that your own role bindings name."),
  username: notReserved.optional().describe("Its name in Kubernetes. By default EKS makes one from the ARN."),
  tags: tags.optional().describe("Tags for this entry alone."),
});

const settings = z.strictObject({
  admins: z
    .array(principal, { error: (issue) => (issue.input === undefined ? NO_ADMIN : undefined) })
    .describe("Roles and users with every right in the cluster. Whoever deploys must be one of them."),
  viewers: setOf(principal).default([]).describe("Roles and users that may read everything but Secrets."),
  entries: z.array(entry).default([]).describe("Access that is narrower, or that your own role bindings give."),
});

const NO_ADMIN = "nobody could manage the cluster. List the ARN of the role that deploys it under access.admins.";

export const accessSchema = settings.superRefine(reporting(accessProblems));
export type AccessSettings = z.output<typeof settings>;

function* accessProblems({ admins, entries }: AccessSettings): Iterable<Problem> {
  if (admins.length === 0) yield { path: ["admins"], message: NO_ADMIN };
  const seen = new Set<string>();
  for (const [index, { principalArn: arn, policies }] of entries.entries()) {
    if (seen.has(arn)) yield { path: ["entries", index], message: "this principal has an entry above. Merge the two." };
    seen.add(arn);
    const names = policies.map(({ name }) => name);
    const repeated = names.findIndex((name, place) => names.indexOf(name) !== place);
    if (repeated >= 0) {
      const message = "a policy has one scope for each principal. List all its namespaces in one place.";
      yield { path: ["entries", index, "policies", repeated], message };
    }
  }
}

export const ADMIN_POLICY = "AmazonEKSClusterAdminPolicy";
export const VIEWER_POLICY = "AmazonEKSViewPolicy";

export type Grant = AccessSettings["entries"][number];

/** What each principal gets. An admin's or viewer's policy holds in the whole cluster, whatever its entry says. */
export function grantsOf({ admins, viewers, entries }: AccessSettings): Grant[] {
  const grants = new Map(entries.map((grant) => [grant.principalArn, grant]));
  const give = (arn: string, name: string): void => {
    const grant = grants.get(arn) ?? { principalArn: arn, policies: [], kubernetesGroups: [] };
    grants.set(arn, { ...grant, policies: [...grant.policies.filter((policy) => policy.name !== name), { name }] });
  };
  for (const arn of admins) give(arn, ADMIN_POLICY);
  for (const arn of viewers) give(arn, VIEWER_POLICY);
  return [...grants.values()];
}
