#!/usr/bin/env node
import { Command, Option } from "commander";
import { down, env, serve, up } from "./daemon";

const program = new Command("ekstack-sandbox")
  .description("A local AWS and EKS on loopback, to rehearse on.")
  .enablePositionalOptions()
  .showHelpAfterError();

function command(name: string, description: string, example: string): Command {
  return program.command(name).description(description).addHelpText("after", `\nExample:\n  ${example}`);
}

const name = new Option("--name <name>", "which sandbox, when you keep several").default("default");

command("run", "Run a command in a fresh sandbox, then stop it", "ekstack-sandbox run -- ekstack apply --yes")
  .argument("<command>")
  .argument("[arguments...]")
  .passThroughOptions()
  .action(async (file: string, args: string[]) => {
    const { run } = await import("./run.js");
    process.exitCode = await run(file, args);
  });

command("up", "Start a sandbox that keeps running", "ekstack-sandbox up")
  .addOption(name)
  .action((options: { name: string }) => up(options.name));

command("env", "Print the settings that take a shell into it", 'eval "$(ekstack-sandbox env)"')
  .addOption(name)
  .action(async (options: { name: string }) => console.log(await env(options.name)));

command("down", "Stop it, and forget all that it held", "ekstack-sandbox down")
  .addOption(name)
  .action((options: { name: string }) => down(options.name));

program
  .command("serve", { hidden: true })
  .addOption(name)
  .action((options: { name: string }) => serve(options.name));

program.parseAsync().then(
  // Exiting is what releases the watchers of anything that is still running.
  () => process.stdout.write("", () => process.exit()),
  (error: Error) => {
    console.error(error.message);
    process.exit(1);
  },
);
