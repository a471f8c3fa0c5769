/** etcd, the API server, the scheduler and the controller manager of one cluster: real, on loopback, and frugal. */
import { generateKeyPairSync, randomUUID } from "node:crypto";
import { mkdir, mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Child, World } from "../world";
import { KubeClient } from "./client";
import { type Egress, type Reviewer, startEgress } from "./egress";

export interface ControlPlaneProps {
  readonly name: string;
  readonly serviceCidr: string;
  readonly issuer: string;
  readonly reviewer: Reviewer;
}

export interface ControlPlane {
  readonly endpoint: string;
  /** PEM, in base64, as EKS gives it. */
  readonly certificateAuthority: string;
  readonly client: KubeClient;
  stop(): Promise<void>;
}

const CONTROLLERS = `clusterrole-aggregation cronjob daemonset deployment disruption endpoints endpointslice
  garbage-collector job namespace node-lifecycle persistentvolume-binder persistentvolume-protection
  persistentvolumeclaim-protection replicaset root-ca-certificate-publisher serviceaccount serviceaccount-token
  statefulset taint-eviction ttl-after-finished`.split(/\s+/);

const START_LIMIT_MS = 180_000;

function kubeconfig(cluster: object, user: object = {}): string {
  return JSON.stringify({
    apiVersion: "v1",
    kind: "Config",
    clusters: [{ name: "it", cluster }],
    users: [{ name: "it", user }],
    contexts: [{ name: "it", context: { cluster: "it", user: "it" } }],
    "current-context": "it",
  });
}

function egressConfiguration(udsName: string): string {
  const connection = { proxyProtocol: "HTTPConnect", transport: { uds: { udsName } } };
  return JSON.stringify({
    apiVersion: "apiserver.k8s.io/v1beta1",
    kind: "EgressSelectorConfiguration",
    egressSelections: ["cluster", "controlplane"].map((name) => ({ name, connection })),
  });
}

export async function startControlPlane(world: World, props: ControlPlaneProps): Promise<ControlPlane> {
  await mkdir(world.dir, { recursive: true });
  const dir = await mkdtemp(join(world.dir, "k"));
  const children: Child[] = [];
  let egress: Egress | undefined;
  let client: KubeClient | undefined;
  let ended: Child | undefined;

  const file = async (name: string, content: string): Promise<string> => {
    await writeFile(join(dir, name), content, { mode: 0o600 });
    return join(dir, name);
  };
  const start = (tool: string, flags: Record<string, string | number | boolean>): void => {
    const args = Object.entries(flags).map(([flag, value]) => `--${flag}=${value}`);
    const child = world.start(tool, args, `${props.name}-${tool}`);
    children.push(child);
    void child.exited.then(() => {
      ended ??= child;
    });
  };
  const deadline = Date.now() + START_LIMIT_MS;
  const until = async <T>(probe: () => Promise<T | undefined>): Promise<T> => {
    for (; !ended && Date.now() < deadline; await sleep(100)) {
      const result = await probe().catch(() => undefined);
      if (result) return result;
    }
    throw new Error(`The control plane did not start: see ${(ended ?? children.at(-1))?.logFile}`);
  };
  const stop = async (): Promise<void> => {
    client?.close();
    // In reverse: an API server that has lost etcd takes a long time to end.
    for (const child of children.toReversed()) await child.stop();
    await egress?.stop();
    await rm(dir, { recursive: true, force: true });
  };

  try {
    const etcd = `http://127.0.0.1:${await world.freePort()}`;
    const peer = `http://127.0.0.1:${await world.freePort()}`;
    const port = await world.freePort();
    const endpoint = `https://127.0.0.1:${port}`;
    start("etcd", {
      "data-dir": join(dir, "etcd"),
      "listen-client-urls": etcd,
      "advertise-client-urls": etcd,
      "listen-peer-urls": peer,
      "initial-advertise-peer-urls": peer,
      "initial-cluster": `default=${peer}`,
      "unsafe-no-fsync": true,
    });

    const token = randomUUID();
    const { privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
    const signingKey = await file("signing.key", privateKey.export({ type: "sec1", format: "pem" }).toString());
    egress = await startEgress(dir, props.reviewer);
    start("kube-apiserver", {
      "etcd-servers": etcd,
      "bind-address": "127.0.0.1",
      "advertise-address": "127.0.0.1",
      "secure-port": port,
      "cert-dir": dir,
      "endpoint-reconciler-type": "none",
      "service-cluster-ip-range": props.serviceCidr,
      "service-account-issuer": props.issuer,
      "service-account-key-file": signingKey,
      "service-account-signing-key-file": signingKey,
      "allow-privileged": true,
      "anonymous-auth": false,
      "token-auth-file": await file("tokens.csv", `${token},eks:manager,eks,system:masters\n`),
      "authentication-token-webhook-config-file": await file("authn", kubeconfig({ server: egress.authenticateUrl })),
      "authentication-token-webhook-version": "v1",
      "authentication-token-webhook-cache-ttl": "1ms",
      "authorization-mode": "RBAC,Webhook",
      "authorization-webhook-config-file": await file("authz", kubeconfig({ server: egress.authorizeUrl })),
      "authorization-webhook-version": "v1",
      "authorization-webhook-cache-authorized-ttl": "500ms",
      "authorization-webhook-cache-unauthorized-ttl": "1ms",
      "egress-selector-config-file": await file("egress.json", egressConfiguration(egress.socket)),
      // No container stands behind a chart's webhook: admission policies take their place (see webhooks.ts).
      "disable-admission-plugins": "MutatingAdmissionWebhook,ValidatingAdmissionWebhook",
      "feature-gates": "MutatingAdmissionPolicy=true,APIServerIdentity=false,SizeBasedListCostEstimate=false",
      "runtime-config": "admissionregistration.k8s.io/v1beta1=true",
      "enable-priority-and-fairness": false,
      "etcd-count-metric-poll-period": 0,
      "etcd-db-metric-poll-interval": 0,
      "shutdown-send-retry-after": true,
      profiling: false,
    });

    // The API server signs its own certificate, and writes the authority after it.
    const ca = await until(async () => {
      const chain = await readFile(join(dir, "apiserver.crt"), "utf8");
      return chain.match(/-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----\n/g)?.[1];
    });
    const api = new KubeClient(endpoint, ca, token);
    client = api;
    await until(() => api.get("/readyz"));

    const caFile = await file("ca.crt", ca);
    const shared = {
      kubeconfig: await file(
        "kubeconfig",
        kubeconfig({ server: endpoint, "certificate-authority": caFile }, { token }),
      ),
      "leader-elect": false,
      "secure-port": 0,
      "kube-api-qps": 500,
      "kube-api-burst": 1000,
    };
    start("kube-scheduler", shared);
    start("kube-controller-manager", {
      ...shared,
      controllers: CONTROLLERS.map((name) => `${name}-controller`).join(","),
      "root-ca-file": caFile,
      "service-account-private-key-file": signingKey,
      // The simulated kubelets send no heartbeats, and report it themselves when they lose the cluster.
      "node-monitor-grace-period": "8760h",
    });
    await until(() => api.get("/api/v1/namespaces/kube-system/serviceaccounts/default"));
    return { endpoint, certificateAuthority: Buffer.from(ca).toString("base64"), client, stop };
  } catch (error) {
    await stop();
    throw error;
  }
}
