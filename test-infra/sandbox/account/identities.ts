import { randomBytes } from "node:crypto";
import { ACCOUNT_ID, ADMIN_ROLE, type Caller } from "../world";

const ADMIN_PREFIX = "AKIASANDBOX0";

/** A key of the admin's. Its calls, and those of roles assumed with it, are counted and broken under `scope`. */
export function adminKey(scope = "default"): string {
  return ADMIN_PREFIX + Buffer.from(scope).toString("hex").toUpperCase();
}

/** For calls that AWS makes itself, such as those of EKS to EC2. */
export const SERVICE_KEY = "AKIASANDBOXSERVICE00";
/** Signatures are not checked, so one secret serves every key. */
export const SECRET = "sandbox";

export interface Identity extends Caller {
  /** Under which name its calls are counted and broken. AWS's own calls have none. */
  readonly scope?: string;
  readonly expires?: Date;
}

export function roleSession(roleArn: string, session: string): Caller {
  const [, partition, , , account] = roleArn.split(":");
  const name = roleArn.slice(roleArn.lastIndexOf("/") + 1);
  return { arn: `arn:${partition}:sts::${account}:assumed-role/${name}/${session}`, principalArn: roleArn };
}

const ADMIN = roleSession(`arn:aws:iam::${ACCOUNT_ID}:role/${ADMIN_ROLE}`, "sandbox");

/** Who holds each access key. */
export class Identities {
  private readonly byKey = new Map<string, Identity>([[SERVICE_KEY, ADMIN]]);

  issue(identity: Identity): string {
    const key = `ASIA${randomBytes(8).toString("hex").toUpperCase()}`;
    this.byKey.set(key, identity);
    return key;
  }

  find(accessKeyId: string): Identity | undefined {
    if (!accessKeyId.startsWith(ADMIN_PREFIX)) return this.byKey.get(accessKeyId);
    return { ...ADMIN, scope: Buffer.from(accessKeyId.slice(ADMIN_PREFIX.length), "hex").toString() };
  }
}
