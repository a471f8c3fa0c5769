/** Who an IAM principal is inside a cluster, and what its access policies allow. */
import type { V1PolicyRule, V1SubjectAccessReviewSpec, V1UserInfo } from "@kubernetes/client-node";
import { parse } from "yaml";
import type { ClusterRecord } from "../eks/state";
import { ACCOUNT_ID, type Caller } from "../world";

export interface Mapping {
  readonly rolearn?: string;
  readonly userarn?: string;
  readonly username?: string;
  readonly groups?: readonly string[];
}

/** The rules of Kubernetes' own roles, by name. */
export type Roles = ReadonlyMap<string, readonly V1PolicyRule[]>;

export const BASE_ROLES = ["system:aggregate-to-view", "system:aggregate-to-edit", "system:aggregate-to-admin"];
const READ = ["get", "list", "watch"];

export const withoutPath = (arn: string): string => arn.replace(/:role\/.*\//, ":role/");

/** EKS's wildcards, `*` and `?`, as a regular expression. */
export const wildcardPattern = (text: string): string =>
  `^${text
    .replace(/[^\w*?-]/g, "[$&]")
    .replaceAll("*", ".*")
    .replaceAll("?", ".")}$`;

/** The mappings in the aws-auth ConfigMap. EKS ignores what it cannot parse. */
export function parseAwsAuth(data: Readonly<Record<string, string>> = {}): Mapping[] {
  return [data.mapRoles, data.mapUsers].flatMap((text) => {
    try {
      return (parse(text ?? "[]") as Mapping[]).filter(Boolean);
    } catch {
      return [];
    }
  });
}

/** An access entry wins over aws-auth, where a role's ARN must be written without its path. */
export function identityOf(
  record: ClusterRecord,
  awsAuth: readonly Mapping[],
  principalArn: string,
): { username: string; groups: readonly string[]; type?: string } | undefined {
  const mode = record.cluster.accessConfig?.authenticationMode;
  if (mode === "CONFIG_MAP" && record.creator === principalArn) {
    return { username: "kubernetes-admin", groups: ["system:masters"] };
  }
  const entry = record.accessEntries.get(principalArn)?.entry;
  if (entry) return { username: entry.username ?? "", groups: entry.kubernetesGroups ?? [], type: entry.type };
  const mapping = awsAuth.find((each) => (each.rolearn ?? each.userarn) === withoutPath(principalArn));
  if (mode === "API" || !mapping) return undefined;
  return { username: mapping.username ?? principalArn, groups: mapping.groups ?? [] };
}

export function userOf(record: ClusterRecord, awsAuth: readonly Mapping[], caller: Caller): V1UserInfo | undefined {
  const identity = identityOf(record, awsAuth, caller.principalArn);
  if (!identity) return undefined;
  const session = caller.arn.split("/").at(-1) ?? "";
  return {
    username: identity.username
      .replaceAll("{{SessionName}}", session.replaceAll("@", "-"))
      .replaceAll("{{SessionNameRaw}}", session)
      .replaceAll("{{AccountID}}", ACCOUNT_ID),
    groups: [...identity.groups],
    extra: { arn: [caller.arn], canonicalArn: [caller.principalArn] },
  };
}

function rulesOf(policyArn: string, roles: Roles): readonly V1PolicyRule[] {
  const upTo = (count: number): V1PolicyRule[] => BASE_ROLES.slice(0, count).flatMap((name) => roles.get(name) ?? []);
  const everything = { apiGroups: ["*"], resources: ["*"] };
  switch (policyArn.split("/").at(-1)) {
    case "AmazonEKSClusterAdminPolicy":
      return [{ ...everything, nonResourceURLs: ["*"], verbs: ["*"] }];
    case "AmazonEKSAdminViewPolicy":
      return [{ ...everything, verbs: READ }];
    case "AmazonEKSSecretReaderPolicy":
      return [{ apiGroups: [""], resources: ["secrets"], verbs: READ }];
    case "AmazonEKSViewPolicy":
      return upTo(1);
    case "AmazonEKSEditPolicy":
      return upTo(2);
    case "AmazonEKSAdminPolicy":
      return upTo(3);
    default:
      return [];
  }
}

/** As on EKS, access policies are an authorizer beside RBAC, and leave no bindings in the cluster. */
export function policiesAllow(record: ClusterRecord, roles: Roles, request: V1SubjectAccessReviewSpec): boolean {
  const policies = record.accessEntries.get(request.extra?.canonicalArn?.[0] ?? "")?.policies.values() ?? [];
  const { resourceAttributes: target, nonResourceAttributes: other } = request;
  const has = (list: string[] | undefined, value = ""): boolean =>
    !!list?.some((each) => each === "*" || each === value);
  const allows = (rule: V1PolicyRule): boolean =>
    target
      ? has(rule.verbs, target.verb) &&
        has(rule.apiGroups, target.group) &&
        has(rule.resources, [target.resource, target.subresource].filter(Boolean).join("/"))
      : has(rule.verbs, other?.verb) && has(rule.nonResourceURLs, other?.path);
  const covers = (pattern: string): boolean =>
    !!target?.namespace && new RegExp(wildcardPattern(pattern)).test(target.namespace);

  return [...policies].some(
    ({ policyArn = "", accessScope }) =>
      (accessScope?.type === "cluster" || accessScope?.namespaces?.some(covers)) &&
      rulesOf(policyArn, roles).some(allows),
  );
}
