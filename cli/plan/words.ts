import { isStoredConfig } from "../../stacks/stored-format";
import type { Attributes } from "../state";
import type { Mask } from "../terraform";
import type { Change } from "./changes";
import { childOf, type Field, isMarked } from "./fields";
import { GUARD } from "./merge";
import { groupOf, tagOf } from "./nodes";

/** Where the type's own name, with spaces, would not read well. */
const KINDS: Readonly<Record<string, string>> = {
  aws_autoscaling_group: "Auto Scaling group",
  aws_cloudwatch_event_rule: "event rule",
  aws_cloudwatch_event_target: "event target",
  aws_cloudwatch_log_group: "log group",
  aws_eip: "elastic IP",
  aws_eks_addon: "EKS add-on",
  aws_eks_fargate_profile: "Fargate profile",
  aws_eks_node_group: "managed node group",
  aws_iam_openid_connect_provider: "OIDC provider",
  aws_iam_role_policy_attachment: "role policy attachment",
  helm_release: "Helm release",
  terraform_data: "held value",
};

const ACRONYMS = /\b(vpc|iam|eks|ec2|kms|nat|sqs|ssm)\b/g;

/** "NAT gateway". */
export function kindOf({ type, address }: Pick<Change, "type" | "address">): string {
  if (address === GUARD) return "deletion guard";
  if (isStoredConfig(address)) return `stored config's ${kindOf({ type, address: "" })}`;
  const words = type.replace(/^(aws_eks_(?!cluster)|aws_|kubernetes_)|_v\d$/g, "").replaceAll("_", " ");
  return KINDS[type] ?? words.replace(ACRONYMS, (word) => word.toUpperCase());
}

/** The attributes that tell one resource of a kind from another, the best first. */
const NAMES = [
  "addon_name",
  "fargate_profile_name",
  "service_account",
  "name",
  "principal_arn",
  "key",
  "service_name",
  "description",
];

/** "subnet demo-private-us-east-1a". */
export function describeResource(
  change: Pick<Change, "type" | "address" | "before" | "after"> & Partial<Pick<Change, "raw">>,
): string {
  const { address, raw } = change;
  const isPlain = ([name]: [string, unknown]): boolean =>
    ![raw?.before_sensitive, raw?.after_sensitive].some((mask) => isMarked(childOf(mask, name) as Mask));
  const [before, after] = [change.before, change.after].map(
    (side) => side && Object.fromEntries(Object.entries(side).filter(isPlain)),
  );
  if (address === GUARD || isStoredConfig(address)) return kindOf(change);
  // What is left of the address, less its hash, is its path among the constructs.
  const fallback = address.replace(/^\w+\./, "").replace(/_[0-9A-F]{8}(?=$|\[)/, "");
  return `${kindOf(change)} ${nameIn(before) ?? nameIn(after) ?? fallback}`;
}

function nameIn(attributes?: Attributes): string | undefined {
  if (!attributes) return undefined;
  const policy = String(attributes.policy_arn ?? "")
    .split("/")
    .at(-1);
  const holder = attributes.role ?? attributes.principal_arn;
  return [
    attributes.role && attributes.policy && `of ${attributes.role}`,
    policy && holder && `${policy} of ${holder}`,
    attributes.scaling_config && groupOf(attributes),
    ...NAMES.slice(0, 4).map((name) => attributes[name]),
    tagOf(attributes, "Name"),
    ...NAMES.slice(4).map((name) => attributes[name]),
    childOf(childOf(attributes.metadata, 0), "name"),
  ].find((name): name is string => typeof name === "string" && name !== "");
}

/** "12 -> 20". Values longer than `longest` are cut. */
export function describeValues({ before, after, sensitive, unknown }: Field, longest = Infinity): string {
  if (sensitive) return "(sensitive)";
  const show = (value: unknown): string => {
    const text = typeof value === "string" && /^[!-~]+$/.test(value) ? value : (JSON.stringify(value) ?? "(none)");
    return text.length > longest ? `${text.slice(0, longest - 3)}...` : text;
  };
  return `${show(before)} -> ${unknown ? "(known after apply)" : show(after)}`;
}
