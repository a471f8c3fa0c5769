/** A sandbox that keeps running between commands: `up`, `env` and `down`. */
import { fork } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, openSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { userCache } from "../../stacks/launch";
import { banner } from "./banner";
import { Controls } from "./controls";
import { type Address, environmentIn, shellQuote } from "./environment";
import { installTools } from "./tools";

function fileOf(name: string, extension: string): string {
  return userCache("running", `${encodeURIComponent(name)}.${extension}`);
}

async function find(name: string): Promise<Address | undefined> {
  if (!existsSync(fileOf(name, "json"))) return undefined;
  const address = JSON.parse(readFileSync(fileOf(name, "json"), "utf8")) as Address;
  return (await new Controls(address.controls).isUp()) ? address : undefined;
}

export async function up(name: string): Promise<void> {
  const address = (await find(name)) ?? (await startDaemon(name));
  const flag = name === "default" ? "" : ` --name ${shellQuote(name)}`;
  console.error(banner(address));
  console.error(`Enter it with: eval "$(ekstack-sandbox env${flag})"\nStop it with:  ekstack-sandbox down${flag}`);
}

async function startDaemon(name: string): Promise<Address> {
  await installTools();
  const logFile = fileOf(name, "log");
  mkdirSync(dirname(logFile), { recursive: true });
  const log = openSync(logFile, "w");
  const daemon = fork(join(__dirname, "main.js"), ["serve", "--name", name], {
    detached: true,
    stdio: ["ignore", log, log, "ipc"],
  });
  await Promise.race([once(daemon, "message"), once(daemon, "exit")]);
  if (daemon.connected) daemon.disconnect();
  daemon.unref();
  const address = await find(name);
  if (!address) throw new Error(readFileSync(logFile, "utf8").trim());
  return address;
}

/** The process behind `up`. */
export async function serve(name: string): Promise<void> {
  // Until it is ready, this process belongs to `up`: Ctrl-C there must end it.
  const abandon = (): never => process.exit(1);
  process.once("disconnect", abandon);
  const { startSandbox } = await import("./sandbox.js");
  const sandbox = await startSandbox();
  // Of two `up` at once, the slower one gives way.
  if (!(await find(name))) {
    const { dir, endpoint, controls } = sandbox;
    writeFileSync(fileOf(name, "json"), JSON.stringify({ dir, endpoint, controls }), { mode: 0o600 });
    process.off("disconnect", abandon);
    process.send?.("ready");
    await sandbox.stopRequested;
  }
  await sandbox.stop();
}

/** Lines for a POSIX shell that take it into the sandbox. */
export async function env(name: string): Promise<string> {
  const address = await find(name);
  if (!address) throw new Error(`No sandbox named "${name}" is running. Start it with: ekstack-sandbox up`);
  const inside = environmentIn(address, process.env);
  const removed = Object.keys(process.env).filter((key) => !(key in inside));
  const changed = Object.entries(inside).filter(([key, value]) => process.env[key] !== value);
  return [
    ...removed.map((key) => `unset ${shellQuote(key)}`),
    ...changed.map(([key, value = ""]) => `export ${key}=${shellQuote(value)}`),
  ].join("\n");
}

export async function down(name: string): Promise<void> {
  const address = await find(name);
  if (address) {
    await new Controls(address.controls).stop();
    // Removing its folder is the last thing that a sandbox does.
    for (let tries = 0; existsSync(address.dir) && tries < 600; tries++) await setTimeout(50);
  }
  rmSync(fileOf(name, "json"), { force: true });
  const stopped = "The sandbox has stopped. A shell that entered it keeps its settings: open a new one to reach AWS.";
  console.error(address ? stopped : `No sandbox named "${name}" is running.`);
}
