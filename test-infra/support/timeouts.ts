import { jest } from "@jest/globals";
import { VERIFIED_ACCOUNT } from "./target";

// These only end a test that hangs. AWS takes a quarter of an hour to make a cluster.
jest.setTimeout((process.env[VERIFIED_ACCOUNT] ? 90 : 15) * 60_000);

// The AWS SDK's notice about Node 20 would be printed once for each test file.
process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED = "true";
