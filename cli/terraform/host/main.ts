// The provider host: a process of its own, so that Terraform still has its providers while it saves its state after
// the command was killed. It leads a process group, which the providers are in.
import { once } from "node:events";
import { readFileSync } from "node:fs";
import type { Provider } from "../install";
import { clearFolder, socketOf, TYPES_FILE } from "./files";
import { startPlugin } from "./plugin";
import { Relay } from "./relay";

const folder = process.cwd();
const providers: readonly Provider[] = JSON.parse(process.argv[2] ?? "[]");

function end(): void {
  try {
    clearFolder(folder);
  } finally {
    process.kill(-process.pid, "SIGKILL");
  }
}

// The command and each run of Terraform hold the other end of this pipe.
process.stdin.on("close", end).resume();
process.on("uncaughtException", end);

const listening = providers.map((provider) => {
  const types = (): Set<string> => new Set(readFileSync(TYPES_FILE, "utf8").split("\n"));
  const relay = new Relay({ provider, types, start: () => startPlugin(provider) });
  if (provider.name === "aws") relay.warm();
  return once(relay.server().listen(socketOf(folder, provider)), "listening");
});
Promise.all(listening).then(() => process.stdout.end("ready\n"));
