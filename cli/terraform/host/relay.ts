import { createServer, type Http2Server } from "node:http2";

import { cached } from "../cache";
import type { Provider } from "../install";
import { answer, EMPTY, FRAMING, framed, OK, type Reply, requestOf, UNAVAILABLE, UNIMPLEMENTED } from "./grpc";
import { HTTP2_LIMITS, type Plugin } from "./plugin";
import { configurationIn, mayBeCached, onlyIdentities, onlyTypes } from "./schema";

/**
 * A call that is cut off after AWS has acted on it leaves a resource that no state knows. Most take under a second,
 * and GitHub Actions kills a cancelled job after ten.
 */
const GRACE_MS = 4_000;

export interface RelayOptions {
  readonly provider: Pick<Provider, "name" | "checksum">;
  readonly start: () => Plugin;
  /** The types that Terraform may meet. */
  readonly types: () => ReadonlySet<string>;
}

/** What a connection from Terraform has been given. */
interface Client {
  plugin?: Plugin;
  /** How many of its calls the provider is working on. */
  inFlight: number;
}

/**
 * Stands between Terraform and a provider for a whole command, and passes on every call but three: the schema is cut
 * to the types in use, each configuration gets one process, and a stop leaves calls in flight time to end.
 */
export class Relay {
  private first?: Plugin;
  private readonly configured = new Map<string, { plugin: Plugin; reply: Promise<Reply> }>();
  private readonly schemas = new Map<string, Promise<Buffer>>();

  constructor(private readonly options: RelayOptions) {}

  /** The process for calls that need no configuration. It is also given the first one. */
  warm(): Plugin {
    this.first ??= this.options.start();
    return this.first;
  }

  server(): Http2Server {
    return createServer(HTTP2_LIMITS).on("session", (session) => {
      const client: Client = { inFlight: 0 };
      session.on("stream", (stream, { ":path": path = "" }) => {
        stream.on("error", () => {});
        const reply = path.startsWith("/tfplugin")
          ? requestOf(stream).then((body) => this.handle(client, path, body))
          : Promise.resolve({ body: Buffer.alloc(0), status: UNIMPLEMENTED });
        reply.catch((error: Error) => this.failure(error)).then((result) => answer(stream, result));
      });
    });
  }

  private async handle(client: Client, path: string, body: Buffer): Promise<Reply> {
    const ok = (message: Buffer): Reply => ({ body: framed(message), status: OK });
    switch (path.slice(path.lastIndexOf("/") + 1)) {
      case "GetSchema":
      case "GetProviderSchema": {
        const schema = await this.schema(path, body);
        if (!mayBeCached(schema)) await this.warm().call(path, body);
        return ok(onlyTypes(schema, this.options.types()));
      }
      case "GetResourceIdentitySchemas":
        return ok(onlyIdentities(await this.schema(path, body), this.options.types()));
      case "Configure":
      case "ConfigureProvider":
        return this.configure(client, path, body);
      case "Stop":
      case "StopProvider":
        // The process is shared: with nothing left to stop, this would only cut off the next run's calls.
        setTimeout(() => client.inFlight > 0 && client.plugin?.call(path, body).catch(() => {}), GRACE_MS).unref();
        return { body: EMPTY, status: OK };
      default:
        client.inFlight++;
        return (client.plugin ?? this.warm()).call(path, body).finally(() => client.inFlight--);
    }
  }

  /** A process holds one configuration, so it is never given a second. */
  private configure(client: Client, path: string, body: Buffer): Promise<Reply> {
    const key = configurationIn(body.subarray(FRAMING));
    let known = this.configured.get(key);
    if (!known) {
      const plugin = this.configured.size === 0 ? this.warm() : this.options.start();
      known = { plugin, reply: plugin.call(path, body) };
      this.configured.set(key, known);
    }
    client.plugin = known.plugin;
    return known.reply;
  }

  private schema(path: string, body: Buffer): Promise<Buffer> {
    const ask = async (): Promise<Buffer> => {
      const reply = await this.warm().call(path, body);
      if (reply.status === UNIMPLEMENTED) return Buffer.alloc(0);
      if (reply.status !== OK) throw new Error("it gave no schema");
      return reply.body.subarray(FRAMING);
    };
    const schema = this.schemas.get(path) ?? cached("schemas", [this.options.provider.checksum, path], ask);
    this.schemas.set(path, schema);
    return schema;
  }

  private failure({ message }: Error): Reply {
    const text = `The ${this.options.provider.name} provider failed: ${message}. Set EKSTACK_PLAIN_TERRAFORM=1 to see why.`;
    return { body: Buffer.alloc(0), status: UNAVAILABLE, message: encodeURI(text) };
  }
}
