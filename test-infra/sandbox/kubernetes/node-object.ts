/** The Node that a kubelet registers, whatever it runs on. */
import type { V1Node, V1NodeCondition, V1Taint } from "@kubernetes/client-node";
import { kubeletVersion } from "../eks/versions";

export interface Capacity {
  readonly cpu: number;
  readonly memoryMiB: number;
  readonly pods: number;
  readonly gpus?: number;
}

export interface NodeProps {
  readonly name: string;
  readonly address: string;
  readonly providerId: string;
  readonly region: string;
  readonly zone: string;
  readonly architecture: "amd64" | "arm64";
  readonly osImage: string;
  readonly kubernetesVersion: string;
  readonly capacity: Capacity;
  readonly labels: Readonly<Record<string, string>>;
  readonly taints: readonly V1Taint[];
  readonly readiness: Readiness;
}

const READINESS = {
  True: { reason: "KubeletReady", message: "kubelet is posting ready status" },
  False: { reason: "KubeletNotReady", message: "container runtime network not ready: cni plugin not initialized" },
  Unknown: { reason: "NodeStatusUnknown", message: "Kubelet stopped posting node status." },
};
export type Readiness = keyof typeof READINESS;

export const COMPUTE_TYPE = "eks.amazonaws.com/compute-type";

export const readinessOf = (node: V1Node): string | undefined =>
  node.status?.conditions?.find(({ type }) => type === "Ready")?.status;

export const nodeConditions = (status: Readiness): V1NodeCondition[] => [
  { type: "Ready", status, ...READINESS[status], lastHeartbeatTime: new Date(), lastTransitionTime: new Date() },
];

export function nodeObject(props: NodeProps): V1Node {
  const { cpu, memoryMiB, pods, gpus } = props.capacity;
  const resources = {
    cpu: String(cpu),
    memory: `${memoryMiB}Mi`,
    pods: String(pods),
    "ephemeral-storage": "20Gi",
    ...(gpus ? { "nvidia.com/gpu": String(gpus) } : {}),
  };
  const version = kubeletVersion(props.kubernetesVersion);
  return {
    apiVersion: "v1",
    kind: "Node",
    metadata: {
      name: props.name,
      labels: {
        "kubernetes.io/hostname": props.name,
        "kubernetes.io/os": "linux",
        "kubernetes.io/arch": props.architecture,
        "topology.kubernetes.io/region": props.region,
        "topology.kubernetes.io/zone": props.zone,
        ...props.labels,
      },
    },
    spec: { providerID: props.providerId, taints: [...props.taints] },
    status: {
      capacity: resources,
      allocatable: resources,
      conditions: nodeConditions(props.readiness),
      addresses: [
        { type: "InternalIP", address: props.address },
        { type: "InternalDNS", address: props.name },
      ],
      daemonEndpoints: { kubeletEndpoint: { Port: 10250 } },
      nodeInfo: {
        architecture: props.architecture,
        operatingSystem: "linux",
        osImage: props.osImage,
        kubeletVersion: version,
        kubeProxyVersion: "",
        containerRuntimeVersion: "simulated://0",
        kernelVersion: "",
        bootID: "",
        machineID: "",
        systemUUID: "",
      },
    },
  };
}
