import type { StackName } from "../../stacks/layout";
import { blocksIn, type Document } from "../terraform/document";
import { policyNameOf } from "./access";
import type { Inventory } from "./inventory";

/** Something in AWS that Terraform can import. */
export interface Importable {
  readonly kind: string;
  readonly name: string;
  readonly type: string;
  /** The arguments that tell it from others of its type. */
  readonly attributes: Readonly<Record<string, string | undefined>>;
  /** What the provider imports it by. */
  readonly id: string;
}

export interface Takeover extends Importable {
  readonly stack: StackName;
  readonly address: string;
}

function* importables(inventory: Inventory): Iterable<Importable> {
  const name = inventory.cluster.name ?? "";
  yield { kind: "control plane", name, type: "aws_eks_cluster", attributes: { name }, id: name };
  const logs = inventory.logGroup?.logGroupName;
  if (logs)
    yield { kind: "log group", name: logs, type: "aws_cloudwatch_log_group", attributes: { name: logs }, id: logs };

  const within = (kind: string, type: string, key: string, own = ""): Importable => ({
    kind,
    name: own,
    type,
    attributes: { [key]: own },
    id: `${name}:${own}`,
  });
  for (const { principalArn, policies } of inventory.entries) {
    yield within("access entry", "aws_eks_access_entry", "principal_arn", principalArn);
    for (const policy of policies) {
      yield {
        kind: "access policy",
        name: `${policyNameOf(policy)} of ${principalArn}`,
        type: "aws_eks_access_policy_association",
        attributes: { principal_arn: principalArn, policy_arn: policy.policyArn },
        id: `${name}#${principalArn}#${policy.policyArn}`,
      };
    }
  }
  for (const { nodegroupName } of inventory.groups) {
    yield within("managed node group", "aws_eks_node_group", "node_group_name", nodegroupName);
  }
  for (const { fargateProfileName } of inventory.profiles) {
    yield within("Fargate profile", "aws_eks_fargate_profile", "fargate_profile_name", fargateProfileName);
  }
  for (const { addonName } of inventory.addons) yield within("EKS add-on", "aws_eks_addon", "addon_name", addonName);
  for (const { namespace, serviceAccount, associationId, ownerArn } of inventory.associations) {
    if (ownerArn) continue;
    yield {
      kind: "pod identity association",
      name: `${namespace}/${serviceAccount}`,
      type: "aws_eks_pod_identity_association",
      attributes: { namespace, service_account: serviceAccount },
      id: `${name},${associationId}`,
    };
  }
}

/** Pairs what is in AWS with the resources that the config's stacks have for it, by what each is and not by address. */
export function findTakeovers(
  inventory: Inventory,
  stacks: Readonly<Partial<Record<StackName, Document>>>,
): Takeover[] {
  const resources = Object.entries(stacks).flatMap(([stack, document]) => {
    const blocks = blocksIn(document.resource);
    const byAddress = new Map(blocks.map(({ address, block }) => [address, block]));
    // An argument may be handed on from another resource, so that Terraform orders the two.
    const resolve = (value: unknown): unknown => {
      const [, address = "", key = ""] = /^\$\{([\w-]+\.[\w-]+)\.(\w+)\}$/.exec(String(value)) ?? [];
      return byAddress.get(address)?.[key] ?? value;
    };
    return blocks.map((each) => ({ ...each, stack: stack as StackName, resolve }));
  });
  return [...importables(inventory)].flatMap((importable) => {
    const wanted = Object.entries(importable.attributes);
    const found = resources.find(
      ({ type, block, resolve }) =>
        type === importable.type && wanted.every(([key, value]) => resolve(block[key]) === value),
    );
    return found ? { ...importable, stack: found.stack, address: found.address } : [];
  });
}
