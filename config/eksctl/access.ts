import type { AccessSettings } from "../../modules/cluster/access-schema";
import { type Draft, Marked, noted, type Parts, some } from "../draft";
import type { Field } from "./field";

type Entry = AccessSettings["entries"][number];

const ADMIN_POLICY = "AmazonEKSClusterAdminPolicy";
const NO_ADMIN_NOTE =
  "eksctl makes whoever runs it an admin, and ekstack never does. List the role that will deploy this cluster.";
const NODE_ENTRY = "ekstack gives its own nodes their access. Make entries for other nodes through the EKS API.";

/** One principal's access, as an access entry or a line of aws-auth gives it. */
interface Grant {
  readonly field: Field;
  readonly arn: string;
  readonly admin: boolean;
  readonly rest: Parts<Entry>;
  readonly note?: string;
}

export function accessOf(root: Field, given: readonly string[]): Parts<AccessSettings> {
  // Whoever deploys is named in `given`, whichever way this is set.
  root.at("accessConfig", "bootstrapClusterCreatorAdminPermissions").needless();
  const grants = new Map<string, Grant>();
  const found = [
    ...root.at("accessConfig", "accessEntries").items().map(fromEntry),
    ...root.at("iamIdentityMappings").items().map(fromMapping),
  ];
  for (const grant of found.filter((each) => each !== undefined)) {
    const first = grants.get(grant.arn);
    if (first) grant.field.discard(`a principal has one access entry, and ${first.field} gives this one's.`);
    else grants.set(grant.arn, grant);
  }

  const all = [...grants.values()];
  const admins = all.filter(({ admin, arn }) => admin && !given.includes(arn));
  const entries = all.filter(({ admin, rest }) => !admin || some(rest));
  return {
    admins: noted(
      [...new Set(given), ...admins.map(({ arn, field, note }) => new Marked(arn, field, note))],
      given.length > 0 ? undefined : NO_ADMIN_NOTE,
    ),
    entries: some(entries.map(({ field, arn, rest, note }) => field.gives({ principalArn: arn, ...rest }, note))),
  };
}

function fromEntry(entry: Field): Grant | undefined {
  const arn = entry.at("principalARN").text();
  if (!arn) return entry.leave("it names no principalARN.");
  if ((entry.at("type").text() ?? "STANDARD") !== "STANDARD") return entry.leave(NODE_ENTRY);
  const policies = entry.at("accessPolicies").items().map(policyOf);
  const isAdmin = (policy: (typeof policies)[number]): boolean =>
    policy?.value.name === ADMIN_POLICY && !policy.value.namespaces;
  return {
    field: entry,
    arn,
    admin: policies.some(isAdmin),
    rest: {
      policies: some(policies.filter((policy) => !isAdmin(policy))),
      kubernetesGroups: some(entry.at("kubernetesGroups").asTexts()),
      username: entry.at("kubernetesUsername").asText(),
    },
  };
}

/** Whole or not at all, and never wider than it was meant. */
function policyOf(policy: Field): Marked<{ name: string; namespaces?: Draft<string[]> }> | undefined {
  const name = /^arn:[\w-]+:eks::aws:cluster-access-policy\/(.+)$/.exec(policy.at("policyARN").text() ?? "")?.[1];
  if (!name) return policy.leave("its policyARN is not that of an EKS access policy.");
  const scope = policy.at("accessScope");
  const type = scope.at("type").text();
  if (type === "cluster" && !scope.at("namespaces").isWritten) return policy.gives({ name });
  if (type === "namespace") return policy.gives({ name, namespaces: scope.at("namespaces").asTexts() });
  return policy.leave('its accessScope is neither "cluster" alone nor "namespace".');
}

function fromMapping(mapping: Field): Grant | undefined {
  const arn = mapping.at("arn").text();
  if (!arn) return mapping.leave("an access entry is for one role or user, not for an account or a service.");
  const groups = mapping.at("groups").asTexts();
  if (groups.some(({ value }) => value === "system:nodes")) return mapping.leave(NODE_ENTRY);
  // An entry cannot be there twice.
  mapping.at("noDuplicateARNs").needless();
  const others = groups.filter(({ value }) => value !== "system:masters");
  return {
    field: mapping,
    arn,
    admin: others.length < groups.length,
    rest: { kubernetesGroups: some(others), username: mapping.at("username").asText() },
    note: /:role\/AWSReservedSSO_/.test(arn)
      ? `aws-auth leaves out a role's path, but an access entry needs it. "aws iam get-role" prints the whole ARN.`
      : undefined,
  };
}
