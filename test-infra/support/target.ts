/** Where the scenarios run: a sandbox, or the AWS account that `EKSTACK_TEST_ACCOUNT` names. */
import { delimiter, join } from "node:path";
import { adminKey, SECRET } from "../sandbox/account/identities";
import { type Address, addressIn, environmentIn, QUIET_TOOLS } from "../sandbox/environment";
import { asset, PACKAGE_ROOT } from "../sandbox/paths";
import { ACCOUNT_ID, ADMIN_ROLE, type ClientSettings } from "../sandbox/world";
import type { Patch } from "./config-file";

export interface Target {
  /** Absent on a real account. */
  readonly sandbox?: Address;
  readonly accountId: string;
  readonly adminArn: string;
  /** What an example's config needs changed to deploy here. */
  readonly config?: Patch;
  /** Where the project folders go. */
  readonly folder: string;
  /** The environment of a command. In a sandbox its calls are counted and broken under `scope`. */
  environment(scope: string): NodeJS.ProcessEnv;
  clientSettings(scope: string, region: string): Partial<ClientSettings>;
}

/** What global-setup.ts found out about a real account. */
export interface RealAccount {
  readonly accountId: string;
  readonly adminArn: string;
  readonly folder: string;
  readonly config: Patch;
  readonly tools: string;
}

/** The variable by which global-setup.ts hands a `RealAccount` to the tests. */
export const VERIFIED_ACCOUNT = "EKSTACK_TEST_VERIFIED";

/** Undefined when there is nowhere to run, for want of the tools. */
export function findTarget(env: NodeJS.ProcessEnv = process.env): Target | undefined {
  const verified = env[VERIFIED_ACCOUNT];
  if (verified) return realTarget(JSON.parse(verified), env);
  const sandbox = addressIn(env);
  return sandbox && sandboxTarget(sandbox, env);
}

function sandboxTarget(sandbox: Address, env: NodeJS.ProcessEnv): Target {
  return {
    sandbox,
    accountId: ACCOUNT_ID,
    adminArn: `arn:aws:iam::${ACCOUNT_ID}:role/${ADMIN_ROLE}`,
    folder: join(sandbox.dir, "projects"),
    environment: (scope) => ({ ...environmentIn(sandbox, env), AWS_ACCESS_KEY_ID: adminKey(scope) }),
    clientSettings: (scope, region) => ({
      region,
      endpoint: sandbox.endpoint,
      credentials: { accessKeyId: adminKey(scope), secretAccessKey: SECRET },
    }),
  };
}

function realTarget({ tools, ...account }: RealAccount, env: NodeJS.ProcessEnv): Target {
  const programs = [asset("bin"), join(PACKAGE_ROOT, "node_modules/.bin"), join(tools, "bin"), env.PATH];
  return {
    ...account,
    environment: () => ({ ...env, ...QUIET_TOOLS, PATH: programs.join(delimiter) }),
    clientSettings: (_scope, region) => ({ region }),
  };
}
