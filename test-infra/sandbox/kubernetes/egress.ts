/**
 * Every connection that an API server opens, but for etcd's, is tunnelled to this socket and answered in this process.
 * So it never dials a Service, a pod, a node or a URL that somebody wrote into an object.
 */
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import { createServer as createTlsServer, type Server as TlsServer } from "node:https";
import { join } from "node:path";
import type { Duplex } from "node:stream";
import { json } from "node:stream/consumers";
import type {
  V1SubjectAccessReview,
  V1SubjectAccessReviewSpec,
  V1TokenReview,
  V1UserInfo,
} from "@kubernetes/client-node";

export interface Reviewer {
  authenticate(token: string): V1UserInfo | undefined;
  authorize(request: V1SubjectAccessReviewSpec): boolean;
}

export interface Egress {
  readonly socket: string;
  readonly authenticateUrl: string;
  readonly authorizeUrl: string;
  stop(): Promise<void>;
}

/** Only a name for the tunnel: nothing listens there. */
const REVIEWER_ADDRESS = "127.0.0.1:1";
const KUBELET_PORT = ":10250";

function reply(response: ServerResponse, status: number, body: object): void {
  response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
}

async function review(reviewer: Reviewer, request: IncomingMessage): Promise<object> {
  if (request.url?.startsWith("/authenticate")) {
    const asked = (await json(request)) as V1TokenReview;
    const user = reviewer.authenticate(asked.spec.token ?? "");
    return { ...asked, status: { authenticated: user !== undefined, user } };
  }
  const asked = (await json(request)) as V1SubjectAccessReview;
  return { ...asked, status: { allowed: reviewer.authorize(asked.spec) } };
}

/**
 * An aggregated API with a Ready pod answers discovery, and has no objects. One that did not answer would keep every
 * namespace from being deleted. The API server itself checks that there is a Ready pod.
 */
function serveAggregatedApi(request: IncomingMessage, response: ServerResponse): void {
  const [, groupVersion, resource] = /^\/apis\/([^/]+\/[^/?]+)(\/[^?]+)?/.exec(request.url ?? "") ?? [];
  if (!groupVersion) {
    reply(response, 404, {});
  } else if (resource) {
    reply(response, 200, { apiVersion: groupVersion, kind: "List", items: [] });
  } else {
    const resources = [
      { name: "nodes", kind: "NodeMetrics", namespaced: false, verbs: ["get", "list"] },
      { name: "pods", kind: "PodMetrics", namespaced: true, verbs: ["get", "list"] },
    ].filter(() => groupVersion.startsWith("metrics.k8s.io/"));
    reply(response, 200, { apiVersion: "v1", kind: "APIResourceList", groupVersion, resources });
  }
}

export async function startEgress(dir: string, reviewer: Reviewer): Promise<Egress> {
  const reviews = createServer((request, response) => {
    review(reviewer, request).then(
      (answer) => reply(response, 200, answer),
      (error: unknown) => reply(response, 500, { message: String(error) }),
    );
  });
  reviews.keepAliveTimeout = 0;
  let aggregated: TlsServer | undefined;
  const tunnels = new Set<Duplex>();

  const proxy = createServer().on("connect", (request: IncomingMessage, tunnel: Duplex) => {
    tunnels.add(tunnel);
    tunnel.on("error", () => tunnel.destroy()).on("close", () => tunnels.delete(tunnel));
    if (request.url?.endsWith(KUBELET_PORT)) {
      tunnel.end("HTTP/1.1 502 The sandbox's nodes run no containers\r\n\r\n");
      return;
    }
    tunnel.write("HTTP/1.1 200 OK\r\n\r\n");
    if (request.url === REVIEWER_ADDRESS) {
      reviews.emit("connection", tunnel);
      return;
    }
    aggregated ??= createTlsServer(
      { cert: readFileSync(join(dir, "apiserver.crt")), key: readFileSync(join(dir, "apiserver.key")) },
      serveAggregatedApi,
    );
    aggregated.emit("connection", tunnel);
  });
  const socket = join(dir, "egress");
  await once(proxy.listen(socket), "listening");

  return {
    socket,
    authenticateUrl: `http://${REVIEWER_ADDRESS}/authenticate`,
    authorizeUrl: `http://${REVIEWER_ADDRESS}/authorize`,
    async stop(): Promise<void> {
      for (const tunnel of tunnels) tunnel.destroy();
      await once(proxy.close(), "close");
    },
  };
}
