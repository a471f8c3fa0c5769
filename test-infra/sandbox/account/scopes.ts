import type { CallCounts, Faults } from "../controls";
import type { Identity } from "./identities";
import { AwsError, type Protocol } from "./protocol";

const THROTTLED: Record<Protocol, AwsError> = {
  ec2: new AwsError("RequestLimitExceeded", "Request limit exceeded.", 503),
  query: new AwsError("Throttling", "Rate exceeded"),
  json: new AwsError("ThrottlingException", "Rate exceeded"),
  s3: new AwsError("SlowDown", "Please reduce your request rate.", 503),
};

const EXPIRY = "The security token included in the request is expired";
const EXPIRED: Record<Protocol, AwsError> = {
  ec2: new AwsError("RequestExpired", "Request has expired."),
  query: new AwsError("ExpiredToken", EXPIRY, 403),
  json: new AwsError("ExpiredTokenException", EXPIRY, 403),
  s3: new AwsError("ExpiredToken", "The provided token has expired."),
};

const DENIED: Record<Protocol, string> = {
  ec2: "UnauthorizedOperation",
  query: "AccessDenied",
  json: "AccessDeniedException",
  s3: "AccessDenied",
};

/** Counts each scope's calls, and fails those that its faults hit. */
export class Scopes {
  private readonly counts = new Map<string, CallCounts>();
  private readonly faults = new Map<string | undefined, Faults & { callsSince: number }>();

  setFaults(scope: string, faults: Faults): void {
    this.faults.set(scope, { ...faults, callsSince: 0 });
  }

  calls(pattern: string): CallCounts {
    const total: CallCounts = {};
    for (const [scope, counts] of this.counts) {
      if (pattern.endsWith("*") ? !scope.startsWith(pattern.slice(0, -1)) : scope !== pattern) continue;
      for (const [call, count] of Object.entries(counts)) total[call] = (total[call] ?? 0) + count;
    }
    return total;
  }

  hasExpired({ scope, expires }: Identity): boolean {
    const { expireAfter = Infinity, callsSince = 0 } = this.faults.get(scope) ?? {};
    return callsSince >= expireAfter || (expires !== undefined && expires < new Date());
  }

  /** Records a call, and throws what AWS would answer if it is to fail. */
  admit(identity: Identity, call: string, protocol: Protocol): void {
    if (identity.scope === undefined) return;
    const counts = this.counts.get(identity.scope) ?? {};
    counts[call] = (counts[call] ?? 0) + 1;
    this.counts.set(identity.scope, counts);

    if (this.hasExpired(identity)) throw EXPIRED[protocol];
    const faults = this.faults.get(identity.scope);
    if (!faults) return;
    faults.callsSince += 1;
    if (faults.throttleEvery && faults.callsSince % faults.throttleEvery === 0) throw THROTTLED[protocol];
    if (faults.deny?.includes(call)) {
      throw new AwsError(DENIED[protocol], `User: ${identity.arn} is not authorized to perform: ${call}`, 403);
    }
  }
}
