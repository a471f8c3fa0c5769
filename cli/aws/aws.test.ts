import { once } from "node:events";
import { createServer, type Server } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { Aws, checkAccount, requireAwsCli, unless } from ".";

const identity = (account: string) =>
  `<GetCallerIdentityResponse><GetCallerIdentityResult><Account>${account}</Account><Arn>arn:aws-cn:sts::${account}:assumed-role/a/b</Arn></GetCallerIdentityResult></GetCallerIdentityResponse>`;
const refusal = (code: string, message = "no") =>
  `<ErrorResponse><Error><Code>${code}</Code><Message>${message}</Message></Error></ErrorResponse>`;
const session = `<AssumeRoleResponse><AssumeRoleResult><Credentials><AccessKeyId>ROLEKEY</AccessKeyId><SecretAccessKey>s</SecretAccessKey><SessionToken>t</SessionToken></Credentials></AssumeRoleResult></AssumeRoleResponse>`;
const region = "us-east-1";

let server: Server;
afterEach(() => {
  server.closeAllConnections();
  server.close();
});

/** An STS on loopback that gives these answers in turn. Returns who signed each call. */
async function sts(answers: string[], env: object = { AWS_ACCESS_KEY_ID: "OWNKEY", AWS_SECRET_ACCESS_KEY: "s" }) {
  const signers: string[] = [];
  server = createServer(async (request, response) => {
    await text(request);
    const answer = answers[signers.length];
    signers.push(/Credential=(\w+)/.exec(request.headers.authorization)[1]);
    response.writeHead(answer.includes("<Error>") ? 400 : 200).end(answer);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  jest.replaceProperty(process, "env", {
    AWS_ENDPOINT_URL: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    AWS_EC2_METADATA_DISABLED: "true",
    AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED: "true",
    AWS_CONFIG_FILE: "/dev/null",
    AWS_SHARED_CREDENTIALS_FILE: "/dev/null",
    ...env,
  });
  return signers;
}

test("credentials for another account are refused, naming both accounts", async () => {
  await sts([identity("222222222222")]);
  await expect(checkAccount(new Aws({ region, accountId: "111111111111" }))).rejects.toThrow(
    /aws.accountId is 111111111111, but your credentials are for account 222222222222/,
  );
});

test("calls are made as the config's role", async () => {
  const signers = await sts([session, identity("111111111111")]);
  const aws = Aws.for({ region, aws: { assumeRoleArn: "arn:aws:iam::111111111111:role/deploy" } });
  expect(await checkAccount(aws)).toMatchObject({ account: "111111111111", partition: "aws-cn" });
  expect(signers).toEqual(["OWNKEY", "ROLEKEY"]);
});

test("keys in the environment win over AWS_PROFILE, as they do for Terraform", async () => {
  const env = { AWS_ACCESS_KEY_ID: "OWNKEY", AWS_SECRET_ACCESS_KEY: "s", AWS_PROFILE: "other" };
  const signers = await sts([identity("111111111111")], env);
  await checkAccount(new Aws({ region }));
  expect(signers).toEqual(["OWNKEY"]);
});

test.each([
  ["ExpiredToken", /^Your AWS credentials have expired\. .*aws sso login/],
  ["InvalidClientTokenId", /^AWS does not accept your credentials in us-east-1\./],
  ["AccessDenied", /^STS GetCallerIdentity: no$/],
])("%s is one line", async (code, message) => {
  await sts([refusal(code)]);
  await expect(checkAccount(new Aws({ region }))).rejects.toThrow(message);
});

test("missing credentials are one line with the fix", async () => {
  await sts([], {});
  await expect(checkAccount(new Aws({ region }))).rejects.toThrow(
    /^No AWS credentials were found\. Run `aws configure`/,
  );
});

test("only the named refusal is taken for an answer", async () => {
  await sts([refusal("NoSuchEntity"), refusal("AccessDenied")]);
  const aws = new Aws({ region });
  expect(await unless(aws.sts.getCallerIdentity({}), "NoSuchEntity")).toBeUndefined();
  await expect(unless(aws.sts.getCallerIdentity({}), "NoSuchEntity")).rejects.toThrow("no");
});

test("a missing aws CLI is named, with where to get it", () => {
  expect(() => requireAwsCli(__dirname)).toThrow(/aws CLI is not on your PATH.*https:/);
});
