import type { GetCallerIdentityCommandOutput, STSClient } from "@aws-sdk/client-sts";
import type { Aws } from "../aws";

/** A bearer token. `fresh` asks for a new one, after the last was refused. */
export type TokenSource = (fresh: boolean) => Promise<string>;

type Signer = Awaited<ReturnType<STSClient["config"]["signer"]>>;
type Request = Parameters<Signer["sign"]>[0];

// EKS takes a token for 15 minutes, but not beyond the credentials that signed it, which the SDK renews
// 5 minutes before they expire.
const REUSE_MS = 4 * 60_000;

/** The tokens of `aws eks get-token`, without a process for each. */
export function eksTokens(aws: Aws, clusterName: string): TokenSource {
  let current: { token: string; madeAt: number } | undefined;
  return async (fresh) => {
    if (fresh || !current || Date.now() - current.madeAt > REUSE_MS) {
      const url = await presignIdentity(aws, clusterName);
      current = { token: `k8s-aws-v1.${Buffer.from(url).toString("base64url")}`, madeAt: Date.now() };
    }
    return current.token;
  };
}

/** Lets the SDK work out STS's address (partition, FIPS, overrides), then signs the call instead of sending it. */
async function presignIdentity(aws: Aws, clusterName: string): Promise<string> {
  const { GetCallerIdentityCommand }: typeof import("@aws-sdk/client-sts") = require("@aws-sdk/client-sts");
  const command = new GetCallerIdentityCommand({});
  let url = "";
  command.middlewareStack.add(
    () => async (call) => {
      const { protocol, hostname, port, path } = call.request as Request;
      const host = port ? `${hostname}:${port}` : hostname;
      const signer = (await aws.sts.config.signer()) as Signer & {
        presign(request: Request, options: { expiresIn: number }): Promise<Request>;
      };
      const { query } = await signer.presign(
        {
          method: "GET",
          protocol,
          hostname,
          path,
          query: { Action: "GetCallerIdentity", Version: "2011-06-15" },
          headers: { host, "x-k8s-aws-id": clusterName },
        },
        { expiresIn: 60 },
      );
      url = `${protocol}//${host}${path}?${new URLSearchParams(query as Record<string, string>)}`;
      return { response: {}, output: { $metadata: {} } as GetCallerIdentityCommandOutput };
    },
    { step: "build" },
  );
  await aws.sts.send(command);
  return url;
}
