/** The kubelets of EC2 instances, and the cloud controller that removes a node when its instance has gone. */
import type { _InstanceType } from "@aws-sdk/client-ec2";
import type { Nodegroup, Taint } from "@aws-sdk/client-eks";
import type { V1Node, V1Taint } from "@kubernetes/client-node";
import type { Account } from "../eks/account";
import { associationFor } from "../eks/pod-identity";
import { minorOf } from "../eks/versions";
import type { Machine } from "../world";
import { identityOf } from "./access";
import { ignoreRace, pathOf } from "./client";
import { joinRefusal } from "./join";
import type { BootedMachine, Machines } from "./machines";
import { type Capacity, nodeConditions, nodeObject, type Readiness, readinessOf } from "./node-object";
import { reachesControlPlane } from "./reachability";
import type { View } from "./view";

const EFFECTS = { NO_SCHEDULE: "NoSchedule", NO_EXECUTE: "NoExecute", PREFER_NO_SCHEDULE: "PreferNoSchedule" };

export const nodeTaint = ({ key = "", value, effect = "NO_SCHEDULE" }: Taint): V1Taint => ({
  key,
  ...(value ? { value } : {}),
  effect: EFFECTS[effect],
});

export const sameTaint = (a: V1Taint, b: V1Taint): boolean => a.key === b.key && a.effect === b.effect;

export const instanceIdOf = (node: V1Node): string => node.spec?.providerID?.split("/").at(-1) ?? "";

async function capacityOf(account: Account, type: string): Promise<Capacity> {
  const info = await account.ec2.describeInstanceTypes({ InstanceTypes: [type as _InstanceType] }).then(
    (answer) => answer.InstanceTypes?.[0],
    // moto's table lags behind EC2's: a newer type counts as a general-purpose large one.
    () => undefined,
  );
  const { MaximumNetworkInterfaces = 3, Ipv4AddressesPerInterface = 10 } = info?.NetworkInfo ?? {};
  return {
    cpu: info?.VCpuInfo?.DefaultVCpus ?? 2,
    memoryMiB: info?.MemoryInfo?.SizeInMiB ?? 8192,
    pods: MaximumNetworkInterfaces * (Ipv4AddressesPerInterface - 1) + 2,
    gpus: info?.GpuInfo?.Gpus?.[0]?.Count,
  };
}

function managedLabels(group: Nodegroup, machine: Machine): Record<string, string> {
  return {
    "eks.amazonaws.com/nodegroup": group.nodegroupName ?? "",
    "eks.amazonaws.com/nodegroup-image": machine.image?.id ?? "",
    "eks.amazonaws.com/capacityType": group.capacityType ?? "ON_DEMAND",
    ...group.labels,
  };
}

export class InstanceNodes {
  /** Node names by instance. As on EKS, a node that somebody deletes does not register again. */
  private readonly registered = new Map<string, string>();
  private readonly capacities = new Map<string, Promise<Capacity>>();

  constructor(
    private readonly view: View,
    private readonly machines: Machines,
    private readonly retryLater: () => void,
  ) {}

  async sync(): Promise<void> {
    const { client, nodes, record } = this.view;
    const ours = this.machines.booted.filter(
      ({ machine, bootstrap }) =>
        bootstrap.endpoint === record.cluster.endpoint ||
        (bootstrap.clusterName === record.name && machine.region === record.region),
    );
    const running = new Set(ours.map(({ machine }) => machine.id));
    for (const [id, name] of this.registered) {
      if (running.has(id)) continue;
      await client.remove(`/api/v1/nodes/${name}`);
      this.registered.delete(id);
    }

    const paths = new Map<string, Promise<boolean>>();
    for (const booted of ours) {
      const name = this.registered.get(booted.machine.id);
      const node = nodes.get(name ?? "");
      if (name === undefined) await this.register(booted, paths);
      else if (node) await this.report(node, booted.machine);
    }
  }

  private isAdmitted({ roleArn = "" }: Machine): boolean {
    const identity = identityOf(this.view.record, this.view.awsAuth(), roleArn);
    return identity?.type ? identity.type === "EC2_LINUX" : !!identity?.groups.includes("system:nodes");
  }

  /** A CNI that takes its role by Pod Identity gets no credentials without the agent. */
  private hasCni(): boolean {
    const { daemonSets, record } = this.view;
    const needsAgent = associationFor(record, "kube-system", "aws-node") !== undefined;
    return (
      daemonSets.has("kube-system/aws-node") && (!needsAgent || daemonSets.has("kube-system/eks-pod-identity-agent"))
    );
  }

  /** The CNI's files stay on a node when its DaemonSet goes, so a Ready node stays Ready. */
  private async report(node: V1Node, machine: Machine): Promise<void> {
    const networked = this.hasCni() || readinessOf(node) === "True";
    const readiness: Readiness = !this.isAdmitted(machine) ? "Unknown" : networked ? "True" : "False";
    if (readiness === readinessOf(node)) return;
    await this.view.client.patch(`${pathOf(node)}/status`, { status: { conditions: nodeConditions(readiness) } });
  }

  private async refusal({ machine, bootstrap }: BootedMachine, paths: Map<string, Promise<boolean>>): Promise<string> {
    const { record } = this.view;
    const refusal = joinRefusal(machine, bootstrap, record.cluster);
    if (refusal) return refusal;
    if (!this.isAdmitted(machine)) return `its role, ${machine.roleArn ?? "none"}, has no EC2_LINUX access entry`;
    const ahead = minorOf(machine.image?.kubernetesVersion) - minorOf(record.cluster.version);
    if (ahead > 0 || ahead < -3) return `a ${machine.image?.kubernetesVersion} kubelet is outside the supported skew`;

    const key = [machine.subnetId, ...machine.securityGroupIds].join();
    if (!paths.has(key)) {
      paths.set(key, reachesControlPlane(record, machine));
      // Security groups change without an event here, so a kubelet that is shut out has to keep trying.
      if (!(await paths.get(key))) this.retryLater();
    }
    return (await paths.get(key)) ? "" : "no security group of the control plane admits it on port 443";
  }

  private async register(booted: BootedMachine, paths: Map<string, Promise<boolean>>): Promise<void> {
    const { machine, bootstrap } = booted;
    const { record, client } = this.view;
    const refusal = await this.refusal(booted, paths);
    if (refusal || !machine.image) return this.machines.refuse(machine.id, refusal);

    const capacity = this.capacities.get(machine.instanceType) ?? capacityOf(record.account, machine.instanceType);
    this.capacities.set(machine.instanceType, capacity);
    const { pods, gpus, ...size } = await capacity;
    const { os, architecture, kubernetesVersion, nvidia } = machine.image;
    const group = record.nodegroups.get(machine.tags["eks:nodegroup-name"] ?? "")?.nodegroup;
    const managedTaints = group?.taints?.map(nodeTaint) ?? [];
    const node = nodeObject({
      name: machine.privateDnsName,
      address: machine.privateIp,
      providerId: `aws:///${machine.zone}/${machine.id}`,
      region: machine.region,
      zone: machine.zone,
      architecture: architecture === "arm64" ? "arm64" : "amd64",
      osImage: os === "bottlerocket" ? `Bottlerocket OS (aws-k8s-${kubernetesVersion})` : "Amazon Linux 2023",
      kubernetesVersion,
      capacity: { ...size, pods: bootstrap.maxPods ?? pods, gpus: nvidia ? gpus : 0 },
      labels: {
        "node.kubernetes.io/instance-type": machine.instanceType,
        ...(nvidia && os === "al2023" && minorOf(kubernetesVersion) >= 35 ? { "nvidia.com/gpu.present": "true" } : {}),
        ...bootstrap.labels,
        ...(group && managedLabels(group, machine)),
      },
      taints: [...bootstrap.taints.filter((a) => !managedTaints.some((b) => sameTaint(a, b))), ...managedTaints],
      readiness: this.hasCni() ? "True" : "False",
    });
    await client.call("POST", "/api/v1/nodes", node).catch(ignoreRace);
    this.registered.set(machine.id, machine.privateDnsName);
    this.machines.refusals.delete(machine.id);
  }
}
