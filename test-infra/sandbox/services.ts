/** Puts the sandbox's APIs together behind one port. */
import { randomUUID } from "node:crypto";
import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { IAMClient } from "@aws-sdk/client-iam";
import type { HttpRequest } from "./account/call";
import { Gateway, type Service } from "./account/gateway";
import { Identities, SECRET, SERVICE_KEY } from "./account/identities";
import { Machines } from "./account/machines";
import type { Moto } from "./account/moto";
import { jsonResponse } from "./account/protocol";
import { Scopes } from "./account/scopes";
import { Sts } from "./account/sts";
import { AutoScaling } from "./autoscaling";
import { ChartRepository } from "./charts";
import type { ControlApi } from "./controls";
import { discardCluster } from "./discard";
import { createEks } from "./eks";
import { DEFAULT_REGION } from "./environment";
import { freePort, startProcess } from "./processes";
import type { Sandbox } from "./sandbox";
import { listen } from "./server";
import type { AwsResponse, World } from "./world";

export async function startServices(dir: string, tools: string, moto: Moto): Promise<Sandbox> {
  const log = (message: string): void =>
    appendFileSync(join(dir, "logs/sandbox.log"), `${new Date().toISOString()} ${message}\n`);
  log("Started.");
  const server = await listen(route, log);
  const { endpoint } = server;
  // Not guessable, so that a web page cannot stop the sandbox, and a stale address never reaches another.
  const ownPath = `/_sandbox/${randomUUID()}`;

  const identities = new Identities();
  const scopes = new Scopes();
  const machines = new Machines(moto, (region, ids) => autoscaling.noticeEnded(region, ids));
  const world: World = {
    dir,
    log,
    freePort,
    start: (tool, args, logName) =>
      startProcess(join(tools, "bin", tool), args, join(dir, "logs", `${logName}.log`), {}),
    clientSettings: (region) => ({
      region,
      endpoint,
      credentials: { accessKeyId: SERVICE_KEY, secretAccessKey: SECRET },
    }),
    identify: (accessKeyId) => {
      const identity = identities.find(accessKeyId);
      return identity && !scopes.hasExpired(identity) ? identity : undefined;
    },
    machines: () => machines.running(),
  };
  const eks = createEks(world);
  const autoscaling: AutoScaling = new AutoScaling(world);
  const sts = new Sts(identities, new IAMClient(world.clientSettings(DEFAULT_REGION)));
  const ours: Record<string, Service> = { eks, sts, autoscaling, ec2: machines };
  const gateway = new Gateway(identities, scopes, (name) => ours[name] ?? moto);
  const charts = new ChartRepository(dir, join(tools, "bin/helm"));

  const stopping = new AbortController();
  const controls: ControlApi = {
    setFaults: async (scope, faults) => scopes.setFaults(scope, faults),
    calls: async (scope) => scopes.calls(scope),
    breakNewNodes: (cluster, on) => machines.breakNewNodes(cluster, on),
    publishImages: (region, version) => moto.ask("publish_images", region, version),
    discardCluster: (region, name) => discardCluster(world.clientSettings(region), name),
    stop: async () => void setTimeout(() => stopping.abort(), 50),
  };

  async function route(request: HttpRequest): Promise<AwsResponse> {
    if (!request.url.pathname.startsWith(`${ownPath}/`)) return gateway.handle(request);
    const [name, file = ""] = request.url.pathname.slice(ownPath.length + 1).split("/");
    if (name === "charts") return charts.serve(decodeURIComponent(file));
    const control = controls[name as keyof ControlApi] as (...args: unknown[]) => Promise<unknown>;
    return jsonResponse(await control(...JSON.parse(request.body.toString())));
  }

  return {
    dir,
    endpoint,
    controls: endpoint + ownPath,
    stopRequested: new Promise((resolve) => stopping.signal.addEventListener("abort", () => resolve())),
    async stop(): Promise<void> {
      await eks.stop();
      server.close();
    },
  };
}
