import { Command } from "commander";
import { VERSION } from "../stacks/version";
import * as adopt from "./commands/adopt";
import * as apply from "./commands/apply";
import * as convert from "./commands/convert";
import * as destroy from "./commands/destroy";
import * as drain from "./commands/drain";
import * as drift from "./commands/drift";
import * as get from "./commands/get";
import * as init from "./commands/init";
import * as kubeconfig from "./commands/kubeconfig";
import * as moveState from "./commands/move-state";
import * as plan from "./commands/plan";
import * as roll from "./commands/roll";
import * as status from "./commands/status";
import * as unlock from "./commands/unlock";
import * as upgrade from "./commands/upgrade";
import * as validate from "./commands/validate";

export const program = new Command("ekstack")
  .description("Amazon EKS from one config file: plan, apply, find drift, roll nodes, upgrade and tear down.")
  .version(VERSION)
  .showSuggestionAfterError();

// A command's file only declares it. What it needs to run is loaded when it runs.
const CHANGING = [init, validate, plan, apply, drift, get];
const RUNNING = [status, kubeconfig, roll, drain, upgrade, destroy];
const MOVING = [unlock, moveState, convert, adopt];
for (const command of [...CHANGING, ...RUNNING, ...MOVING]) command.register(program);
