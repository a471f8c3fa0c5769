import { existsSync } from "node:fs";
import { Command } from "commander";
import { VERSION } from "../stacks/version";

export const program = new Command("ekstack")
  .description("Amazon EKS from one config file: plan, apply, find drift, roll nodes, upgrade and tear down.")
  .version(VERSION)
  .showSuggestionAfterError();

// A command's file only declares it. What it needs to run is loaded when it runs.
const COMMANDS =
  "init validate plan apply drift get status kubeconfig roll drain upgrade destroy unlock move-state convert adopt";
for (const name of COMMANDS.split(" ")) {
  if (existsSync(`${__dirname}/commands/${name}.js`)) require(`./commands/${name}.js`).register(program);
}
