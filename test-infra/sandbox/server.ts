import { once } from "node:events";
import { createServer, type IncomingMessage } from "node:http";
import type { AddressInfo } from "node:net";
import { buffer } from "node:stream/consumers";
import type { HttpRequest } from "./account/call";
import type { AwsResponse } from "./world";

export interface Server {
  readonly endpoint: string;
  close(): void;
}

/** Serves HTTP on a free loopback port. */
export async function listen(
  handle: (request: HttpRequest) => Promise<AwsResponse>,
  log: (message: string) => void,
): Promise<Server> {
  async function answer(incoming: IncomingMessage): Promise<AwsResponse> {
    const { method = "GET", url: target = "/", headers } = incoming;
    try {
      return await handle({ method, target, url: new URL(endpoint + target), headers, body: await buffer(incoming) });
    } catch (error) {
      log(`${method} ${target}: ${(error as Error).stack}`);
      return { status: 500, headers: {}, body: String(error) };
    }
  }
  // An idle connection is never closed: a client may be about to use it, and not every client then retries.
  const server = createServer({ keepAliveTimeout: 0 }, async (incoming, outgoing) => {
    const { status, headers, body } = await answer(incoming);
    outgoing.writeHead(status, headers).end(body);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const endpoint = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return { endpoint, close: () => server.close().closeAllConnections() };
}
