import { once } from "node:events";
import { type IncomingMessage, request } from "node:http";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { setTimeout } from "node:timers/promises";
import pLimit from "p-limit";
import { asset } from "../paths";
import { freePort, type Process, startProcess } from "../processes";
import type { AwsResponse } from "../world";
import type { Call } from "./call";
import { AwsError } from "./protocol";

/** moto, with the mends of ../moto, as a process. */
export class Moto {
  // moto has no locks, so two calls at once can corrupt it, and both win a conditional put.
  private readonly oneAtATime = pLimit(1);

  private constructor(
    private readonly port: number,
    readonly process: Process,
  ) {}

  static async start(tools: string, logs: string): Promise<Moto> {
    const port = await freePort();
    const args = ["-B", asset("moto/server.py"), String(port)];
    const env = { MOTO_IAM_LOAD_MANAGED_POLICIES: "true", MOTO_EC2_LOAD_DEFAULT_AMIS: "false", PYTHONNOUSERSITE: "1" };
    return new Moto(port, startProcess(join(tools, "bin/python"), args, join(logs, "moto.log"), env));
  }

  async ready(): Promise<void> {
    const died = this.process.exited.then(() => "died");
    for (;;) {
      const attempt = this.ask("ping").catch(() => setTimeout(50, "not yet"));
      const outcome = await Promise.race([attempt, died]);
      if (outcome === "died") throw new Error(`moto did not start:\n${this.process.lastLines()}`);
      if (outcome !== "not yet") return;
    }
  }

  async handle(call: Call): Promise<AwsResponse> {
    const { expect: _answered, "transfer-encoding": _undone, ...headers } = call.headers;
    const send = (): Promise<AwsResponse> => this.send(call.method, call.target, headers, call.body);
    // A long poll would hold up everyone else.
    const response = await (call.action === "ReceiveMessage" ? send() : this.oneAtATime(send));
    if (response.status !== 500) return response;
    // As a 500, a client would retry it for minutes.
    throw new AwsError("SandboxCannotAnswer", `moto failed on ${call.service}:${call.action}: ${response.body}`);
  }

  /** Calls one of the functions that moto/server.py adds. */
  async ask<Answer>(name: string, ...args: unknown[]): Promise<Answer> {
    const body = Buffer.from(JSON.stringify(args));
    const response = await this.oneAtATime(() => this.send("POST", `/_sandbox/${name}`, {}, body));
    if (response.status !== 200) throw new Error(`moto failed on ${name}: ${response.body}`);
    return JSON.parse(response.body.toString()) as Answer;
  }

  private async send(method: string, path: string, sent: Call["headers"], body: Buffer): Promise<AwsResponse> {
    const headers = { ...sent, "content-length": body.length, connection: "close" };
    const outgoing = request({ host: "127.0.0.1", port: this.port, method, path, headers, agent: false }).end(body);
    const [response] = (await once(outgoing, "response")) as [IncomingMessage];
    const { connection: _closed, "transfer-encoding": _undone, ...kept } = response.headers;
    return {
      status: response.statusCode ?? 500,
      headers: kept as Record<string, string>,
      body: await buffer(response),
    };
  }
}
