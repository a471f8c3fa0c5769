import { once } from "node:events";
import { createServer, type IncomingMessage, type Server, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { Kubernetes } from "./client";
import { ifExists, KubernetesUnreachable } from "./errors";

// Plain HTTP spares these tests a certificate. TLS is covered on the sandbox.
jest.mock("node:https", () => require("node:http"));

let server: Server;
afterEach(() => {
  server.closeAllConnections();
  server.close();
});

type Answer = [code: number, body: object] | "reset";

async function serve(...answers: Answer[]) {
  const seen: IncomingMessage[] = [];
  server = createServer((request: IncomingMessage, response: ServerResponse) => {
    const answer = answers[Math.min(seen.length, answers.length - 1)];
    seen.push(request);
    if (answer === "reset") request.socket.destroy();
    else response.writeHead(answer[0], { "content-type": "application/json" }).end(JSON.stringify(answer[1]));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  let made = 1;
  const kubernetes = new Kubernetes({
    endpoint: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    certificateAuthority: "",
    tokens: async (fresh) => `token-${fresh ? ++made : made}`,
    advice: { unreachable: "Check the CIDRs.", unauthorized: "Add an admin." },
    backoffMs: 1,
  });
  return { kubernetes, seen };
}

test("an expired token is replaced without failing the call", async () => {
  const { kubernetes, seen } = await serve([401, {}], [200, { kind: "Node" }]);
  expect(await kubernetes.get("/api/v1/nodes/a")).toEqual({ kind: "Node" });
  expect(seen.map((request) => request.headers.authorization)).toEqual(["Bearer token-1", "Bearer token-2"]);
});

test("a caller that the cluster does not know is told how to get access", async () => {
  const { kubernetes } = await serve([401, {}]);
  await expect(kubernetes.get("/version")).rejects.toThrow(/does not know you\. Add an admin\./);
});

test("a read outlasts throttling, a server error and a dropped connection", async () => {
  const { kubernetes } = await serve([429, {}], [503, {}], "reset", [200, { major: "1" }]);
  expect(await kubernetes.get("/version")).toEqual({ major: "1" });
});

test("an API that is down gives its address, the cause and what to check", async () => {
  const { kubernetes } = await serve();
  server.close();
  const error = await kubernetes.get("/version").catch((thrown) => thrown);
  expect(error).toBeInstanceOf(KubernetesUnreachable);
  expect(error.message).toMatch(/at http:\/\/127\.0\.0\.1:\d+ \(connect ECONNREFUSED .*\)\. Check the CIDRs\./);
});

test("a disruption budget's refusal reaches the caller at once", async () => {
  const { kubernetes, seen } = await serve([429, { message: "Cannot evict pod" }]);
  await expect(kubernetes.create("/api/v1/namespaces/a/pods/b/eviction", {})).rejects.toMatchObject({
    code: 429,
    status: { message: "Cannot evict pod" },
  });
  expect(seen).toHaveLength(1);
});

test("a creation that may have gone through is not sent twice", async () => {
  const { kubernetes, seen } = await serve("reset");
  await expect(kubernetes.create("/api/v1/namespaces", {})).rejects.toThrow(KubernetesUnreachable);
  expect(seen).toHaveLength(1);
});

test("a list follows every page", async () => {
  const { kubernetes, seen } = await serve(
    [200, { items: [1, 2], metadata: { continue: "next" } }],
    [200, { items: [3], metadata: {} }],
  );
  expect(await kubernetes.list("/api/v1/pods", { labelSelector: "a=b" })).toEqual([1, 2, 3]);
  expect(seen[1].url).toBe("/api/v1/pods?labelSelector=a%3Db&limit=500&continue=next");
});

test("a missing object is not an error, but a forbidden one is", async () => {
  const { kubernetes } = await serve([404, {}], [403, { message: 'User "x" cannot get resource "secrets"' }]);
  expect(await ifExists(kubernetes.get("/a"))).toBeUndefined();
  await expect(ifExists(kubernetes.get("/a"))).rejects.toThrow(/cannot get resource "secrets" Add an admin\./);
});
