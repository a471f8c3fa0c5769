import type * as Library from "@kubernetes/client-node" with { "resolution-mode": "import" };
import { type ApiServer, Transport } from "./transport";

type TypedApi<T> = new (configuration: Library.Configuration) => T;

/** Any Kubernetes object, as the API server's own JSON. */
export interface KubernetesObject {
  readonly apiVersion: string;
  readonly kind: string;
  readonly metadata: {
    readonly name: string;
    readonly namespace?: string;
    readonly labels?: Record<string, string>;
    readonly annotations?: Record<string, string>;
    readonly resourceVersion?: string;
    readonly deletionTimestamp?: string;
    readonly finalizers?: readonly string[];
  };
  readonly [field: string]: unknown;
}

const PATCH_TYPES = {
  merge: "application/merge-patch+json",
  strategic: "application/strategic-merge-patch+json",
  json: "application/json-patch+json",
};

/**
 * One cluster's API. A refusal throws KubernetesError, and silence KubernetesUnreachable.
 *
 * The typed APIs are loaded on first use, which takes half a second. The methods that take a path need no
 * loading, and keep fields that the library's models do not know.
 */
export class Kubernetes {
  private readonly transport: Transport;

  constructor(server: ApiServer) {
    this.transport = new Transport(server);
  }

  get core(): Library.CoreV1Api {
    return this.typed((library) => library.CoreV1Api);
  }

  get apps(): Library.AppsV1Api {
    return this.typed((library) => library.AppsV1Api);
  }

  get policy(): Library.PolicyV1Api {
    return this.typed((library) => library.PolicyV1Api);
  }

  get<T = KubernetesObject>(path: string): Promise<T> {
    return this.json("GET", path);
  }

  /** Every item of a collection, a page at a time: `list("/api/v1/pods", { fieldSelector })`. */
  async list<T = KubernetesObject>(path: string, query: Record<string, string> = {}): Promise<T[]> {
    const items: T[] = [];
    const parameters = new URLSearchParams({ ...query, limit: "500" });
    for (;;) {
      const page = await this.get<{ items: T[]; metadata: { continue?: string } }>(`${path}?${parameters}`);
      items.push(...page.items);
      if (!page.metadata.continue) return items;
      parameters.set("continue", page.metadata.continue);
    }
  }

  create<T = KubernetesObject>(path: string, body: object): Promise<T> {
    return this.json("POST", path, body);
  }

  replace<T = KubernetesObject>(path: string, body: object): Promise<T> {
    return this.json("PUT", path, body);
  }

  patch<T = KubernetesObject>(path: string, body: object, type: keyof typeof PATCH_TYPES = "merge"): Promise<T> {
    return this.json("PATCH", path, body, PATCH_TYPES[type]);
  }

  async delete(path: string): Promise<void> {
    await this.transport.send({ method: "DELETE", path });
  }

  private async json<T>(method: string, path: string, body?: object, type = "application/json"): Promise<T> {
    const headers = { "Content-Type": type };
    const response = await this.transport.send({ method, path, headers, body: body && JSON.stringify(body) });
    return JSON.parse(response.body);
  }

  private typed<T>(choose: (library: typeof Library) => TypedApi<T>): T {
    const library: typeof Library = require("@kubernetes/client-node");
    const httpApi = library.wrapHttpLibrary({
      send: async (request) => {
        const { pathname, search } = new URL(request.getUrl());
        const { code, headers, body } = await this.transport.send({
          method: request.getHttpMethod(),
          path: pathname + search,
          headers: request.getHeaders(),
          body: request.getBody() as string | undefined,
        });
        return new library.ResponseContext(code, headers, {
          text: async () => body,
          binary: async () => Buffer.from(body),
        });
      },
    });
    const baseServer = new library.ServerConfiguration(this.transport.server.endpoint, {});
    return new (choose(library))(library.createConfiguration({ baseServer, httpApi }));
  }
}
