/** The tokens of `aws eks get-token`: a presigned call to STS, whose signature covers the cluster's name. */
import { createHash, createHmac } from "node:crypto";
import type { Caller, World } from "../world";

const PREFIX = "k8s-aws-v1.";
/** EKS ignores X-Amz-Expires, and counts this from the time of signing. */
const LIFETIME_MS = 15 * 60_000;

const sha256 = (text: string): string => createHash("sha256").update(text).digest("hex");
const hmac = (key: string | Buffer, text: string): Buffer => createHmac("sha256", key).update(text).digest();
const escapeUri = (text: string): string =>
  encodeURIComponent(text).replace(/[!'()*]/g, (mark) => `%${mark.charCodeAt(0).toString(16).toUpperCase()}`);

function signatureOf(url: URL, clusterName: string, scope: readonly string[], secret: string): string {
  const query = [...url.searchParams]
    .filter(([name]) => name !== "X-Amz-Signature")
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .map(([name, value]) => `${escapeUri(name)}=${escapeUri(value)}`)
    .join("&");
  const headers = `host:${url.host}\nx-k8s-aws-id:${clusterName}\n`;
  const canonical = ["GET", url.pathname, query, headers, "host;x-k8s-aws-id", sha256("")].join("\n");
  const signed = ["AWS4-HMAC-SHA256", url.searchParams.get("X-Amz-Date"), scope.join("/"), sha256(canonical)];
  const key = scope.reduce<string | Buffer>(hmac, `AWS4${secret}`);
  return hmac(key, signed.join("\n")).toString("hex");
}

/** Who signed the token, if it is for this cluster and still good. */
export function callerOfToken(
  token: string,
  clusterName: string,
  world: Pick<World, "identify" | "clientSettings">,
  now = Date.now(),
): Caller | undefined {
  const address = Buffer.from(token.slice(PREFIX.length), "base64url").toString();
  if (!token.startsWith(PREFIX) || !URL.canParse(address)) return undefined;
  const url = new URL(address);
  const parameter = (name: string): string => url.searchParams.get(name) ?? "";
  const [accessKeyId = "", ...scope] = parameter("X-Amz-Credential").split("/");
  const signedAt = Date.parse(parameter("X-Amz-Date").replace(/^(....)(..)(..)T(..)(..)/, "$1-$2-$3T$4:$5:"));
  // One secret serves all of the sandbox's keys.
  const secret = world.clientSettings(scope[1] ?? "").credentials.secretAccessKey;
  const valid =
    parameter("Action") === "GetCallerIdentity" &&
    scope[2] === "sts" &&
    Math.abs(now - signedAt) <= LIFETIME_MS &&
    parameter("X-Amz-Signature") === signatureOf(url, clusterName, scope, secret);
  return valid ? world.identify(accessKeyId) : undefined;
}
