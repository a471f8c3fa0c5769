// The second half of the build. Finding and compiling 700 files took longer than the work that they do, so the
// command and the cdktf app each become one file. The library stays as the compiler wrote it, on the user's cdktf.
import { createHash } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { build, type Plugin } from "esbuild";
import { PACKAGE_ROOT } from "../sandbox/paths";
import { notices } from "./notices";

/** Two parts of cdktf that cost a third of a synth, and that a config has no use for. */
const lighterCdktf: Plugin = {
  name: "lighter-cdktf",
  setup(bundler): void {
    // For zipping assets. Our stacks zip nothing.
    bundler.onLoad({ filter: /node_modules.archiver.index\.js$/ }, () => ({ contents: "" }));
    // Where in a program each token was made.
    bundler.onLoad({ filter: /cdktf.lib.tokens.private.stack-trace\.js$/ }, () => ({
      contents: "exports.captureStackTrace = () => [];",
    }));
  },
};

async function bundle(folder: string): Promise<string[]> {
  const { outputFiles, metafile } = await build({
    absWorkingDir: PACKAGE_ROOT,
    entryPoints: [`dist/${folder}/main.js`],
    bundle: true,
    platform: "node",
    target: "node20",
    minifyWhitespace: true,
    lineLimit: 200,
    // Large, and each needed by few commands.
    external: ["ekstack", "@aws-sdk/*", "@smithy/*", "@kubernetes/*", "@inquirer/*"],
    plugins: [lighterCdktf],
    metafile: true,
    write: false,
  });
  const code = outputFiles.map(({ text }) => text.replace(/^#!.*/, "")).join("");
  const id = createHash("sha256").update(code).digest("hex").slice(0, 32);
  writeFileSync(join(PACKAGE_ROOT, "dist", folder, "bundle.js"), `//${id} Licences: ../NOTICES.txt\n${code}`);
  return Object.keys(metafile.inputs);
}

Promise.all(["cli", "stacks"].map(bundle)).then((inputs) => {
  writeFileSync(join(PACKAGE_ROOT, "dist/NOTICES.txt"), notices(inputs.flat()));
});
