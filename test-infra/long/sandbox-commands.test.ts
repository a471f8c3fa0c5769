import { execFileSync } from "node:child_process";
import { chmodSync, existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { PACKAGE_ROOT } from "../sandbox/paths";
import { eventually, sandboxScenario, useProject } from "../support/scenario";

const SANDBOX = [process.execPath, join(PACKAGE_ROOT, "dist/test-infra/sandbox/main.js")];

/** Gives the sandbox a control plane to run, then says where it is. */
const WITH_CLUSTER = `
  trust='{"Version":"2012-10-17","Statement":[{"Effect":"Allow","Action":"sts:AssumeRole","Principal":{"Service":"eks.amazonaws.com"}}]}'
  role=$(aws iam create-role --role-name eks --assume-role-policy-document "$trust" --query Role.Arn --output text)
  aws iam attach-role-policy --role-name eks --policy-arn arn:aws:iam::aws:policy/AmazonEKSClusterPolicy
  subnets=$(aws ec2 describe-subnets --query 'join(\`,\`, Subnets[:2].SubnetId)' --output text)
  aws eks create-cluster --name one --role-arn "$role" --resources-vpc-config "subnetIds=$subnets" >/dev/null
  while aws eks describe-cluster --name one | grep -q '"CREATING"'; do sleep 1; done
  echo "inside $PPID $EKSTACK_SANDBOX_DIR"`;

function processes() {
  const lines = execFileSync("ps", ["-A", "-o", "pid=,ppid=,stat=,args="], { encoding: "utf8" }).trim().split("\n");
  return lines
    .map((line) => line.trim().split(/\s+/))
    .filter(([, , state]) => !state.startsWith("Z"))
    .map(([pid, parent, , ...args]) => ({ pid, parent, command: args.join(" ") }));
}

function family(pid, all = processes()) {
  return all.filter((each) => each.parent === pid).flatMap((child) => [child, ...family(child.pid, all)]);
}

const expectEnded = (pids) =>
  eventually(() => expect(processes().filter(({ pid }) => pids.includes(pid))).toEqual([]), {
    seconds: 20,
    every: 0.2,
  });

sandboxScenario("ekstack-sandbox", () => {
  const project = useProject({ label: "commands" });
  const outside = { EKSTACK_SANDBOX: undefined, EKSTACK_SANDBOX_DIR: undefined, TF_VAR_chart_mirror: undefined };
  const start = (args, env = {}) => project.start([...SANDBOX, ...args], { env: { ...outside, ...env } });

  test("run says what is real, passes on the exit status, and ends what the command left running", async () => {
    const script = 'sleep 600 & echo "$! $AWS_ENDPOINT_URL $EKSTACK_SANDBOX_DIR"; exit 3';
    const { status, stdout, stderr } = await start(["run", "--", "sh", "-c", script]).result;
    const [pid, endpoint, dir] = stdout.trim().split(" ");
    expect(status).toBe(3);
    expect(stderr).toMatch(/Real: .*Terraform[\s\S]*Simulated: .*nodes[\s\S]*Charts: +placeholders/);
    expect(endpoint).toMatch(/^http:\/\/127\.0\.0\.1:\d+$/);
    expect(endpoint).not.toBe(project.target.sandbox.endpoint);
    expect(existsSync(dir)).toBe(false);
    await expectEnded([pid]);
  });

  test.each([
    ["SIGINT", 130],
    ["SIGKILL", 137],
  ])("nothing outlives it after %s", async (signal, status) => {
    const run = start(["run", "--", "sh", "-ec", `${WITH_CLUSTER}; exec sleep 600`]);
    await run.printedMatch(/inside \d+ .+\n/);
    const [, pid, dir] = /inside (\d+) (.+)/.exec(run.output);
    const started = family(pid);
    expect(started.map(({ command }) => command).join("\n")).toMatch(/kube-apiserver/);
    expect((await run.kill(signal)).status).toBe(status);
    await expectEnded(started.map((each) => each.pid));
    await eventually(() => expect(existsSync(dir)).toBe(false), { seconds: 20 });
  });

  test("up, env and down keep one running between commands", async () => {
    const command = (name) => start([name, "--name", project.name]);
    const inside = async (script) => {
      const { stdout } = await command("env").succeeded();
      return (await project.run(["sh", "-ec", `${stdout}\n${script}`], { env: outside })).stdout.trim();
    };
    await command("up").succeeded();
    try {
      await inside("aws s3 mb s3://kept");
      await command("up").succeeded();
      expect(await inside("aws s3 ls")).toMatch(/ kept$/);
      const daemon = processes().find((each) => each.command.endsWith(`serve --name ${project.name}`));
      const pids = [daemon, ...family(daemon.pid)].map(({ pid }) => pid);
      await command("down").succeeded();
      await expectEnded(pids);
    } finally {
      await command("down").result;
    }
    expect(await command("env").result).toMatchObject({
      status: 1,
      stdout: "",
      stderr: expect.stringMatching(/ up\n$/),
    });
  });

  describe("on a machine without the tools", () => {
    /** A machine with an empty cache, on which `conda` is this script, if there is one. */
    function machine(name, conda?: string) {
      const bin = join(project.dir, name, "bin");
      mkdirSync(bin, { recursive: true });
      symlinkSync(process.execPath, join(bin, "node"));
      if (conda) {
        project.write(`${name}/bin/conda`, `#!/bin/sh\nPATH=/usr/bin:/bin\n${conda}`);
        chmodSync(join(bin, "conda"), 0o755);
      }
      return { ...outside, PATH: bin, XDG_CACHE_HOME: join(project.dir, name, "cache") };
    }

    test("one line says what to install", async () => {
      const { status, stderr } = await start(["run", "--", "true"], machine("bare")).result;
      expect(stderr).toMatch(/^[^\n]*install micromamba, mamba or conda[^\n]*\n$/);
      expect(status).toBe(1);
    });

    test("a failed install shows why, and is tried again the next time", async () => {
      const env = machine("offline", 'mkdir -p "$6"; echo "no route to the channel"; exit 1');
      for (const _ of [1, 2]) {
        const { status, stderr } = await start(["run", "--", "true"], env).result;
        expect(stderr).toMatch(/conda could not install[\s\S]*no route to the channel/);
        expect(status).toBe(1);
      }
    });

    test("a failed start shows why, and leaves no process", async () => {
      const pidFile = join(project.dir, "pid");
      const python = `#!/bin/sh\\n/bin/sleep 600 &\\necho $! >${pidFile}\\necho no module named moto\\nexit 1\\n`;
      const env = machine("broken", `mkdir -p "$6/bin"; printf '${python}' >"$6/bin/python"; chmod +x "$6/bin/python"`);
      const { status, stderr } = await start(["run", "--", "true"], env).result;
      expect(stderr).toMatch(/moto did not start:\nno module named moto/);
      expect(status).toBe(1);
      await expectEnded([readFileSync(pidFile, "utf8").trim()]);
    });

    test("npm start still synthesizes, and says what is missing", async () => {
      const env = { ...machine("start"), CDKTF_OUTDIR: join(project.dir, "out") };
      const { stdout } = await project.run(["node", join(PACKAGE_ROOT, "dist/test-infra/demo/main.js")], { env });
      expect(stdout).toContain("install micromamba, mamba or conda");
      expect(readdirSync(join(project.dir, "out/stacks"))).toHaveLength(5);
    });

    test.each([
      [undefined, 0],
      ["true", 1],
    ])("with CI=%s the acceptance tests give the reason and exit with %d", async (CI, expected) => {
      const jest = ["node", "node_modules/jest/bin/jest.js", "--selectProjects", "acceptance", "-i", "isolation"];
      const env = { ...machine(`jest-${expected}`), CI };
      const { status, output } = await project.attempt(jest, { cwd: PACKAGE_ROOT, env });
      expect(output).toContain("install micromamba, mamba or conda");
      expect(status).toBe(expected);
    });
  });
});
