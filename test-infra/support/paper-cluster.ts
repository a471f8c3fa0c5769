/** Auto Scaling and Kubernetes in memory, for unit tests of rolls and drains. Time passes by Jest's fake timers. */
import type { AutoScalingGroup, Instance, Tag } from "@aws-sdk/client-auto-scaling";
import type { V1Node, V1Pod } from "@kubernetes/client-node" with { "resolution-mode": "import" };
import { type Connection, KubernetesError } from "../../cli/kubernetes";
import { REVISION_TAG } from "../../modules/node/marks";

const SUBNET = "subnet-1";
const JOIN_MS = 2_000;
const POD_START_MS = 1_000;
const READY = { conditions: [{ type: "Ready", status: "True" }] };

type Json = Record<string, unknown>;
type Input = Partial<AutoScalingGroup> & Json;

export interface PaperAsg {
  min: number;
  max: number;
  desired: number;
  readonly tags: Map<string, string>;
  instances: Instance[];
}

export interface PaperApp {
  readonly replicas: number;
  /** With this, it has a disruption budget. */
  minAvailable?: number;
  readonly nodeSelector?: (node: V1Node) => boolean;
}

export class PaperCluster {
  readonly asgs = new Map<string, PaperAsg>();
  readonly nodes = new Map<string, V1Node>();
  readonly pods = new Map<string, V1Pod>();
  readonly apps = new Map<string, PaperApp>();
  readonly services: object[] = [];
  /** The fewest Ready pods that each app has had, and the most instances that there have been. */
  readonly fewestReady = new Map<string, number>();
  mostInstances = 0;
  /** The pods that were on an instance when it was terminated. */
  readonly killed: string[] = [];
  readonly evicted: string[] = [];
  calls = 0;
  version = 1;
  newInstances: "join" | "never join" | "fail to launch" = "join";
  private serial = 0;

  addAsg(name: string, min: number, max: number, desired: number, tags: Record<string, string>): void {
    this.asgs.set(name, { min, max, desired, tags: new Map(Object.entries(tags)), instances: [] });
    this.converge();
  }

  addApp(name: string, app: PaperApp): void {
    this.apps.set(name, app);
    this.converge();
  }

  addPod(name: string, nodeName: string | undefined, metadata: V1Pod["metadata"] = {}, spec: object = {}): V1Pod {
    const pod = {
      metadata: { name, namespace: "default", uid: name, ...metadata },
      spec: { nodeName, containers: [], ...spec },
    };
    this.pods.set(name, pod);
    return pod;
  }

  get instances(): Instance[] {
    return [...this.asgs.values()].flatMap((asg) => asg.instances);
  }

  /** A process's way in. With `writes`, the process dies once it has made that many changes. */
  connect(writes = Infinity): Connection {
    const call =
      <A extends unknown[]>(changes: boolean, act: (...input: A) => unknown) =>
      async (...input: A): Promise<unknown> => {
        if (writes <= 0) throw new Error("killed");
        this.calls++;
        const answer = act(...input);
        if (changes) {
          writes--;
          this.converge();
        }
        return answer && JSON.parse(JSON.stringify(answer));
      };
    const describe = call(false, (input: Input) => ({ AutoScalingGroups: this.describe(input) }));
    const autoScaling = {
      async *paginateDescribeAutoScalingGroups(input: Input): AsyncIterable<unknown> {
        yield await describe(input);
      },
      describeScalingActivities: call(false, () => ({ Activities: this.activities() })),
      ...Object.fromEntries(Object.entries(this.actions).map(([name, act]) => [name, call(true, act)])),
    };
    const kubernetes = {
      get: call(false, (path: string) => this.get(path)),
      list: call(false, (path: string, query?: Json) => this.list(path, query)),
      patch: call(true, (path: string, change: Json) => merge(this.get(path), change)),
      create: call(true, (path: string) => this.evict(path.split("/").at(-2) ?? "")),
    };
    const ec2 = {
      describeInstances: async () => ({}),
      paginateDescribeInstances: () => [{ Reservations: [{ Instances: this.instances.map(asEc2) }] }],
    };
    const eks = { paginateListNodegroups: () => [] };
    return {
      name: "paper",
      cluster: { version: "1.36" },
      aws: { autoScaling, ec2, eks },
      kubernetes,
    } as unknown as Connection;
  }

  private readonly actions: Record<string, (input: Input) => void> = {
    updateAutoScalingGroup: (input) => {
      const asg = this.asg(input.AutoScalingGroupName);
      const { MinSize: min = asg.min, MaxSize: max = asg.max } = input;
      const desired = input.DesiredCapacity ?? Math.min(Math.max(asg.desired, min), max);
      if (desired < min || desired > max) throw refusal(`Desired capacity ${desired} is not in ${min}-${max}`);
      Object.assign(asg, { min, max, desired });
    },
    createOrUpdateTags: ({ Tags }) => {
      for (const { ResourceId, Key = "", Value = "" } of Tags as Tag[]) this.asg(ResourceId).tags.set(Key, Value);
    },
    deleteTags: ({ Tags }) => {
      for (const { ResourceId, Key = "" } of Tags as Tag[]) this.asg(ResourceId).tags.delete(Key);
    },
    setInstanceProtection: ({ InstanceIds, ProtectedFromScaleIn }) => {
      for (const id of InstanceIds as string[]) Object.assign(this.member(id).instance, { ProtectedFromScaleIn });
    },
    terminateInstanceInAutoScalingGroup: ({ InstanceId, ShouldDecrementDesiredCapacity }) => {
      const { asg, instance } = this.member(InstanceId);
      if (ShouldDecrementDesiredCapacity && asg.desired-- === asg.min) throw refusal("This would go below min");
      this.terminate(instance);
    },
    completeLifecycleAction: ({ InstanceId }) => {
      const { asg, instance } = this.member(InstanceId);
      asg.instances = asg.instances.filter((each) => each !== instance);
      this.nodes.delete(`node-${InstanceId}`);
    },
  };

  /** As when a spot instance is reclaimed. */
  lose(InstanceId: string | undefined): void {
    this.terminate(this.member(InstanceId).instance);
    this.actions.completeLifecycleAction?.({ InstanceId });
    this.converge();
  }

  converge(): void {
    for (const [name, asg] of this.asgs) {
      const staying = (): Instance[] => asg.instances.filter(({ LifecycleState }) => LifecycleState === "InService");
      const unprotected = staying().filter((instance) => !instance.ProtectedFromScaleIn);
      for (const oldest of unprotected.slice(0, Math.max(staying().length - asg.desired, 0))) this.terminate(oldest);
      while (staying().length < asg.desired && this.newInstances !== "fail to launch") this.launch(name, asg);
    }
    const serving = this.instances.filter(({ LifecycleState }) => LifecycleState === "InService");
    this.mostInstances = Math.max(this.mostInstances, serving.length);
    for (const [name, app] of this.apps) {
      const controller = { apiVersion: "apps/v1", kind: "ReplicaSet", name, uid: name, controller: true };
      while (this.podsOf(name).length < app.replicas) {
        this.addPod(`${name}-${++this.serial}`, undefined, { labels: { app: name }, ownerReferences: [controller] });
      }
      for (const pod of this.podsOf(name)) if (!pod.spec?.nodeName) this.schedule(pod, app);
      const ready = this.readyOf(name);
      if (ready === app.replicas || this.fewestReady.has(name)) {
        this.fewestReady.set(name, Math.min(this.fewestReady.get(name) ?? ready, ready));
      }
    }
  }

  private launch(zone: string, asg: PaperAsg): void {
    const InstanceId = `i-${++this.serial}`;
    const LaunchTemplate = { Version: String(this.version) };
    const state = { LifecycleState: "InService", HealthStatus: "Healthy", ProtectedFromScaleIn: false } as const;
    asg.instances.push({ InstanceId, AvailabilityZone: zone, LaunchTemplate, ...state });
    if (this.newInstances === "never join") return;
    setTimeout(() => {
      if (!asg.instances.some((each) => each.InstanceId === InstanceId && each.LifecycleState === "InService")) return;
      const name = `node-${InstanceId}`;
      this.nodes.set(name, { metadata: { name }, spec: { providerID: `aws:///${zone}/${InstanceId}` }, status: READY });
      this.converge();
    }, JOIN_MS);
  }

  private terminate(instance: Instance): void {
    instance.LifecycleState = "Terminating:Wait";
    const name = `node-${instance.InstanceId}`;
    merge(this.nodes.get(name) ?? {}, { spec: { unschedulable: true } });
    for (const [key, pod] of this.pods) {
      if (pod.spec?.nodeName === name && this.pods.delete(key)) this.killed.push(key);
    }
  }

  /** Onto the emptiest node, and onto one with a taint only when there is no other. */
  private schedule(pod: V1Pod, { nodeSelector = () => true }: PaperApp): void {
    const pods = [...this.pods.values()];
    const load = ({ metadata, spec }: V1Node): number =>
      (spec?.taints?.length ? 1000 : 0) + pods.filter((each) => each.spec?.nodeName === metadata?.name).length;
    const open = [...this.nodes.values()].filter((node) => !node.spec?.unschedulable && nodeSelector(node));
    const [node] = open.sort((a, b) => load(a) - load(b));
    if (!node) {
      pod.status = { conditions: [{ type: "PodScheduled", status: "False", message: "no node has room." }] };
      return;
    }
    merge(pod, { spec: { nodeName: node.metadata?.name } });
    setTimeout(() => {
      pod.status = READY;
      this.converge();
    }, POD_START_MS);
  }

  private evict(name: string): void {
    const app = this.pods.get(name)?.metadata?.labels?.app ?? "";
    const needed = this.apps.get(app)?.minAvailable ?? -1;
    if (this.readyOf(app) <= needed) {
      const message = `The disruption budget ${app} needs ${needed} healthy pods and has ${this.readyOf(app)} currently`;
      throw new KubernetesError(429, { details: { causes: [{ reason: "DisruptionBudget", message }] } }, "refused");
    }
    this.pods.delete(name);
    this.evicted.push(name);
  }

  private get(path: string): object {
    const name = path.split("/").at(-1) ?? "";
    const app = this.apps.get(name);
    const spec = { replicas: app?.replicas, selector: { matchLabels: { app: name } } };
    const found = app ? { kind: "ReplicaSet", metadata: { name, namespace: "default" }, spec } : this.nodes.get(name);
    if (!found) throw new KubernetesError(404, {}, `${path} is not there`);
    return found;
  }

  private list(path: string, { fieldSelector, labelSelector }: Json = {}): object[] {
    if (path.endsWith("/nodes")) return [...this.nodes.values()];
    if (path.endsWith("/services")) return this.services;
    if (path.endsWith("/pods")) {
      return [...this.pods.values()].filter(
        ({ metadata, spec }) =>
          fieldSelector === `spec.nodeName=${spec?.nodeName}` || labelSelector === `app=${metadata?.labels?.app}`,
      );
    }
    if (!path.endsWith("/poddisruptionbudgets")) throw new KubernetesError(404, {}, `${path} is not there`);
    return [...this.apps].flatMap(([name, { replicas, minAvailable }]) => {
      const currentHealthy = this.readyOf(name);
      const disruptionsAllowed = Math.max(currentHealthy - (minAvailable ?? 0), 0);
      const status = { expectedPods: replicas, currentHealthy, disruptionsAllowed };
      const budget = {
        metadata: { name, namespace: "default" },
        spec: { selector: { matchLabels: { app: name } } },
        status,
      };
      return minAvailable === undefined ? [] : [budget];
    });
  }

  private describe({ AutoScalingGroupNames = [...this.asgs.keys()] }: Input): object[] {
    return (AutoScalingGroupNames as string[]).map((AutoScalingGroupName) => {
      const { min, max, desired, tags, instances } = this.asg(AutoScalingGroupName);
      const Tags = [...tags, [REVISION_TAG, `${this.version}`]].map(([Key, Value]) => ({ Key, Value }));
      const sizes = { MinSize: min, MaxSize: max, DesiredCapacity: desired };
      return { AutoScalingGroupName, ...sizes, VPCZoneIdentifier: SUBNET, Tags, Instances: instances };
    });
  }

  private activities(): object[] {
    const failure = { StatusCode: "Failed", StatusMessage: "There is no Spot capacity available." };
    return this.newInstances === "fail to launch" ? [{ Description: "Launching a new EC2 instance.", ...failure }] : [];
  }

  private podsOf(app: string): V1Pod[] {
    return [...this.pods.values()].filter(({ metadata }) => metadata?.labels?.app === app);
  }

  private readyOf(app: string): number {
    return this.podsOf(app).filter(({ status }) => status === READY).length;
  }

  private asg(name = ""): PaperAsg {
    const asg = this.asgs.get(name);
    if (!asg) throw refusal(`AutoScalingGroup name not found - ${name}`);
    return asg;
  }

  private member(id: unknown): { asg: PaperAsg; instance: Instance } {
    for (const asg of this.asgs.values()) {
      const instance = asg.instances.find(({ InstanceId }) => InstanceId === id);
      if (instance) return { asg, instance };
    }
    throw refusal(`Instance Id not found - ${id}`);
  }
}

function asEc2({ InstanceId, LaunchTemplate }: Instance): object {
  return { InstanceId, SubnetId: SUBNET, Tags: [{ Key: REVISION_TAG, Value: LaunchTemplate?.Version }] };
}

function refusal(message: string): Error {
  return Object.assign(new Error(message), { name: "ValidationError" });
}

/** A JSON merge patch. */
function merge(target: object, patch: Json): object {
  const into = target as Json;
  for (const [key, value] of Object.entries(patch)) {
    if (value === null) delete into[key];
    else if (typeof value !== "object" || Array.isArray(value)) into[key] = value;
    else into[key] = merge(into[key] ?? {}, value as Json);
  }
  return target;
}
