import { UserError } from "../errors";
import type { AwsTarget } from "./credentials";

const EXPIRED = ["ExpiredToken", "ExpiredTokenException", "RequestExpired", "TokenRefreshRequired"];
const UNKNOWN_KEY = ["InvalidClientTokenId", "UnrecognizedClientException", "InvalidAccessKeyId", "AuthFailure"];
const NO_ROUTE = ["ENOTFOUND", "EAI_AGAIN", "ECONNREFUSED", "ECONNRESET", "ETIMEDOUT", "EHOSTUNREACH", "ENETUNREACH"];

/** Whether AWS answered with one of these error codes. */
export function isAwsError(error: unknown, ...codes: string[]): boolean {
  return codes.includes((error as Error | undefined)?.name ?? "");
}

/** The call's result, or undefined when AWS answers with one of these codes. */
export async function unless<T>(call: Promise<T>, ...codes: string[]): Promise<T | undefined> {
  try {
    return await call;
  } catch (error) {
    if (isAwsError(error, ...codes)) return undefined;
    throw error;
  }
}

/**
 * Trouble with credentials or the network becomes one line with its fix. Any other error keeps its
 * type and code, for callers and waiters to match on, and gains the name of the call.
 */
export function explainAwsError(thrown: unknown, call: string, target: AwsTarget): unknown {
  const error = thrown as NodeJS.ErrnoException;
  const profile = target.profile ?? process.env.AWS_PROFILE;
  const login = profile ? `aws sso login --profile ${profile}` : "aws sso login";

  if (isAwsError(error, "CredentialsProviderError", "TokenProviderError")) {
    if (/expired|sso login/i.test(error.message)) {
      return new UserError(`Your AWS session has expired. Run \`${login}\`, then run this again.`);
    }
    return new UserError(
      profile
        ? `The AWS profile "${profile}" gave no credentials (${error.message.replace(/\.$/, "")}). Check it with \`aws configure list --profile ${profile}\`.`
        : "No AWS credentials were found. Run `aws configure` or `aws sso login`, or set AWS_PROFILE or aws.profile.",
    );
  }
  if (isAwsError(error, ...EXPIRED)) {
    return new UserError(`Your AWS credentials have expired. Renew them (\`${login}\`), then run this again.`);
  }
  if (isAwsError(error, ...UNKNOWN_KEY)) {
    return new UserError(
      `AWS does not accept your credentials in ${target.region}. Check them with \`aws sts get-caller-identity --region ${target.region}\`.`,
    );
  }
  if (target.assumeRoleArn && isAwsError(error, "AccessDenied") && error.message.includes("sts:AssumeRole")) {
    return new UserError(`aws.assumeRoleArn: ${error.message}. Let the role's trust policy admit you.`);
  }
  if (isAwsError(error, "TimeoutError") || NO_ROUTE.includes(error.code ?? "")) {
    return new UserError(
      `${call}: cannot reach AWS in ${target.region} (${error.message || error.code}). Check your network and the region's name.`,
    );
  }
  error.message = `${call}: ${error.message}`;
  return error;
}
