import { readFileSync, readlinkSync } from "node:fs";
import { hostname, userInfo } from "node:os";

/** Who is running this command, as a colleague would know them. */
export function whoAmI(env: NodeJS.ProcessEnv = process.env): string {
  if (env.GITHUB_RUN_ID) {
    return `${env.GITHUB_ACTOR} in ${env.GITHUB_SERVER_URL}/${env.GITHUB_REPOSITORY}/actions/runs/${env.GITHUB_RUN_ID}`;
  }
  return `${orNothing(() => userInfo().username) || "someone"}@${hostname()}`;
}

/** Equal for two processes only if a process id means the same to both. Containers can share a host name. */
export function thisMachine(): string {
  const boot = orNothing(() => readFileSync("/proc/sys/kernel/random/boot_id", "utf8").trim());
  return [hostname(), boot, orNothing(() => readlinkSync("/proc/self/ns/pid"))].join(" ").trim();
}

export function isRunning(pid: number): boolean {
  try {
    process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code !== "ESRCH";
  }
  // In a container with no init, a process that has ended is never reaped.
  return !/\) Z /.test(orNothing(() => readFileSync(`/proc/${pid}/stat`, "utf8")));
}

function orNothing(read: () => string): string {
  try {
    return read();
  } catch {
    return "";
  }
}
