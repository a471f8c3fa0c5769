import { spawn } from "node:child_process";
import { banner } from "./banner";
import { environmentIn } from "./environment";
import { exitStatus, onExit } from "./processes";
import { startSandbox } from "./sandbox";

/** Starts a sandbox, runs a command inside it, stops it, and returns the command's exit status. */
export async function run(program: string, args: readonly string[]): Promise<number> {
  const sandbox = await startSandbox();
  try {
    console.error(banner(sandbox));
    return await runToEnd(program, args, environmentIn(sandbox, process.env));
  } finally {
    await sandbox.stop();
  }
}

async function runToEnd(program: string, args: readonly string[], env: NodeJS.ProcessEnv): Promise<number> {
  // On a terminal the command must share our process group, or it could not read from it.
  const onTerminal = process.stdin.isTTY === true;
  const child = spawn(program, args, { stdio: "inherit", env, detached: !onTerminal });
  const status = exitStatus(child);
  if (child.pid === undefined) {
    await status.catch(() => undefined);
    console.error(`ekstack-sandbox: cannot run "${program}": there is no such program, or it is not executable.`);
    return 127;
  }
  const target = onTerminal ? child.pid : -child.pid;
  const killLeftovers = onExit(["-c", `kill -KILL ${target}`]);
  // The sandbox stays up while the command winds down, so that Terraform can save its state.
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"] as const) {
    process.on(signal, () => {
      const terminalSentIt = onTerminal && signal === "SIGINT";
      if (child.exitCode === null && child.signalCode === null && !terminalSentIt) process.kill(target, signal);
    });
  }
  return status.finally(killLeftovers);
}
