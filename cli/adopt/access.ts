import { type Parts, some } from "../../config/draft";
import { type AccessSettings, ADMIN_POLICY, VIEWER_POLICY } from "../../modules/cluster/access-schema";
import type { Inventory } from "./inventory";
import { tagsOf } from "./tags";

type Entry = Inventory["entries"][number];

/** The entries of people and their tools. Those of nodes and of AWS's services come and go with their owners. */
export function isForPeople({ type = "STANDARD", principalArn = "" }: Entry): boolean {
  return type === "STANDARD" && !principalArn.includes(":role/aws-service-role/");
}

export function policyNameOf({ policyArn = "" }: Entry["policies"][number]): string {
  return policyArn.slice(policyArn.lastIndexOf("/") + 1);
}

export function accessOf(entries: readonly Entry[]): Parts<AccessSettings> {
  const lists = new Map([ADMIN_POLICY, VIEWER_POLICY].map((name): [string, string[]] => [name, []]));
  const rest = entries.flatMap((entry) => {
    const { principalArn = "", kubernetesGroups = [], username } = entry;
    const policies = entry.policies.flatMap((policy) => {
      const name = policyNameOf(policy);
      if (policy.accessScope?.type === "namespace") return { name, namespaces: policy.accessScope.namespaces };
      return lists.get(name)?.push(principalArn) ? [] : { name };
    });
    const more = {
      policies: some(policies),
      kubernetesGroups: some(kubernetesGroups),
      // The name that EKS makes up is an ARN.
      username: username?.startsWith("arn:") ? undefined : username,
      tags: tagsOf(entry),
    };
    const isListed = policies.length < entry.policies.length;
    return isListed && !some(more) ? [] : { principalArn, ...more };
  });
  return { admins: lists.get(ADMIN_POLICY), viewers: some(lists.get(VIEWER_POLICY) ?? []), entries: some(rest) };
}
