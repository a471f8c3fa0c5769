import { type ChildProcess, spawn } from "node:child_process";
import { setTimeout } from "node:timers/promises";
import { stripVTControlCharacters } from "node:util";
import { exitStatus, isAlive, onExit } from "../sandbox/processes";
import { eventually } from "./eventually";

export interface CommandOptions {
  readonly cwd?: string;
  /** A variable that is `undefined` is left out. */
  readonly env?: NodeJS.ProcessEnv;
  readonly input?: string;
  /**
   * What it is sent if the test run ends first.
   * @default "SIGKILL"
   */
  readonly orphanSignal?: NodeJS.Signals;
}

export interface Result {
  /** As a shell reports it: 130 after Ctrl-C, 137 after SIGKILL. */
  readonly status: number;
  readonly stdout: string;
  readonly stderr: string;
  /** Both streams as they came, without colours. */
  readonly output: string;
  /** Whether processes of its group were still there two seconds after it. They have been killed since. */
  readonly leftProcesses: boolean;
}

async function outlives(group: number): Promise<boolean> {
  for (let tries = 0; tries < 40 && isAlive(group); tries++) await setTimeout(50);
  return isAlive(group);
}

/** A running program, in a process group of its own that does not outlive the test run. */
export class Command {
  readonly result: Promise<Result>;
  private readonly child: ChildProcess;
  private readonly printed = { stdout: "", stderr: "", output: "" };
  private ended = false;

  constructor(
    private readonly argv: readonly string[],
    { input, orphanSignal = "SIGKILL", ...options }: CommandOptions = {},
  ) {
    const [program = "", ...args] = argv;
    const child = spawn(program, args, { ...options, detached: true });
    this.child = child;
    // A program need not read its input.
    child.stdin.on("error", () => undefined).end(input);
    for (const stream of ["stdout", "stderr"] as const) {
      child[stream].setEncoding("utf8").on("data", (text: string) => {
        this.printed[stream] += text;
        this.printed.output += text;
      });
    }
    const closed = new Promise((resolve) => child.on("close", resolve));
    const killLeftovers = onExit(["-c", `kill -${orphanSignal.slice(3)} -${child.pid}`]);
    const finish = async (): Promise<Result> => {
      const status = await exitStatus(child);
      const leftProcesses = await outlives(-Number(child.pid));
      await killLeftovers();
      await closed;
      this.ended = true;
      return { status, leftProcesses, ...this.printed, output: this.output };
    };
    this.result = finish().finally(killLeftovers);
  }

  get output(): string {
    return stripVTControlCharacters(this.printed.output);
  }

  /** Rejects, with all that it printed, unless it exits with 0. */
  async succeeded(): Promise<Result> {
    const result = await this.result;
    if (result.status !== 0) throw new Error(`${this.argv.join(" ")} exited with ${result.status}:\n${result.output}`);
    return result;
  }

  /** Waits until it has printed a match, and rejects if it ends first. */
  async printedMatch(pattern: RegExp, seconds = 300): Promise<void> {
    const check = (): void => {
      if (!pattern.test(this.output)) throw new Error(`${this.argv[0]} did not print ${pattern}:\n${this.output}`);
    };
    await eventually(() => this.ended || check(), { seconds, every: 0.02 });
    check();
  }

  /** Signals it and its children, as Ctrl-C does, and waits for its end. */
  kill(signal: NodeJS.Signals = "SIGKILL"): Promise<Result> {
    const { pid, exitCode, signalCode } = this.child;
    if (pid && exitCode === null && signalCode === null) process.kill(-pid, signal);
    return this.result;
  }
}
