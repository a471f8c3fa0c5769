import { once } from "node:events";
import type { IncomingMessage } from "node:http";
import { Agent, request } from "node:https";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { KubernetesError, KubernetesUnreachable, type Status } from "./errors";
import type { TokenSource } from "./token";

export interface ApiServer {
  readonly endpoint: string;
  /** In PEM. The only authority that is trusted. */
  readonly certificateAuthority: string;
  readonly tokens: TokenSource;
  /** What to try when it does not answer, and when it does not know the caller. */
  readonly advice: { readonly unreachable: string; readonly unauthorized: string };
  /**
   * The first wait before a retry. Later ones double.
   * @default 500
   */
  readonly backoffMs?: number;
}

export interface ApiRequest {
  readonly method: string;
  /** With its query. */
  readonly path: string;
  readonly headers?: Record<string, string>;
  readonly body?: string;
}

export interface ApiResponse {
  readonly code: number;
  readonly headers: Record<string, string>;
  readonly body: string;
}

const ATTEMPTS = 4;
const CONNECT_MS = 4_000;
// Longer than the API server's own limit for a request, so that its error wins.
const SILENCE_MS = 65_000;

/** Carries every call to one API server: with a live token, a few retries, and no wait without an end. */
export class Transport {
  private readonly agent: Agent;

  constructor(readonly server: ApiServer) {
    this.agent = new Agent({ ca: server.certificateAuthority, keepAlive: true, maxSockets: 16, timeout: CONNECT_MS });
  }

  async send(call: ApiRequest): Promise<ApiResponse> {
    const { endpoint, tokens, advice, backoffMs = 500 } = this.server;
    let refused = false;
    for (let attempt = 1; ; attempt++) {
      const token = await tokens(refused);
      const answer = await this.exchange(call, token).catch((error: NodeJS.ErrnoException) => ({ error }));
      if ("error" in answer) {
        if (attempt === ATTEMPTS || !repeatable(call)) {
          const cause = answer.error.message || answer.error.code;
          throw new KubernetesUnreachable(
            `Cannot reach the Kubernetes API at ${endpoint} (${cause}). ${advice.unreachable}`,
          );
        }
      } else {
        if (answer.code < 300) return answer;
        refused = answer.code === 401;
        if (attempt === ATTEMPTS || !worthRetrying(call, answer.code)) throw this.refusal(call, answer);
      }
      await sleep(backoffMs * 2 ** (attempt - 1));
    }
  }

  private async exchange({ method, path, headers, body }: ApiRequest, token: string): Promise<ApiResponse> {
    const outgoing = request(new URL(path, this.server.endpoint), {
      method,
      agent: this.agent,
      headers: {
        Accept: "application/json",
        "User-Agent": "ekstack",
        ...headers,
        // Node would send a DELETE's body without a length.
        "Content-Length": Buffer.byteLength(body ?? ""),
        Authorization: `Bearer ${token}`,
      },
    });
    // The agent's short timeout holds until the socket has connected.
    outgoing.setTimeout(SILENCE_MS, () => outgoing.destroy(new Error("timed out")));
    const [incoming] = (await once(outgoing.end(body), "response")) as [IncomingMessage];
    // From here on a broken connection fails the body, which is awaited below.
    outgoing.on("error", (error) => incoming.destroy(error));
    return {
      code: incoming.statusCode ?? 0,
      headers: incoming.headers as Record<string, string>,
      body: await text(incoming),
    };
  }

  private refusal({ method, path }: ApiRequest, { code, headers, body }: ApiResponse): Error {
    const { endpoint, advice } = this.server;
    if (code === 401) {
      return new KubernetesUnreachable(`The Kubernetes API at ${endpoint} does not know you. ${advice.unauthorized}`);
    }
    const status: Status = headers["content-type"]?.includes("json") ? JSON.parse(body) : { message: body.trim() };
    const fix = code === 403 && status.message?.includes(" cannot ") ? ` ${advice.unauthorized}` : "";
    return new KubernetesError(code, status, `Kubernetes ${method} ${path.split("?")[0]}: ${status.message}${fix}`);
  }
}

const isEviction = (call: ApiRequest): boolean => /\/eviction(\?|$)/.test(call.path);

/** Whether sending it twice does no more than sending it once. */
const repeatable = (call: ApiRequest): boolean => call.method !== "POST" || isEviction(call);

function worthRetrying(call: ApiRequest, code: number): boolean {
  // An eviction's 429 is a disruption budget speaking, which the caller must hear of.
  if (code === 429) return !isEviction(call);
  return code === 401 || (code >= 500 && repeatable(call));
}
