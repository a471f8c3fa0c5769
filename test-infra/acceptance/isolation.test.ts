import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { environmentIn } from "../sandbox/environment";
import { listen } from "../sandbox/server";
import { Command } from "../support/command";
import { sandboxScenario, useProject } from "../support/scenario";

/** A refresh against the sandbox would find no such role, and write the state back without it. */
const REAL_STATE = JSON.stringify({
  version: 4,
  terraform_version: "1.11.0",
  serial: 7,
  lineage: "7f1c0d52-3c1e-4c0b-9a53-0c6f2f1d8e11",
  outputs: {},
  resources: [
    {
      mode: "managed",
      type: "aws_iam_role",
      name: "production",
      provider: 'provider["registry.terraform.io/hashicorp/aws"]',
      instances: [{ schema_version: 0, attributes: { id: "production", name: "production" } }],
    },
  ],
});

sandboxScenario("a sandbox run in a folder that manages something real", () => {
  const project = useProject({ label: "isolated", example: "basic" });

  /** As `ekstack-sandbox run` starts a command, from a shell with these settings. */
  const inSandbox = (argv, outside = {}, folder = ".") =>
    new Command(argv, {
      cwd: join(project.dir, folder),
      env: environmentIn(project.target.sandbox, { PATH: process.env.PATH, HOME: project.dir, ...outside }),
    });
  const read = (file) => readFileSync(join(project.dir, file), "utf8");

  test("leaves ekstack's state byte for byte the same", async () => {
    const state = `.ekstack/state/us-east-1/${project.name}/iam.tfstate`;
    project.write(state, REAL_STATE);
    const deploy = inSandbox(["cdktf", "deploy", "iam", "--auto-approve"], { EKSTACK_STATE_DIR: ".ekstack/state" });
    expect((await deploy.succeeded()).output).toMatch(/Resources: [1-9]\d* added, 0 changed, 0 destroyed/);
    expect(read(state)).toBe(REAL_STATE);
  });

  const root = (backend) =>
    JSON.stringify({ terraform: { backend }, resource: { terraform_data: { x: { input: 1 } } } });

  test.each([
    ["the default state", undefined, "terraform.tfstate", []],
    ["a local backend's state", { local: { path: "../kept & safe/a.tfstate" } }, "../kept & safe/a.tfstate", []],
    ["a state named by a flag", undefined, "b.tfstate", ["-state=b.tfstate"]],
  ])("refuses to run Terraform on %s", async (title, backend, state, flags) => {
    project.write(`${title}/main.tf.json`, root(backend));
    project.write(join(title, state), REAL_STATE);
    for (const program of ["terraform", "tofu"]) {
      const script = `${program} init -reconfigure && ${program} apply -auto-approve "$@"`;
      const { status, stderr } = await inSandbox(["sh", "-c", script, "sh", ...flags], {}, title).result;
      expect(stderr).toContain("was not made by this sandbox");
      expect(status).toBe(1);
    }
    expect(read(join(title, state))).toBe(REAL_STATE);
  });

  test("runs Terraform again and again on a state that it made itself", async () => {
    project.write("new/main.tf.json", root());
    const script = "terraform init && terraform apply -auto-approve && terraform destroy -auto-approve";
    expect((await inSandbox(["sh", "-c", script], {}, "new").succeeded()).output).toContain("1 destroyed");
  });

  test("overrides the user's profile, endpoints and kubeconfig", async () => {
    const decoy = await listen(async () => ({ status: 400, headers: {}, body: "the decoy" }), console.error);
    const unused = decoy.endpoint;
    project.write(".aws/config", `[profile prod]\nendpoint_url = ${unused}\n`);
    const outside = { AWS_PROFILE: "prod", AWS_ENDPOINT_URL_STS: unused, KUBECONFIG: join(project.dir, "mine") };
    const script = "aws sts get-caller-identity && kubectl config set-context rehearsal";
    expect((await inSandbox(["sh", "-c", script], outside).succeeded().finally(decoy.close)).stdout).toContain(
      "assumed-role/platform-admin",
    );
    expect(existsSync(outside.KUBECONFIG)).toBe(false);
    expect(existsSync(join(project.dir, ".kube/config"))).toBe(false);
  });
});
