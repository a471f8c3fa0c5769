import type { V1PersistentVolume, V1Pod } from "@kubernetes/client-node" with { "resolution-mode": "import" };
import { ifExists, type Kubernetes, type KubernetesObject } from "../kubernetes";
import type { Deadline } from "../nodes/deadline";
import { each } from "../nodes/each";
import type { Report } from "../ui";
import { nameOf, type Thing } from "./leftover";

interface Kind {
  readonly kind: string;
  readonly api: string;
  readonly plural: string;
  readonly matches: (object: KubernetesObject & { spec?: Spec }) => boolean;
}

interface Spec {
  readonly type?: string;
  readonly nodeClassRef?: { readonly kind?: string };
  readonly template?: { readonly spec?: Spec };
}

/** An object that a controller must see go, because it stands for something in AWS. */
export interface Claim extends Thing {
  readonly path: string;
  readonly finalizers: readonly string[];
}

/** The objects of one controller, and the label that its pods carry. */
export interface Claims {
  readonly controller: string;
  readonly kinds: readonly Kind[];
  /** Those that would refuse every change to its objects once it is down. */
  readonly webhooks?: string;
}

const finalizedByAws: Kind["matches"] = ({ metadata }) =>
  metadata.finalizers?.some((name) => /\b(k8s\.aws|eks\.amazonaws\.com)\b/.test(name)) ?? false;

export const LOAD_BALANCERS: Claims = {
  controller: "aws-load-balancer-controller",
  webhooks: "aws-load-balancer-webhook",
  kinds: [
    { kind: "Service", api: "/api/v1", plural: "services", matches: ({ spec }) => spec?.type === "LoadBalancer" },
    { kind: "Ingress", api: "/apis/networking.k8s.io/v1", plural: "ingresses", matches: finalizedByAws },
    { kind: "Gateway", api: "/apis/gateway.networking.k8s.io/v1", plural: "gateways", matches: finalizedByAws },
  ],
};

const launchedByKarpenter: Kind["matches"] = ({ spec }) =>
  (spec?.template?.spec ?? spec)?.nodeClassRef?.kind === "EC2NodeClass";

export const KARPENTER: Claims = {
  controller: "karpenter",
  kinds: [
    { kind: "NodePool", api: "/apis/karpenter.sh/v1", plural: "nodepools", matches: launchedByKarpenter },
    { kind: "NodeClaim", api: "/apis/karpenter.sh/v1", plural: "nodeclaims", matches: launchedByKarpenter },
    { kind: "EC2NodeClass", api: "/apis/karpenter.k8s.aws/v1", plural: "ec2nodeclasses", matches: () => true },
  ],
};

const BUDGETS: Kind = {
  kind: "PodDisruptionBudget",
  api: "/apis/policy/v1",
  plural: "poddisruptionbudgets",
  matches: () => true,
};

/** How long a controller may go without finishing one more object. */
const PATIENCE_MS = 5 * 60_000;

export async function findClaims(kubernetes: Kubernetes, { kinds }: Pick<Claims, "kinds">): Promise<Claim[]> {
  const found = kinds.map(async ({ kind, api, plural, matches }) => {
    const objects = (await ifExists(kubernetes.list(`${api}/${plural}`))) ?? [];
    return objects.filter(matches).map(({ metadata: { namespace, name, finalizers = [] } }) => ({
      kind,
      id: namespace ? `${namespace}/${name}` : name,
      path: `${api}${namespace ? `/namespaces/${namespace}` : ""}/${plural}/${name}`,
      finalizers,
    }));
  });
  return (await Promise.all(found)).flat();
}

export async function deleteClaims(kubernetes: Kubernetes, claims: Pick<Claims, "kinds">): Promise<Claim[]> {
  const found = await findClaims(kubernetes, claims);
  await each(found, ({ path }) => ifExists(kubernetes.delete(path)));
  return found;
}

/** EKS and Karpenter would honour budgets as they remove nodes, though no pod will have anywhere to go. */
export function deleteBudgets(kubernetes: Kubernetes): Promise<unknown> {
  return deleteClaims(kubernetes, { kinds: [BUDGETS] });
}

/**
 * Waits for the controller to finish with deleted objects. If it is down or stuck they are let go of, or they would
 * hold up the uninstalls that follow, and what they stood for is left to the sweep.
 */
export async function awaitClaims(
  kubernetes: Kubernetes,
  claims: Claims,
  deleted: readonly Claim[],
  deadline: Deadline,
  report: Report,
): Promise<void> {
  // Something like a GitOps tool may make new ones, which are left to the sweep too.
  const paths = new Set(deleted.map(({ path }) => path));
  let left = deleted;
  let progressAt = Date.now();
  await deadline.until(async () => {
    const found = (await findClaims(kubernetes, claims)).filter(
      ({ path, finalizers }) => paths.has(path) && finalizers.length > 0,
    );
    if (found.length < left.length) progressAt = Date.now();
    left = found;
    if (left.length === 0 || Date.now() - progressAt > PATIENCE_MS) return undefined;
    const awaited = (await isRunning(kubernetes, claims.controller)) ? left : left.filter(isFinishedByEks);
    return awaited[0] && `waiting for ${nameOf(awaited[0])} to go`;
  }, report);
  if (left.length === 0) return;

  for (const kind of claims.webhooks ? ["mutating", "validating"] : []) {
    const path = `/apis/admissionregistration.k8s.io/v1/${kind}webhookconfigurations/${claims.webhooks}`;
    await ifExists(kubernetes.delete(path));
  }
  await each(left, ({ path }) => ifExists(kubernetes.patch(path, { metadata: { finalizers: null } })));
}

/** Whether its controller is part of the control plane, and so needs no pod. */
const isFinishedByEks = ({ finalizers }: Claim): boolean =>
  finalizers.every((name) => /^service\.kubernetes\.io\/|eks\.amazonaws\.com/.test(name));

async function isRunning(kubernetes: Kubernetes, name: string): Promise<boolean> {
  const pods = await kubernetes.list<V1Pod>("/api/v1/pods", { labelSelector: `app.kubernetes.io/name=${name}` });
  return pods.some(({ status }) => status?.conditions?.some((it) => it.type === "Ready" && it.status === "True"));
}

export function listVolumes(kubernetes: Kubernetes): Promise<V1PersistentVolume[]> {
  return kubernetes.list("/api/v1/persistentvolumes");
}

/** Uninstalling a chart deletes its claims, and the driver would then delete their data. */
export async function retainVolumes(kubernetes: Kubernetes): Promise<void> {
  const doomed = (await listVolumes(kubernetes)).filter(({ spec }) => spec?.persistentVolumeReclaimPolicy === "Delete");
  const retain = { spec: { persistentVolumeReclaimPolicy: "Retain" } };
  await each(doomed, ({ metadata }) =>
    ifExists(kubernetes.patch(`/api/v1/persistentvolumes/${metadata?.name}`, retain)),
  );
}
