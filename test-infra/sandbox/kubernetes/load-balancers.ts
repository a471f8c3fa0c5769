/** The three controllers that make load balancers for Services and Ingresses: which one owns what, and when it acts. */
import type { V1Ingress, V1IngressClass, V1Service } from "@kubernetes/client-node";
import { type Balancer, createBalancer, deleteBalancer } from "./balancer-resources";
import { keyOf, pathOf } from "./client";
import { hasLabels, isReady, type View } from "./view";

type Owner = "in-tree" | "controller" | "auto-mode";
type Exposed = V1Service | V1Ingress;

const ANNOTATION = "service.beta.kubernetes.io/aws-load-balancer-";
const DOMAINS = { controller: "k8s.aws", "auto-mode": "eks.amazonaws.com" };
const OWNERS: Readonly<Record<string, Owner>> = {
  "service.k8s.aws/nlb": "controller",
  "ingress.k8s.aws/alb": "controller",
  "eks.amazonaws.com/nlb": "auto-mode",
  "eks.amazonaws.com/alb": "auto-mode",
};

const finalizerOf = (owner: Owner, { kind = "" }: Exposed): string =>
  owner === "in-tree"
    ? "service.kubernetes.io/load-balancer-cleanup"
    : `${kind.toLowerCase()}.${DOMAINS[owner]}/resources`;

export class LoadBalancers {
  private readonly made = new Map<string | undefined, { owner: Owner; balancer: Balancer; published?: boolean }>();

  constructor(private readonly view: View) {}

  async sync(): Promise<void> {
    const failures: unknown[] = [];
    for (const object of [...this.view.services.values(), ...this.view.ingresses.values()]) {
      await this.step(object).catch((error: unknown) => failures.push(error));
    }
    if (failures.length > 0) throw failures[0];
  }

  private async step(object: Exposed): Promise<void> {
    const { client, record } = this.view;
    const { uid, resourceVersion, deletionTimestamp, finalizers = [] } = object.metadata ?? {};
    const wantedBy = deletionTimestamp ? undefined : await this.ownerOf(object);
    const owners: Owner[] = ["in-tree", "controller", "auto-mode"];
    const owner = owners.find((each) => finalizers.includes(finalizerOf(each, object))) ?? wantedBy;
    if (!owner || !this.isRunning(owner)) return;

    const finalizer = finalizerOf(owner, object);
    const setFinalizers = (list: string[]): Promise<void> =>
      client.patch(pathOf(object), { metadata: { resourceVersion, finalizers: list } });
    const publish = (ingress: object[] | null): Promise<void> =>
      client.patch(`${pathOf(object)}/status`, { status: { loadBalancer: { ingress } } });
    let made = this.made.get(uid);
    if (!wantedBy) {
      if (made) await deleteBalancer(record.account, made.balancer);
      this.made.delete(uid);
      await setFinalizers(finalizers.filter((each) => each !== finalizer));
    } else if (!finalizers.includes(finalizer)) {
      await setFinalizers([...finalizers, finalizer]);
    } else if (!made?.published) {
      made ??= { owner, balancer: await this.create(owner, object) };
      this.made.set(uid, made);
      await publish([{ hostname: made.balancer.hostname }]);
      made.published = true;
    }
  }

  private isRunning(owner: Owner): boolean {
    const { record, pods } = this.view;
    if (owner === "auto-mode") return !!record.cluster.kubernetesNetworkConfig?.elasticLoadBalancing?.enabled;
    const labels = { "app.kubernetes.io/name": "aws-load-balancer-controller" };
    return owner === "in-tree" || [...pods.values()].some((pod) => hasLabels(pod, labels) && isReady(pod));
  }

  private async ownerOf(object: Exposed): Promise<Owner | undefined> {
    const annotations = object.metadata?.annotations ?? {};
    if (object.kind === "Ingress") {
      const name = (object as V1Ingress).spec?.ingressClassName ?? annotations["kubernetes.io/ingress.class"];
      if (!name) return undefined;
      if (this.made.has(object.metadata?.uid)) return this.made.get(object.metadata?.uid)?.owner;
      const found = await this.view.client.get<V1IngressClass>(`/apis/networking.k8s.io/v1/ingressclasses/${name}`);
      return OWNERS[found?.spec?.controller ?? (name === "alb" ? "ingress.k8s.aws/alb" : "")];
    }
    const { type, loadBalancerClass } = (object as V1Service).spec ?? {};
    if (type !== "LoadBalancer") return undefined;
    if (loadBalancerClass) return OWNERS[loadBalancerClass];
    if (["external", "nlb-ip"].includes(annotations[`${ANNOTATION}type`] ?? "")) return "controller";
    if (this.isRunning("auto-mode")) return "auto-mode";
    const webhooks = this.view.webhookConfigurations().flatMap((each) => each.webhooks ?? []);
    return webhooks.some(({ name }) => name === "mservice.elbv2.k8s.aws") ? "controller" : "in-tree";
  }

  private create(owner: Owner, object: Exposed): Promise<Balancer> {
    const { record } = this.view;
    const { uid = "", namespace = "", name = "", annotations = {} } = object.metadata ?? {};
    const id = uid.replaceAll("-", "");
    if (owner === "in-tree") {
      return createBalancer(record, {
        name: `a${id}`.slice(0, 32),
        type: annotations[`${ANNOTATION}type`] === "nlb" ? "network" : "classic",
        internal: annotations[`${ANNOTATION}internal`] === "true",
        tags: { [`kubernetes.io/cluster/${record.name}`]: "owned", "kubernetes.io/service-name": keyOf(object) },
      });
    }
    const prefix = `${object.kind?.toLowerCase()}.${DOMAINS[owner]}`;
    const scheme = annotations[`${ANNOTATION}scheme`] ?? annotations["alb.ingress.kubernetes.io/scheme"];
    const short = (text: string): string => text.replace(/\W/g, "").slice(0, 8);
    return createBalancer(record, {
      name: `k8s-${short(namespace)}-${short(name)}-${id.slice(0, 10)}`,
      type: object.kind === "Ingress" ? "application" : "network",
      internal: scheme !== "internet-facing",
      tags: {
        [owner === "controller" ? "elbv2.k8s.aws/cluster" : "eks:eks-cluster-name"]: record.name,
        [`${prefix}/stack`]: keyOf(object),
      },
      resourceTag: `${prefix}/resource`,
    });
  }
}
