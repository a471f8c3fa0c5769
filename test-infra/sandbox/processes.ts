/**
 * Nothing here relies on this process to clean up after itself. Each watcher is a shell that blocks on a pipe from
 * it, and the kernel closes that pipe however it ends, SIGKILL included.
 */
import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, openSync, readFileSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { constants } from "node:os";
import type { Child } from "./world";

export interface Process extends Child {
  readonly status: Promise<number>;
  lastLines(): string;
}

const TETHERED = 'exec 3<&0; (read _ <&3; kill -KILL 0) & exec "$@" </dev/null 3<&-';

/** Starts a program in a process group of its own, which dies with this process. */
export function startProcess(
  program: string,
  args: readonly string[],
  logFile: string,
  env: NodeJS.ProcessEnv = process.env,
): Process {
  const log = openSync(logFile, "a");
  const child = spawn("/bin/sh", ["-c", TETHERED, "sh", program, ...args], {
    detached: true,
    stdio: ["pipe", log, log],
    env,
  });
  closeSync(log);
  const status = exitStatus(child);
  const exited = status.then(() => undefined);
  return {
    status,
    exited,
    logFile,
    lastLines: () => readFileSync(logFile, "utf8").trimEnd().split("\n").slice(-15).join("\n"),
    stop: () => {
      child.stdin?.destroy();
      return exited;
    },
  };
}

/** Runs a shell's arguments when this process ends, or earlier when the returned function is called. */
export function onExit(shellArgs: readonly string[]): () => Promise<unknown> {
  const child = spawn("/bin/sh", ["-c", 'read _; exec /bin/sh "$@"', "sh", ...shellArgs], {
    detached: true,
    stdio: ["pipe", "ignore", "ignore"],
    cwd: "/",
  });
  const status = exitStatus(child);
  return () => {
    child.stdin.destroy();
    return status;
  };
}

/** As a shell reports it: 128 plus the signal's number, for a process that was killed. */
export async function exitStatus(child: ChildProcess): Promise<number> {
  const [code, signal] = (await once(child, "exit")) as [number | null, NodeJS.Signals];
  return code ?? 128 + constants.signals[signal];
}

export function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "EPERM";
  }
}

export async function freePort(): Promise<number> {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}
