/** `npm start`: the basic example's whole life, on the sandbox. */
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { PACKAGE_ROOT } from "../sandbox/paths";
import { run } from "../sandbox/run";
import { NO_INSTALLER, toolsAvailable } from "../sandbox/tools";

const EXAMPLE = "examples/basic/cluster.yaml";

const ON_AWS = `
To do the same on AWS, with Terraform 1.11 or later and the aws CLI on your PATH:
  1. cp ${EXAMPLE} cluster.yaml
  2. In it, set aws.accountId, access.admins (your role) and cluster.publicAccessCidrs (your address).
  3. npx cdktf deploy '*'`;

async function main(): Promise<number> {
  process.chdir(PACKAGE_ROOT);
  process.env.EKSTACK_CONFIG = EXAMPLE;
  if (!toolsAvailable()) {
    execFileSync(process.execPath, [join(PACKAGE_ROOT, "dist/stacks/app.js")], { stdio: "inherit" });
    console.log(`Synthesized the five stacks of ${EXAMPLE} into cdktf.out/stacks, and deployed nothing.`);
    console.log(`${NO_INSTALLER}\n${ON_AWS}`);
    return 0;
  }
  const status = await run(process.execPath, [join(__dirname, "tour.js")]);
  if (status === 0) console.log(ON_AWS);
  return status;
}

main().then(
  (status) => process.stdout.write("", () => process.exit(status)),
  (error: Error) => {
    console.error(error.message);
    process.exit(1);
  },
);
