import type { Resource } from "../../state";
import { addition, type Finding } from "../difference";

interface Role {
  readonly name: string;
  readonly managed_policy_arns?: readonly string[] | null;
  readonly inline_policy?: readonly { readonly name: string }[] | null;
}

/** Policies that someone gave our roles. A refreshed role lists all that it has, so this needs no call. */
export function addedPolicies(refreshed: readonly Resource[]): Finding[] {
  const ofType = (type: string): Resource["attributes"][] =>
    refreshed.filter((each) => each.type === type).map(({ attributes }) => attributes);
  const ours = new Set([
    ...ofType("aws_iam_role_policy_attachment").map(({ role, policy_arn }) => `${role} ${policy_arn}`),
    ...ofType("aws_iam_role_policy").map(({ role, name }) => `${role} ${name}`),
  ]);
  return ofType("aws_iam_role").flatMap((attributes) => {
    const { name, managed_policy_arns, inline_policy } = attributes as Partial<Role>;
    const added = (field: string, policies: readonly string[]): Finding[] =>
      policies
        .filter((policy) => policy && !ours.has(`${name} ${policy}`))
        .map((policy) => addition(`role ${name}`, field, policy));
    return [
      ...added("attached policy", managed_policy_arns ?? []),
      ...added("inline policy", inline_policy?.map((policy) => policy.name) ?? []),
    ];
  });
}
