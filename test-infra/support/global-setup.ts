/** Gives a jest run somewhere to deploy. A run that is already inside a sandbox uses that one. */
import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { Controls } from "../sandbox/controls";
import { addressIn } from "../sandbox/environment";
import { PACKAGE_ROOT } from "../sandbox/paths";
import { NO_INSTALLER, toolsAvailable } from "../sandbox/tools";
import { checkPolicy } from "./deployer-policy";
import { enterAccount } from "./real-account";

export default async function setUp(): Promise<void> {
  const account = process.env.EKSTACK_TEST_ACCOUNT;
  if (account) globalThis.tearDownTarget = await enterAccount(account);
  else if (addressIn(process.env)) return;
  else if (toolsAvailable()) await startSandbox();
  else if (process.env.CI === "true") throw new Error(NO_INSTALLER);
}

/** The sandbox runs a shell that waits on a pipe from this process, so it ends with jest however that ends. */
async function startSandbox(): Promise<void> {
  const hold = 'printf "%s %s\\n" "$EKSTACK_SANDBOX" "$EKSTACK_SANDBOX_DIR"; read _';
  const main = join(PACKAGE_ROOT, "dist/test-infra/sandbox/main.js");
  const sandbox = spawn(process.execPath, [main, "run", "--", "sh", "-c", hold], {
    stdio: ["pipe", "pipe", "inherit"],
  });
  const exited = once(sandbox, "exit");
  const [line] = await Promise.race([once(createInterface(sandbox.stdout), "line"), exited]);
  if (typeof line !== "string") throw new Error("The sandbox did not start. Is the project built (npm run build)?");
  const [controls, ...dir] = line.split(" ");
  Object.assign(process.env, { EKSTACK_SANDBOX: controls, EKSTACK_SANDBOX_DIR: dir.join(" ") });
  globalThis.tearDownTarget = async () => {
    const calls = await new Controls().calls("deployer/*");
    sandbox.stdin.end();
    await exited;
    checkPolicy(Object.keys(calls));
  };
}
