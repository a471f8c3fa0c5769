import { mkdtempSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { S3 } from "@aws-sdk/client-s3";
import { PACKAGE_ROOT } from "../sandbox/paths";
import { EXAMPLES } from "../support/examples";
import { eventually, sandboxScenario, useProject } from "../support/scenario";

for (const example of EXAMPLES) {
  sandboxScenario(`planning examples/${example}`, () => {
    const project = useProject({ label: "plan", example });

    test("the fast path and plain Terraform give the same changes", async () => {
      const plan = async (env: object) =>
        JSON.parse((await project.run(["ekstack", "plan", "--json"], { env })).stdout);
      const fast = await plan({});
      expect(fast.stacks.map(({ hasChanges }) => hasChanges)).toEqual([true, true, true, true, true]);
      expect(await plan({ EKSTACK_PLAIN_TERRAFORM: "1" })).toEqual(fast);
    });
  });
}

sandboxScenario("a team with its state in S3", () => {
  const project = useProject({ label: "team", example: "basic", config: { vpc: { nat: "single" } } });
  const ekstack = (...args: string[]) => project.attempt(["ekstack", ...args]);
  const at = (name: string) => ({ Bucket: project.name, Key: `ekstack/us-east-1/${project.name}/${name}` });
  const read = async (name: string) =>
    JSON.parse(await (await new S3(project.sdk).getObject(at(name))).Body.transformToString());
  const write = (name: string, value: object) =>
    new S3(project.sdk).putObject({ ...at(name), Body: JSON.stringify(value) });
  const isRunning = (pid: number) =>
    project.attempt(["ps", "-o", "stat=", "-p", `${pid}`]).then(({ stdout }) => /^[^Z]/.test(stdout));

  test("OpenTofu plans the same as Terraform, and neither leaves a file behind", async () => {
    const TMPDIR = mkdtempSync(join(project.environment().TMPDIR, "t"));
    const summaryBy = async (TERRAFORM_BINARY_NAME: string) => {
      const env = { TERRAFORM_BINARY_NAME, TMPDIR };
      return JSON.parse((await project.run(["ekstack", "plan", "--json"], { env })).stdout).summary;
    };
    expect(await summaryBy("tofu")).toEqual(await summaryBy("terraform"));
    expect(readdirSync(TMPDIR)).toEqual([]);
  });

  test("expired credentials and a missing bucket are one line each", async () => {
    await project.setFaults({ expireAfter: 0 });
    const expired = await ekstack("plan").finally(() => project.setFaults({}));
    expect(expired.stderr).toMatch(/\nYour AWS credentials have expired\. .*\n$/);
    project.edit({ state: { bucket: project.name } });
    expect((await ekstack("apply", "--yes")).stderr).toMatch(/^state\.bucket: there is no bucket .*\n$/);
  });

  test("a second apply is refused, and after a kill of Terraform itself the lease and its lock are released", async () => {
    await new S3(project.sdk).createBucket({ Bucket: project.name });
    const first = project.start(["ekstack", "apply", "--yes"]);
    const holder = await eventually(() => read("lease.json"), { every: 0.1 });
    // Frozen, so that it cannot get past the vpc stack while the second is tried.
    process.kill(holder.pid, "SIGSTOP");
    const second = await ekstack("apply", "--yes");
    const unlock = await ekstack("unlock", "--yes");
    process.kill(holder.pid, "SIGCONT");
    expect(second).toMatchObject({
      status: 1,
      stderr: expect.stringContaining(`by ${holder.who} (process ${holder.pid},`),
    });
    expect(unlock).toMatchObject({ status: 1, stderr: expect.stringContaining("is still running here") });

    const run = await eventually(
      async () => {
        const { vpc } = (await read("lease.json")).runs;
        expect(vpc.lock).toBeDefined();
        return vpc;
      },
      { every: 0.05 },
    );
    const { stdout: children } = await project.run(["pgrep", "-P", `${holder.pid}`]);
    process.kill(holder.pid, "SIGSTOP");
    process.kill(run.pid, "SIGKILL");
    await first.kill("SIGKILL");
    expect((await read("vpc.tfstate.tflock")).ID).toBe(run.lock);
    // The provider host, and with it the providers, and the other stack's Terraform.
    for (const pid of children.trim().split("\n"))
      await eventually(async () => expect(await isRunning(Number(pid))).toBe(false));

    const next = project.start(["ekstack", "apply", "--yes"]);
    await next.printedMatch(/Apply vpc: done/);
    expect((await next.kill("SIGINT")).stderr).toContain("its process is gone");
    await expect(read("lease.json")).rejects.toThrow("does not exist");
  });

  test("the lease and locks of another machine go only by unlock", async () => {
    const since = new Date().toISOString();
    await write("lease.json", {
      id: "1",
      command: "roll",
      who: "ci@runner",
      since,
      machine: "runner",
      pid: 1,
      runs: {},
    });
    await write("iam.tfstate.tflock", { ID: "2", Who: "ci@runner", Created: since });
    expect((await ekstack("apply", "--yes")).stderr).toContain('"ekstack roll" by ci@runner');
    expect((await ekstack("unlock")).status).toBe(1);
    expect((await project.ekstack("unlock", "--yes")).stdout).toMatch(
      /^Released the lease .*\nReleased Terraform's lock on iam/,
    );
    expect((await project.ekstack("unlock")).stdout).toBe("Nothing is locked.\n");
  });

  test("the GitHub Actions workflow passes actionlint", async () => {
    const workflow = join(PACKAGE_ROOT, "examples/github-actions/cluster.yml");
    expect(await project.attempt(["actionlint", workflow])).toMatchObject({ status: 0, output: "" });
  });
});
