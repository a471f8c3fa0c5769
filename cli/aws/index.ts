export { type Caller, checkAccount, refuseOtherAccount } from "./account";
export { requireAwsCli } from "./aws-cli";
export { Aws, all, tagMap } from "./clients";
export type { AwsTarget } from "./credentials";
export { isAwsError, unless } from "./errors";
