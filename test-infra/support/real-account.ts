/** The switch that sends the scenarios to AWS. */
import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { join } from "node:path";
import { IAM } from "@aws-sdk/client-iam";
import { STS } from "@aws-sdk/client-sts";
import { DEFAULT_REGION } from "../sandbox/environment";
import { PACKAGE_ROOT } from "../sandbox/paths";
import { onExit } from "../sandbox/processes";
import { installTools } from "../sandbox/tools";
import { type RealAccount, VERIFIED_ACCOUNT } from "./target";

/** The role or user that the credentials belong to, once they have proved to be of the account that was named. */
async function verifiedCaller(accountId: string): Promise<string> {
  const settings = { region: process.env.AWS_REGION ?? DEFAULT_REGION };
  const { Account, Arn = "" } = await new STS(settings).getCallerIdentity();
  if (Account !== accountId) {
    throw new Error(`EKSTACK_TEST_ACCOUNT is ${accountId}, but the credentials are of ${Account}. Nothing was made.`);
  }
  const RoleName = /:assumed-role\/([^/]+)\//.exec(Arn)?.[1];
  // A session's ARN lacks the role's path, which an access entry needs.
  return RoleName ? String((await new IAM(settings).getRole({ RoleName })).Role?.Arn) : Arn;
}

/** Points the tests at the account, and returns what waits for the teardown. */
export async function enterAccount(accountId: string): Promise<() => Promise<void>> {
  const cidr = process.env.EKSTACK_TEST_CIDR;
  if (!cidr) throw new Error("Set EKSTACK_TEST_CIDR to the public address of this machine, as in 203.0.113.7/32.");
  const adminArn = await verifiedCaller(accountId);
  const tools = await installTools();

  // Not in the temporary folder: these states must survive a restart of the machine.
  const runs = join(PACKAGE_ROOT, ".ekstack/scenarios");
  mkdirSync(runs, { recursive: true });
  const folder = mkdtempSync(join(runs, "run-"));
  const config = { aws: { accountId }, access: { admins: [adminArn] }, cluster: { publicAccessCidrs: [cidr] } };
  const account: RealAccount = { accountId, adminArn, folder, tools, config };
  process.env[VERIFIED_ACCOUNT] = JSON.stringify(account);
  console.error(
    `\nThese tests make clusters, NAT gateways and instances in AWS account ${accountId}, and that costs money.\n` +
      `All is removed at the end, also after Ctrl-C. Until then the states are in ${folder}.`,
  );

  const log = `${folder}.log`;
  const program = [process.execPath, join(PACKAGE_ROOT, "dist/test-infra/support/sweep.js")];
  const sweep = onExit(["-c", 'exec "$@" >"$0" 2>&1', log, ...program]);
  return async () => {
    if ((await sweep()) !== 0)
      throw new Error(`Not all was removed from AWS. See ${log}, and the states in ${folder}.`);
    rmSync(log);
  };
}
