import { spawn } from "node:child_process";
import { once } from "node:events";
import { type ClientHttp2Session, connect } from "node:http2";
import { createConnection } from "node:net";
import type { Provider } from "../install";
import { call, EMPTY, type Reply } from "./grpc";

/** What Terraform itself sets to start a provider. The cookie is a public constant, not a secret. */
const HANDSHAKE = {
  TF_PLUGIN_MAGIC_COOKIE: "d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2",
  PLUGIN_PROTOCOL_VERSIONS: "5,6",
};

/** Left on, a provider formats a trace of every call, which nobody reads. */
const LOGS = ["SDK", "SDK_PROTO", "SDK_MUX", "SDK_FRAMEWORK", "SDK_HELPER_SCHEMA", "PROVIDER", "AWS_BASE"];

export const HTTP2_LIMITS = { maxSessionMemory: 1024, settings: { initialWindowSize: 1 << 24 } };

/** One running process of a provider. */
export interface Plugin {
  call(path: string, body: Buffer): Promise<Reply>;
}

/** Its socket goes in the working folder, which only the user can enter: it serves whoever connects. */
export function startPlugin(provider: Provider): Plugin {
  const session = open(provider);
  session.catch(() => {}); // Whoever calls it reports the failure.
  return { call: async (path, body) => call(await session, path, body) };
}

async function open({ name, executable }: Provider): Promise<ClientHttp2Session> {
  const quiet = [...LOGS, `PROVIDER_${name.toUpperCase()}`].map((log) => [`TF_LOG_${log}`, "off"]);
  const env = { ...process.env, ...HANDSHAKE, ...Object.fromEntries(quiet), PLUGIN_UNIX_SOCKET_DIR: process.cwd() };
  const child = spawn(executable, [], { env, stdio: ["ignore", "pipe", "ignore"] });
  const [line] = await Promise.race([once(child.stdout, "data"), once(child, "exit")]);
  const socket = /^1\|\d+\|unix\|(.+?)\|grpc/.exec(String(line))?.[1];
  if (!socket) throw new Error("it did not start");
  child.stdout.resume();

  const session = connect("http://provider", { ...HTTP2_LIMITS, createConnection: () => createConnection(socket) });
  session.on("error", () => {});
  // It sends what it prints down this stream, and would block if nobody read it.
  call(session, "/plugin.GRPCStdio/StreamStdio", EMPTY).catch(() => {});
  return session;
}
