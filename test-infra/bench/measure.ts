import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";

export interface Job {
  readonly argv: readonly string[];
  readonly cwd: string;
  readonly env: NodeJS.ProcessEnv;
  /** The clock stops at its first output, not at its end. */
  readonly untilOutput?: boolean;
}

/** In MB, resident. */
export interface Memory {
  readonly largest: number;
  /** Pages that processes share are counted for each. */
  readonly together: number;
}

/** Seconds, from the start of a whole process. It must succeed. */
export async function time({ argv, cwd, env, untilOutput }: Job, onStart?: (pid: number) => void): Promise<number> {
  const [program = "", ...args] = argv;
  const startedAt = performance.now();
  const child = spawn(program, args, { cwd, env, stdio: ["ignore", "pipe", "pipe"] });
  onStart?.(child.pid ?? 0);
  let output = "";
  let outputAt: number | undefined;
  child.stdout.once("data", () => {
    outputAt = performance.now();
  });
  for (const stream of [child.stdout, child.stderr]) {
    stream.on("data", (text) => {
      output += text;
    });
  }
  const [status] = await once(child, "close");
  if (status !== 0) throw new Error(`${argv.join(" ")} exited with ${status}:\n${output}`);
  return (((untilOutput && outputAt) || performance.now()) - startedAt) / 1000;
}

/** In a run of its own, since looking takes time. */
export async function peakMemory(job: Job): Promise<Memory> {
  const file = join(job.cwd, "peaks.txt");
  writeFileSync(file, "");
  const env = {
    ...job.env,
    PEAK_FILE: file,
    NODE_OPTIONS: `--require ${JSON.stringify(join(__dirname, "own-peak.js"))}`,
  };
  let [root, largest, together, ended] = [0, 0, 0, false];
  const running = time({ ...job, env }, (pid) => {
    root = pid;
  }).finally(() => {
    ended = true;
  });
  const look = async (): Promise<void> => {
    for (; !ended; await sleep(50)) {
      const sizes = await sizesUnder(root);
      largest = Math.max(largest, ...sizes);
      together = Math.max(
        together,
        sizes.reduce((sum, size) => sum + size, 0),
      );
    }
  };
  await Promise.all([running, look()]);
  largest = Math.max(largest, ...readFileSync(file, "utf8").split("\n").map(Number));
  return { largest: largest / 1024, together: Math.max(together, largest) / 1024 };
}

/** In KB, of a process and all that descend from it. */
async function sizesUnder(root: number): Promise<number[]> {
  const { stdout } = await promisify(execFile)("ps", ["-A", "-o", "pid=,ppid=,rss="]);
  const all = stdout.split("\n").map((line) => line.trim().split(/\s+/).map(Number));
  const family = new Set([root]);
  for (const member of family) for (const [pid = 0, parent] of all) if (parent === member) family.add(pid);
  return all.filter(([pid = 0]) => family.has(pid)).map(([, , size = 0]) => size);
}

export function median(values: readonly number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  return ((sorted[Math.floor(middle)] ?? Number.NaN) + (sorted[Math.ceil(middle)] ?? Number.NaN)) / 2;
}
