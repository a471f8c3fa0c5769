import { Aws } from "../aws";
import { eksTokens } from "./token";

const keys = async () => ({ accessKeyId: "AKIDEXAMPLE", secretAccessKey: "secret", sessionToken: "a+b/c=" });
const urlOf = (token: string) => new URL(Buffer.from(token.replace("k8s-aws-v1.", ""), "base64url").toString());

beforeEach(() => {
  jest.replaceProperty(process, "env", {
    AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED: "true",
    AWS_CONFIG_FILE: "/dev/null",
    AWS_SHARED_CREDENTIALS_FILE: "/dev/null",
  });
  jest.useFakeTimers({ now: new Date("2027-01-04T12:00:00Z"), doNotFake: ["nextTick", "setImmediate", "setTimeout"] });
});
afterEach(() => jest.useRealTimers());

test("a token is a call to the region's STS, signed for one cluster", async () => {
  const url = urlOf(await eksTokens(new Aws({ region: "cn-north-1" }, keys), "demo")(false));
  expect(url.origin).toBe("https://sts.cn-north-1.amazonaws.com.cn");
  expect(Object.fromEntries(url.searchParams)).toMatchObject({
    Action: "GetCallerIdentity",
    "X-Amz-SignedHeaders": "host;x-k8s-aws-id",
    "X-Amz-Security-Token": "a+b/c=",
    // What botocore signs for the same keys, cluster and time.
    "X-Amz-Signature": "05061889c5589e436b3eda039eaabf87bb3350f16b48a1afea45d2ce4e9b47b5",
  });
});

test("a long command gets a new token well before the old one expires", async () => {
  const tokens = eksTokens(new Aws({ region: "us-east-1" }, keys), "demo");
  const first = await tokens(false);
  jest.setSystemTime(new Date("2027-01-04T12:01:00Z"));
  expect(await tokens(false)).toBe(first);
  jest.setSystemTime(new Date("2027-01-04T12:05:00Z"));
  expect(urlOf(await tokens(false)).searchParams.get("X-Amz-Date")).toBe("20270104T120500Z");
});
