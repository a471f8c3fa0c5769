import { cpSync, existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { PACKAGE_ROOT } from "../sandbox/paths";
import { NO_INSTALLER, toolsAvailable } from "../sandbox/tools";
import { Command } from "../support/command";
import { samples } from "../support/manual";
import { skipped } from "../support/scenario";

// What a user gets, outside the checkout. Each sandbox here is the installed package's own, and they run in turn.

const root = mkdtempSync(join(tmpdir(), "ekstack-package-"));
afterAll(() => rmSync(root, { recursive: true, force: true }));

const INIT = "ekstack init --name first --region us-east-1 --public-access-cidr 203.0.113.7/32";
const ADMIN = "--admin arn:aws:iam::123456789012:role/platform-admin";
const READY_NODES = "kubectl get nodes --no-headers | grep -c ' Ready '";

/** Runs a script with the folder's own programs first, and then the checkout's cdktf and tsc. */
async function sh(folder: string, script: string, env: NodeJS.ProcessEnv = {}): Promise<string> {
  const PATH = [join(folder, "node_modules/.bin"), join(PACKAGE_ROOT, "node_modules/.bin"), process.env.PATH];
  const own = { ...process.env, PATH: PATH.join(delimiter), NODE_ENV: undefined, EKSTACK_CONFIG: undefined, ...env };
  return (await new Command(["sh", "-ec", script], { cwd: folder, env: own }).succeeded()).stdout;
}

async function inSandbox(folder: string, ...lines: string[]): Promise<string> {
  return sh(folder, 'ekstack-sandbox run -- sh -ec "$SCRIPT"', { SCRIPT: lines.join("\n") });
}

async function install(name: string, source: string): Promise<string> {
  const folder = join(root, name);
  mkdirSync(folder);
  writeFileSync(join(folder, "package.json"), "{}");
  await sh(folder, `npm install --prefer-offline --no-audit --no-fund ${source}`);
  return folder;
}

const filesIn = (folder: string) =>
  readdirSync(join(folder, "node_modules/ekstack"), { recursive: true, encoding: "utf8" })
    .filter((file) => !file.startsWith("node_modules"))
    .sort();

function withTools(title: string, body: () => Promise<void>) {
  if (toolsAvailable() || process.env.CI === "true") test(title, body);
  else skipped(title, NO_INSTALLER);
}

describe("the packed package", () => {
  let folder = "";
  beforeAll(async () => {
    await sh(PACKAGE_ROOT, `npm pack --silent --pack-destination "${root}"`);
    folder = await install("mon café", "--ignore-scripts ../ekstack-*.tgz");
  });

  test("holds types and the schema, and neither tests nor cdktf-cli", () => {
    expect(filesIn(folder)).toEqual(expect.arrayContaining(["dist/stacks/index.d.ts", "cluster.schema.json"]));
    expect(filesIn(folder).filter((file) => /\.test\.|test-infra\/(support|long|acceptance)/.test(file))).toEqual([]);
    expect(
      ["cdktf-cli", "@cdktf/node-pty-prebuilt-multiarch"].filter((name) =>
        existsSync(join(folder, "node_modules", name)),
      ),
    ).toEqual([]);
  });

  test("the library loads neither the command, the AWS SDK, the sandbox nor a provider's root", async () => {
    const loaded = (await sh(folder, `node -p 'require("ekstack"), Object.keys(require.cache).join("\\n")'`)).split(
      "\n",
    );
    expect(loaded.join()).toContain("ekstack/dist/modules/cluster/cluster.js");
    const unwanted = /dist\/cli\/|@aws-sdk|@kubernetes|test-infra|provider-\w+\/lib\/index\.js/;
    expect(loaded.filter((file) => unwanted.test(file))).toEqual([]);
  });

  test("init leaves a valid config that synthesizes in a small heap, with no Terraform", async () => {
    expect(await sh(folder, `${INIT} ${ADMIN}; ekstack validate`)).toContain("cluster.yaml is valid");
    const { app } = JSON.parse(readFileSync(join(folder, "cdktf.json"), "utf8"));
    await sh(folder, app, { NODE_OPTIONS: "--max-old-space-size=256", TERRAFORM_BINARY_NAME: "absent" });
    expect(readdirSync(join(folder, "cdktf.out/stacks"))).toHaveLength(5);
    expect(readFileSync(join(folder, ".gitignore"), "utf8")).toContain(".ekstack/");
  });

  test("the manual's code compiles", async () => {
    const names = (await sh(folder, `node -p 'Object.keys(require("ekstack")).join()'`)).trim();
    const preamble = `import { App, type TerraformStack } from "cdktf";
      import { ${names}, type Addon, type Config, type ControlPlane, type Network, type Roles } from "ekstack";
      declare const stack: TerraformStack, region: string, config: Config, externalSecrets: Addon;
      declare const cluster: ControlPlane, network: Network, roles: Roles;`;
    const bodies = samples("ts").map(([place, text]) => `// ${place}\n(function (this: TerraformStack) {\n${text}});`);
    mkdirSync(join(folder, "manual"));
    cpSync(join(PACKAGE_ROOT, "examples/library/tsconfig.json"), join(folder, "manual/tsconfig.json"));
    writeFileSync(join(folder, "manual/samples.ts"), [preamble, ...bodies].join("\n"));
    expect(bodies.length).toBeGreaterThan(5);
    expect(await sh(folder, "tsc -p manual --noEmit")).toBe("");
  });

  withTools("ekstack apply builds the cluster, and cdktf then finds nothing to change", async () => {
    const output = await inSandbox(
      folder,
      "ekstack apply --yes",
      "cdktf plan cluster",
      "cdktf deploy '*' --auto-approve",
    );
    expect(output).toContain("No changes");
    expect(output.match(/Resources: 0 added, 0 changed, 0 destroyed/g)).toHaveLength(5);
  });

  describe("the library's examples", () => {
    const deploy = (example: string) => `cdktf deploy '*' --auto-approve --app 'node library/dist/${example}.js' >&2`;
    const enter = (cluster: string) => `aws eks update-kubeconfig --name ${cluster} >&2`;
    beforeAll(async () => {
      cpSync(join(PACKAGE_ROOT, "examples/library"), join(folder, "library"), { recursive: true });
      await sh(folder, "tsc -p library");
    });

    withTools("a cluster in the user's own VPC gets Ready nodes, and a pod role for the user's own queue", async () => {
      const output = await inSandbox(
        folder,
        deploy("own-vpc"),
        enter("platform"),
        "kubectl wait --for=condition=Ready nodes --all >&2",
        READY_NODES,
        "aws eks list-pod-identity-associations --cluster-name platform --namespace apps --query 'associations[].serviceAccount' --output text",
      );
      expect(output).toBe("2\nworker\n");
    });

    withTools("two clusters in one app share no name and no state", async () => {
      const output = await inSandbox(
        folder,
        deploy("two-clusters"),
        "aws eks list-clusters --query 'sort(clusters)' --output text",
        'find "$EKSTACK_STATE_DIR" -name "*.tfstate" | wc -l',
      );
      expect(output.split(/\s+/)).toEqual(["blue", "green", "10", ""]);
    });

    withTools("a custom add-on runs beside ours, on IPv6, and the override reaches the resource", async () => {
      const output = await inSandbox(
        folder,
        deploy("custom-addon"),
        enter("typed"),
        READY_NODES,
        "helm list --all-namespaces --short --filter external",
        `grep -o 'usage_metrics": [a-z]*' "$EKSTACK_STATE_DIR/us-east-1/typed/vpc.tfstate"`,
      );
      expect(output).toBe('2\nexternal-secrets\nusage_metrics": true\n');
    });
  });
});

describe("the package, installed from git", () => {
  withTools("builds itself, and then builds a cluster", async () => {
    const folder = await install("from-git", `"git+file://${PACKAGE_ROOT}"`);
    expect(await sh(folder, `${INIT} ${ADMIN}; ekstack validate`)).toContain("cluster.yaml is valid");
    const output = await inSandbox(folder, "ekstack apply --yes >&2", "ekstack kubeconfig >&2", READY_NODES);
    expect(output).toBe("3\n");
  });
});
