// npm run bench [-- ROW-OR-GROUP...] [--runs N]
import { copyFileSync, mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { cpus, tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { addressIn, environmentIn } from "../sandbox/environment";
import { startSandbox } from "../sandbox/sandbox";
import { patchConfig } from "../support/config-file";
import { exampleFile } from "../support/examples";
import { Project } from "../support/project";
import { findTarget, type Target } from "../support/target";
import { type Job, peakMemory, time } from "./measure";
import { type Result, tableOf } from "./results";
import { choose, configOf, type Group, ONE_RESOURCE, type Row } from "./rows";

const { positionals, values } = parseArgs({ allowPositionals: true, options: { runs: { type: "string" } } });

/** One row after another in each round, so that a slow spell of the machine falls on all alike. */
async function interleave(rows: readonly Row[], rounds: number, jobOf: (row: Row) => Promise<Job>): Promise<Result[]> {
  const entries = [];
  for (const row of rows) {
    console.error(`Preparing ${row.name}`);
    const job = await jobOf(row);
    // The first run fills the caches.
    await time(job);
    entries.push({ row, job, memory: await peakMemory(job), seconds: [] as number[] });
  }
  for (let round = 0; round < Number(values.runs ?? rounds); round++) {
    for (const { job, seconds } of entries) seconds.push(await time(job));
  }
  return entries;
}

async function withoutSandbox(rowsOf: (group: Group) => Row[]): Promise<Result[]> {
  const folder = mkdtempSync(join(tmpdir(), "ekstack-bench-"));
  const jobOf = async (row: Row): Promise<Job> => {
    const cwd = join(folder, row.name);
    mkdirSync(cwd);
    copyFileSync(exampleFile("basic"), join(cwd, "cluster.yaml"));
    patchConfig(join(cwd, "cluster.yaml"), configOf(row));
    return {
      argv: row.argv,
      cwd,
      env: { ...process.env, EKSTACK_CONFIG: undefined },
      untilOutput: row.name === "sandbox",
    };
  };
  try {
    const inside = addressIn(process.env) && rowsOf("sandbox").length > 0;
    if (inside) console.error("The sandbox's start is not timed from inside a sandbox.");
    return [
      ...(await interleave(rowsOf("offline"), 9, jobOf)),
      ...(await interleave(inside ? [] : rowsOf("sandbox"), 3, jobOf)),
    ];
  } finally {
    rmSync(folder, { recursive: true });
  }
}

async function inSandbox(target: Target, rowsOf: (group: Group) => Row[]): Promise<Result[]> {
  const projects: Project[] = [];
  const projectOf = (row: Row): Project => {
    const project = new Project(target, { label: "bench", example: "basic", config: configOf(row) }).create();
    projects.push(project);
    return project;
  };
  const jobOf = async (row: Row, shared?: Project): Promise<Job> => {
    const isBaseline = row.argv[0] === "terraform";
    const project = (!isBaseline && shared) || projectOf(row);
    if (isBaseline) {
      project.write("main.tf.json", JSON.stringify(ONE_RESOURCE));
      await project.run(["terraform", "init"]);
    }
    return { argv: row.argv, cwd: project.dir, env: project.environment() };
  };

  try {
    const results = await interleave(rowsOf("new"), 5, jobOf);
    // A deploy takes minutes, so each is timed once, with no other cluster running. The last one stays for the rest.
    let deployed: Project | undefined;
    for (const row of rowsOf("deploy")) {
      await deployed?.dispose();
      deployed = projectOf(row);
      await deployed.ekstack("plan");
      console.error(`Timing ${row.name}`);
      results.push({ row, seconds: [await time(await jobOf(row, deployed))] });
    }
    const [first] = rowsOf("deployed");
    if (first && !deployed) {
      deployed = projectOf(first);
      await deployed.ekstack("apply", "--yes");
    }
    return [...results, ...(await interleave(rowsOf("deployed"), 5, (row) => jobOf(row, deployed)))];
  } finally {
    await Promise.all(projects.map((project) => project.dispose()));
  }
}

async function main(): Promise<void> {
  const rows = choose(positionals);
  const rowsOf = (group: Group): Row[] => rows.filter((row) => row.group === group);
  const results = await withoutSandbox(rowsOf);
  if (rows.some(({ group }) => group !== "offline" && group !== "sandbox")) {
    const own = addressIn(process.env) ? undefined : await startSandbox();
    try {
      const target = findTarget(own ? environmentIn(own, process.env) : process.env);
      if (!target?.sandbox) throw new Error("The benchmark runs only on the sandbox.");
      results.push(...(await inSandbox(target, rowsOf)));
    } finally {
      await own?.stop();
    }
  }
  console.log(`${cpus().length} cores of ${cpus()[0]?.model}, Node ${process.versions.node}\n\n${tableOf(results)}`);
}

main().catch((error: Error) => {
  console.error(error.message);
  process.exit(1);
});
