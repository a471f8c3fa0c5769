/** The other services of a region, as EKS calls them. */
import type { AutoScaling } from "@aws-sdk/client-auto-scaling";
import type { CloudWatchLogs } from "@aws-sdk/client-cloudwatch-logs";
import type { EC2 } from "@aws-sdk/client-ec2";
import type { ElasticLoadBalancing } from "@aws-sdk/client-elastic-load-balancing";
import type { ElasticLoadBalancingV2 } from "@aws-sdk/client-elastic-load-balancing-v2";
import type { IAM } from "@aws-sdk/client-iam";
import type { KMS } from "@aws-sdk/client-kms";
import type { SSM } from "@aws-sdk/client-ssm";
import { ACCOUNT_ID } from "../world";
import { check } from "./errors";

export interface Account {
  readonly autoscaling: AutoScaling;
  readonly ec2: EC2;
  readonly elb: ElasticLoadBalancing;
  readonly elbv2: ElasticLoadBalancingV2;
  readonly iam: IAM;
  readonly kms: KMS;
  readonly logs: CloudWatchLogs;
  readonly ssm: SSM;
}

type OneOrMore = string | string[];

interface TrustStatement {
  readonly Effect?: string;
  readonly Action?: OneOrMore;
  readonly Principal?: { readonly Service?: OneOrMore };
}

export const tagList = (tags: Readonly<Record<string, string>>): { Key: string; Value: string }[] =>
  Object.entries(tags).map(([Key, Value]) => ({ Key, Value }));

export function ignoreMissing(error: Error): undefined {
  if (/NotFound|NoSuchEntity/.test(error.name)) return undefined;
  throw error;
}

export const lastPart = (arn: string): string => arn.slice(arn.lastIndexOf("/") + 1);

/** Checks that a role of this account exists, and lets the service take the actions on it. */
export async function checkRole(
  { iam }: Account,
  arn: string,
  service: string,
  actions: readonly string[] = ["sts:AssumeRole"],
): Promise<void> {
  const [, account] = /^arn:[\w-]+:iam::(\d{12}):role\/./.exec(arn) ?? [];
  check(account, `${arn} is not the ARN of an IAM role`);
  check(account === ACCOUNT_ID, "Cross-account pass role is not allowed.");
  const role = (await iam.getRole({ RoleName: lastPart(arn) }).catch(ignoreMissing))?.Role;
  check(role?.Arn === arn, `The role ${arn} could not be found.`);

  const policy = JSON.parse(decodeURIComponent(role.AssumeRolePolicyDocument ?? "{}")) as { Statement: TrustStatement };
  const allowed = [policy.Statement]
    .flat()
    .filter(({ Effect }) => Effect === "Allow")
    .filter(({ Principal }) => [Principal?.Service].flat().some((name) => name?.replace(/\.cn$/, "") === service))
    .flatMap(({ Action }) => Action);
  check(
    actions.every((action) => allowed.includes(action) || allowed.includes("sts:*")),
    `The trust policy of ${arn} must allow ${actions.join(" and ")} to ${service}.`,
  );
}
