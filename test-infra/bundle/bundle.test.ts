import { execFileSync } from "node:child_process";
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { STACK_NAMES } from "../../stacks/layout";
import { PACKAGE_ROOT } from "../sandbox/paths";
import { exampleFile } from "../support/examples";

const folder = mkdtempSync(join(tmpdir(), "bundle-"));
afterAll(() => rmSync(folder, { recursive: true }));

function node(args: string[], env: object = {}): string {
  const options = { cwd: folder, env: { ...process.env, XDG_CACHE_HOME: join(folder, "cache"), ...env } };
  return execFileSync(process.execPath, args, options).toString();
}

test("the bundled app writes the same stacks as the library does", () => {
  const library = `const { App } = require(${JSON.stringify(require.resolve("cdktf"))});
    const { EksStacks, loadConfig } = require(${JSON.stringify(PACKAGE_ROOT)});
    const app = new App();
    new EksStacks(app, loadConfig());
    app.synth();`;
  const programs = { bundled: [join(PACKAGE_ROOT, "dist/stacks/app.js")], plain: ["-e", library] };
  const [bundled, plain] = Object.entries(programs).map(([name, args]) => {
    node(args, { EKSTACK_CONFIG: exampleFile("all-addons"), CDKTF_OUTDIR: name });
    const files = ["manifest.json", ...STACK_NAMES.map((stack) => `stacks/${stack}/cdk.tf.json`)];
    return files.map((file) => readFileSync(join(folder, name, file), "utf8"));
  });
  expect(bundled).toEqual(plain);
});

test("a changed bundle of the same length does not run the old one's cached code, and no cache is needed", () => {
  const launch = `require(${JSON.stringify(join(PACKAGE_ROOT, "dist/stacks/launch.js"))}).launch(process.cwd(), "test")`;
  const run = (word: string, env?: object) => {
    writeFileSync(join(folder, "bundle.js"), `//${word.repeat(32)}\nprocess.stdout.write("${word}")`);
    return node(["-e", launch], env);
  };
  expect([run("a"), run("a"), run("b")]).toEqual(["a", "a", "b"]);
  expect(readdirSync(join(folder, "cache/ekstack/code")).filter((name) => name.endsWith("-test"))).toHaveLength(2);
  expect(run("c", { XDG_CACHE_HOME: join(folder, "bundle.js") })).toBe("c");
});
