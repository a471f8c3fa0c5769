/** The part of `npm start` that runs inside the sandbox. */
import { execFileSync, spawn } from "node:child_process";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { stripVTControlCharacters } from "node:util";
import { note, step } from "../../cli/ui";
import { defaultConfigFile, loadConfig } from "../../config/load";
import { exitStatus } from "../sandbox/processes";

/** cdktf prints every plan in full, some thousands of lines. This shows what Terraform is at, and each stack's end. */
async function deploy(): Promise<void> {
  await step("cdktf deploy '*'", async (report) => {
    const args = ["deploy", "*", "--auto-approve", "--output", join(tmpdir(), "cdktf.out")];
    const child = spawn("cdktf", args, { stdio: ["ignore", "pipe", "pipe"] });
    const lines: string[] = [];
    let stack = "";
    for (const stream of [child.stdout, child.stderr]) {
      createInterface(stream).on("line", (text) => {
        const line = stripVTControlCharacters(text);
        lines.push(line);
        // cdktf names the stack only on the first line of each piece of output.
        stack = /^(\S+) {2}/.exec(line)?.[1] ?? stack;
        const type = /([a-z_0-9]+)\.\S+: Creating\.\.\./.exec(line)?.[1];
        const total = /complete! Resources: (\d+ \w+)/.exec(line)?.[1];
        if (type && process.stderr.isTTY) report(`${stack}: ${type}`);
        if (total) note(`  ${stack}: ${total}`);
      });
    }
    if ((await exitStatus(child)) !== 0) throw new Error(lines.slice(-40).join("\n"));
  });
}

function showCommand(program: string, ...args: string[]): void {
  console.log(`\n$ ${program} ${args.join(" ")}`);
  execFileSync(program, args, { stdio: "inherit" });
}

async function tour(): Promise<void> {
  const { name } = loadConfig(defaultConfigFile());
  await deploy();
  showCommand("aws", "eks", "update-kubeconfig", "--name", name);
  showCommand("kubectl", "get", "nodes", "--label-columns", "ekstack.io/node-group,topology.kubernetes.io/zone");
  showCommand("kubectl", "get", "deployments,daemonsets", "--all-namespaces");
  showCommand("ekstack", "destroy", "--yes");
}

tour().catch((error: Error) => {
  console.error(error.message);
  process.exitCode = 1;
});
