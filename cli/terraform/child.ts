import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { closeSync, fstatSync, openSync, readSync } from "node:fs";
import { join } from "node:path";
import type { Duplex, Writable } from "node:stream";
import { StringDecoder } from "node:string_decoder";

export interface ChildOptions {
  readonly cwd: string;
  readonly env: NodeJS.ProcessEnv;
  /** A pipe that the child holds open for as long as it lives. */
  readonly holds?: Writable;
  /** Given its output as it comes, in whole lines. */
  readonly onOutput?: (lines: string) => void;
}

export interface Child {
  readonly pid: number;
  readonly ended: Promise<{ readonly code: number; readonly output: string }>;
  /** Sends one interrupt, however often it is called: on a second, Terraform exits without saving its state. */
  interrupt(): void;
}

/** Waits beside the program on a pipe from us, which the kernel closes even when we are killed. */
const WATCH = '(read -r _ <&3 || kill -INT $$) >/dev/null 2>&1 & exec "$@" 3<&-';

/**
 * Starts Terraform so that it stops safely however this command ends. It has its own process group, so that a kill of
 * ours does not reach it, and it writes to a file, since a write to a dead pipe would end it on the spot.
 */
export function startChild(program: string, args: readonly string[], options: ChildOptions): Child {
  const { cwd, env, holds, onOutput } = options;
  const log = openSync(join(cwd, `${randomUUID()}.log`), "a+", 0o600);
  const child =
    process.platform === "win32"
      ? spawn(program, args, { cwd, env, stdio: ["ignore", log, log] })
      : spawn("/bin/sh", ["-c", WATCH, "ekstack", program, ...args], {
          cwd,
          env,
          detached: true,
          stdio: ["ignore", log, log, "pipe", holds?.writable ? holds : "ignore"],
        });
  const lifeline = (child.stdio[3] as Duplex | undefined)?.on("error", () => {});

  const decoder = new StringDecoder();
  let [output, position, reported] = ["", 0, 0];
  const read = (): void => {
    const bytes = Buffer.allocUnsafe(fstatSync(log).size - position);
    position += readSync(log, bytes, 0, bytes.length, position);
    output += decoder.write(bytes);
    const end = output.lastIndexOf("\n") + 1;
    if (end > reported) onOutput?.(output.slice(reported, end));
    reported = end;
  };
  const reading = onOutput && setInterval(read, 100);

  const ended = new Promise<number>((resolve, reject) => {
    child.once("error", reject).once("exit", (code) => resolve(code ?? 1));
  })
    .then((code) => {
      read();
      return { code, output };
    })
    .finally(() => {
      clearInterval(reading);
      closeSync(log);
      if (lifeline?.writable) lifeline.end("ended\n");
    });
  return { pid: child.pid ?? 0, ended, interrupt: () => (lifeline ? lifeline.destroy() : child.kill()) };
}
