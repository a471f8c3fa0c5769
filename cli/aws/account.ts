import { UserError } from "../errors";
import type { Resource } from "../state";
import type { Aws } from "./clients";

/** Who AWS says we are. */
export interface Caller {
  readonly account: string;
  /** As STS gives it: a session's ARN for a role. */
  readonly arn: string;
  readonly partition: string;
}

/** Finds the caller, and refuses one outside `aws.accountId`. */
export async function checkAccount(aws: Aws): Promise<Caller> {
  const { Account: account = "", Arn: arn = "" } = await aws.sts.getCallerIdentity({});
  const expected = aws.target.accountId;
  if (expected !== undefined && expected !== account) {
    throw new UserError(
      `aws.accountId is ${expected}, but your credentials are for account ${account} (${arn}). Switch profile, or set aws.profile or aws.assumeRoleArn.`,
    );
  }
  return { account, arn, partition: arn.split(":")[1] ?? "aws" };
}

/** States are keyed by region and name alone. In another account, all that they hold would seem to be gone. */
export function refuseOtherAccount(resources: readonly Resource[], { account }: Caller): void {
  for (const { attributes } of resources) {
    const guard = attributes.input as { value?: { accountId?: string } } | undefined;
    const owner =
      guard?.value?.accountId ?? /^arn:[\w-]+:(?:ec2|eks|iam):[\w-]*:(\d{12}):/.exec(`${attributes.arn}`)?.[1];
    if (owner && owner !== account) {
      throw new UserError(
        `This cluster's state is of account ${owner}, but your credentials are for ${account}. Use that account's.`,
      );
    }
  }
}
