/** The Kubernetes side of one cluster: a real control plane, and simulations of all that AWS runs around it. */
import type { V1ClusterRole, V1PolicyRule } from "@kubernetes/client-node";
import type { ClusterRecord } from "../eks/state";
import type { World } from "../world";
import { BASE_ROLES, policiesAllow, userOf } from "./access";
import { AutoModeNodes } from "./auto-mode";
import { startControlPlane } from "./control-plane";
import { FargateNodes } from "./fargate";
import { InstanceNodes } from "./instance-nodes";
import { serviceCidrOf } from "./join";
import { LoadBalancers } from "./load-balancers";
import { Loop } from "./loop";
import type { Machines } from "./machines";
import { Pods } from "./pods";
import { callerOfToken } from "./token";
import { type View, watchCluster } from "./view";
import { Webhooks } from "./webhooks";

export interface Kubernetes extends View {
  readonly endpoint: string;
  readonly certificateAuthority: string;
  readonly machines: Pick<Machines, "booted" | "refusals">;
  /** To call after a change on the EKS side that nodes or pods depend on. */
  wake(): void;
  stop(): Promise<void>;
}

export async function startKubernetes(world: World, machines: Machines, record: ClusterRecord): Promise<Kubernetes> {
  const roles = new Map<string, V1PolicyRule[]>();
  const loops: Loop[] = [];
  const wake = (): void => {
    for (const loop of loops) loop.wake();
  };
  let view: View | undefined;

  const { client, endpoint, certificateAuthority, stop } = await startControlPlane(world, {
    name: `${record.region}-${record.name}`,
    serviceCidr: serviceCidrOf(record.cluster),
    issuer: record.cluster.identity?.oidc?.issuer ?? "",
    reviewer: {
      authenticate: (token) => {
        const caller = callerOfToken(token, record.name, world);
        return caller && userOf(record, view?.awsAuth() ?? [], caller);
      },
      authorize: (request) => policiesAllow(record, roles, request),
    },
  });
  try {
    for (const name of BASE_ROLES) {
      const role = await client.get<V1ClusterRole>(`/apis/rbac.authorization.k8s.io/v1/clusterroles/${name}`);
      roles.set(name, role?.rules ?? []);
    }
    view = await watchCluster(record, client, wake);
  } catch (error) {
    await stop();
    throw error;
  }

  // Each pass asks again for the times that it still waits for, so they are rounded and asked for once.
  const alarms = new Set<number>();
  const wakeIn = (milliseconds: number): void => {
    const at = Math.ceil((Date.now() + milliseconds) / 100) * 100 + 10;
    if (alarms.has(at)) return;
    alarms.add(at);
    setTimeout(() => alarms.delete(at) && wake(), at - Date.now()).unref();
  };
  const webhooks = new Webhooks(view, wakeIn);
  // Apart, so that a slow call to AWS in one holds up no pod in another.
  const parts = [
    [new InstanceNodes(view, machines, () => wakeIn(3000))],
    [webhooks, new Pods(view, webhooks.mayStart, wakeIn)],
    [new FargateNodes(view), new AutoModeNodes(view, wakeIn)],
    [new LoadBalancers(view)],
  ];
  for (const group of parts) {
    const job = async (): Promise<void> => {
      for (const part of group) await part.sync();
    };
    loops.push(new Loop(job, (message) => world.log(`Cluster ${record.name}: ${message}`)));
  }
  const stopListening = machines.listen(wake);

  return {
    ...view,
    endpoint,
    certificateAuthority,
    machines,
    wake,
    async stop(): Promise<void> {
      stopListening();
      await Promise.all(loops.map((loop) => loop.stop()));
      await stop();
    },
  };
}
