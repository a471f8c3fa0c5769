/**
 * Just enough of a Kubernetes client: JSON in, JSON out, and watches. The official one takes a second to load and
 * rebuilds every object that it reads, and one process here plays hundreds of kubelets.
 */
import type { IncomingMessage } from "node:http";
import { Agent, request } from "node:https";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import type { KubernetesObject } from "@kubernetes/client-node";

export class KubeError extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

/** For a call on an object that something else may have just removed or changed; the next event tries again. */
export function ignoreRace(error: unknown): undefined {
  if (error instanceof KubeError && (error.status === 404 || error.status === 409)) return undefined;
  throw error;
}

export const nameOf = (object: KubernetesObject): string => object.metadata?.name ?? "";

export const keyOf = (object: KubernetesObject): string =>
  [object.metadata?.namespace, nameOf(object)].filter(Boolean).join("/");

export function pathOf(object: KubernetesObject): string {
  const root = object.apiVersion === "v1" ? "/api/v1" : `/apis/${object.apiVersion}`;
  const namespace = object.metadata?.namespace ? `/namespaces/${object.metadata.namespace}` : "";
  const plural = `${object.kind?.toLowerCase().replace(/y$/, "ie").replace(/ss$/, "sse")}s`;
  return `${root}${namespace}/${plural}/${nameOf(object)}`;
}

export class KubeClient {
  private readonly agent: Agent;
  private closed = false;

  constructor(
    private readonly server: string,
    ca: string,
    private readonly token: string,
  ) {
    this.agent = new Agent({ ca, keepAlive: true, maxSockets: 32 });
  }

  async call<T>(method: string, path: string, body?: object, type = "application/json"): Promise<T> {
    const answer = await text(await this.send(method, path, body, type));
    return (answer.startsWith("{") ? JSON.parse(answer) : answer) as T;
  }

  get<T>(path: string): Promise<T | undefined> {
    return this.call<T>("GET", path).catch(ignoreRace);
  }

  async apply<T extends KubernetesObject>(object: T, manager = "eks", force = true): Promise<void> {
    const path = `${pathOf(object)}?fieldManager=${manager}&force=${force}`;
    await this.call("PATCH", path, object, "application/apply-patch+yaml");
  }

  async patch(path: string, patch: object): Promise<void> {
    await this.call("PATCH", path, patch, "application/merge-patch+json").catch(ignoreRace);
  }

  async remove(path: string, options?: object): Promise<void> {
    await this.call("DELETE", path, options).catch(ignoreRace);
  }

  /** A map of a collection's objects, by `keyOf`, that stays current until the client closes. */
  async mirror<T extends KubernetesObject>(path: string, changed: () => void): Promise<ReadonlyMap<string, T>> {
    const objects = new Map<string, T>();
    const list = async (): Promise<string> => {
      type List = { apiVersion: string; kind: string; items: T[]; metadata: { resourceVersion: string } };
      const { apiVersion, kind, items, metadata } = await this.call<List>("GET", path);
      objects.clear();
      for (const item of items) objects.set(keyOf(item), { ...item, apiVersion, kind: kind.replace(/List$/, "") });
      return metadata.resourceVersion;
    };
    const watch = async (version: string): Promise<void> => {
      const input = await this.send(
        "GET",
        `${path}${path.includes("?") ? "&" : "?"}watch=1&resourceVersion=${version}`,
      );
      for await (const line of createInterface({ input })) {
        const { type, object } = JSON.parse(line) as { type: string; object: T };
        if (type === "ERROR") return;
        if (type === "DELETED") objects.delete(keyOf(object));
        else objects.set(keyOf(object), object);
        changed();
      }
    };
    const follow = async (first: string): Promise<void> => {
      for (let version = first; !this.closed; changed()) {
        // The server ends every watch sooner or later; a fresh list makes up for whatever was missed.
        await watch(version).catch(() => undefined);
        await sleep(1000, undefined, { ref: false });
        if (!this.closed) version = await list().catch(() => version);
      }
    };
    void follow(await list());
    return objects;
  }

  close(): void {
    this.closed = true;
    this.agent.destroy();
  }

  private async send(method: string, path: string, body?: object, type = "application/json"): Promise<IncomingMessage> {
    const payload = body ? JSON.stringify(body) : "";
    const headers = {
      authorization: `Bearer ${this.token}`,
      "content-type": type,
      "content-length": Buffer.byteLength(payload),
      "user-agent": "eks",
    };
    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      request(this.server + path, { method, headers, agent: this.agent }, resolve)
        .on("error", reject)
        .end(payload);
    });
    const status = response.statusCode ?? 500;
    if (status >= 300) throw new KubeError(status, `${method} ${path}: ${await text(response)}`);
    return response;
  }
}
