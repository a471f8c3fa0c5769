import { GetRoleCommand, type IAMClient, NoSuchEntityException, type Role } from "@aws-sdk/client-iam";
import type { AssumeRoleResponse, GetCallerIdentityResponse } from "@aws-sdk/client-sts";
import { ACCOUNT_ID, type AwsResponse } from "../world";
import type { Call } from "./call";
import { type Identities, type Identity, roleSession, SECRET } from "./identities";
import { AwsError, queryResponse } from "./protocol";

interface TrustStatement {
  readonly Effect: string;
  readonly Action?: string | string[];
  readonly Principal?: "*" | { readonly AWS?: string | string[] };
}

/** Conditions are not evaluated. */
function trusts(role: Role, caller: Identity): boolean {
  const policy = JSON.parse(decodeURIComponent(role.AssumeRolePolicyDocument ?? "{}"));
  const names = ["*", ACCOUNT_ID, `arn:aws:iam::${ACCOUNT_ID}:root`, caller.principalArn, caller.arn];
  const effects = ([policy.Statement ?? []].flat() as TrustStatement[])
    .filter(({ Action }) => [Action].flat().some((action) => /^(\*|sts:\*|sts:AssumeRole\*?)$/.test(action ?? "")))
    .filter(({ Principal }) => Principal === "*" || [Principal?.AWS].flat().some((name) => names.includes(name ?? "")))
    .map(({ Effect }) => Effect);
  return effects.includes("Allow") && !effects.includes("Deny");
}

function userId(arn: string): string {
  return `AROASANDBOX:${arn.slice(arn.lastIndexOf("/") + 1)}`;
}

/** moto's STS lets anyone assume any role, existing or not, and cannot say who holds a key. */
export class Sts {
  constructor(
    private readonly identities: Identities,
    private readonly iam: IAMClient,
  ) {}

  async handle({ action, caller, parameters }: Call): Promise<AwsResponse> {
    if (action === "AssumeRole") return queryResponse(action, await this.assumeRole(caller, parameters));
    if (action !== "GetCallerIdentity") throw new AwsError("InvalidAction", `The sandbox has no sts:${action}.`);
    const identity: GetCallerIdentityResponse = { Account: ACCOUNT_ID, Arn: caller.arn, UserId: userId(caller.arn) };
    return queryResponse(action, identity);
  }

  private async assumeRole(caller: Identity, parameters: URLSearchParams): Promise<AssumeRoleResponse> {
    const roleArn = parameters.get("RoleArn") ?? "";
    const sessionName = parameters.get("RoleSessionName") ?? "";
    if (!/^[\w+=,.@-]{2,64}$/.test(sessionName)) {
      throw new AwsError("ValidationError", `Value '${sessionName}' at 'roleSessionName' failed to satisfy constraint`);
    }
    const role = await this.findRole(roleArn);
    if (!role || !trusts(role, caller)) {
      const message = `User: ${caller.arn} is not authorized to perform: sts:AssumeRole on resource: ${roleArn}`;
      throw new AwsError("AccessDenied", message, 403);
    }
    const session = roleSession(roleArn, sessionName);
    const expires = new Date(Date.now() + Number(parameters.get("DurationSeconds") ?? 3600) * 1000);
    const key = this.identities.issue({ ...session, scope: caller.scope, expires });
    return {
      Credentials: { AccessKeyId: key, SecretAccessKey: SECRET, SessionToken: "sandbox", Expiration: expires },
      AssumedRoleUser: { Arn: session.arn, AssumedRoleId: userId(session.arn) },
    };
  }

  private async findRole(arn: string): Promise<Role | undefined> {
    try {
      const { Role: role } = await this.iam.send(new GetRoleCommand({ RoleName: arn.split("/").at(-1) }));
      return role?.Arn === arn ? role : undefined;
    } catch (error) {
      if (error instanceof NoSuchEntityException) return undefined;
      throw error;
    }
  }
}
