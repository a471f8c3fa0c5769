import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import type { Writable } from "node:stream";
import { PACKAGE_FOLDER } from "../../../stacks/version";
import { UserError } from "../../errors";
import type { Provider } from "../install";
import { socketOf } from "./files";

/** The plugin protocol of each provider. Terraform must be told it before it connects. */
const PROTOCOLS: Readonly<Record<string, number>> = { aws: 5, kubernetes: 5, helm: 6 };

/** Providers that last for a whole command. Terraform would hash and start each of them several times in every run. */
export interface Host {
  /** The value of TF_REATTACH_PROVIDERS, once they can be reached. */
  readonly reattach: Promise<string>;
  /** The host ends, and clears the folder, when the last holder of this pipe has. */
  readonly lifeline: Writable;
  stop(): Promise<void>;
}

export function startHost(providers: readonly Provider[], folder: string, env: NodeJS.ProcessEnv): Host {
  const host = spawn(
    process.execPath,
    [join(PACKAGE_FOLDER, "dist/cli/terraform/host/main.js"), JSON.stringify(providers)],
    {
      cwd: folder,
      env,
      detached: true,
      stdio: ["pipe", "pipe", "ignore"],
    },
  );
  const exit = once(host, "exit");
  // `Test` tells Terraform to leave the process running.
  const entry = (provider: Provider): [string, object] => [
    provider.address,
    {
      Protocol: "grpc",
      ProtocolVersion: PROTOCOLS[provider.name],
      Pid: host.pid,
      Test: true,
      Addr: { Network: "unix", String: socketOf(folder, provider) },
    },
  ];
  const reattach = Promise.race([once(host.stdout, "data"), exit.then(() => undefined)]).then((ready) => {
    if (ready) return JSON.stringify(Object.fromEntries(providers.map(entry)));
    throw new UserError(`The providers did not start in ${folder}. Set TMPDIR to a short path on a local disk.`);
  });
  reattach.catch(() => {}); // The first run of Terraform reports it.

  const stop = async (): Promise<void> => {
    try {
      process.kill(-Number(host.pid), "SIGKILL");
    } catch {
      // It has ended already.
    }
    await exit;
  };
  return { reattach, lifeline: host.stdin.on("error", () => {}), stop };
}
