import type { ControlPlane, Network, Tags } from "../shared/interfaces";
import type { Statement } from "../shared/policy";
import type { Architecture, InstanceFamily } from "./instance-types";

// Ids, ARNs and tag values may be Terraform tokens. Names, zones, counts, types, labels and taints shape the
// resources, so they must be known at synth.

/** What every kind of compute is given. */
export interface ComputeProps {
  readonly cluster: ControlPlane;
  readonly network: Network;
  /** Unique in the cluster. */
  readonly name: string;
  /**
   * Some of the network's zones.
   * @default all of them
   */
  readonly zones?: readonly string[];
  /**
   * Exact subnets.
   * @default the network's
   */
  readonly subnetIds?: readonly string[];
  /**
   * An existing role.
   * @default the one that this kind of compute shares, from `roles`, or else one of its own
   */
  readonly roleArn?: string;
  /** @default the cluster's tags alone */
  readonly tags?: Tags;
}

export interface VolumeProps {
  /** @default 40 GiB */
  readonly size?: number;
  /** @default gp3 */
  readonly type?: "gp3" | "gp2" | "io1" | "io2";
  /** @default gp3's 3000 */
  readonly iops?: number;
  /** @default gp3's 125 MiB/s */
  readonly throughput?: number;
  /** @default the account's key for EBS */
  readonly kmsKeyArn?: string;
}

export interface BottlerocketProps {
  /**
   * What stands under `[settings]`. It wins over ekstack's.
   * @default none
   */
  readonly settings?: Readonly<Record<string, unknown>>;
  /** @default on when there is an `sshKeyName` */
  readonly adminContainer?: boolean | { readonly superpowered?: boolean; readonly source?: string };
}

/** What self-managed and managed groups have in common. */
export interface NodeGroupProps extends ComputeProps {
  /**
   * Fewest nodes, over all zones together.
   * @default 0
   */
  readonly min?: number;
  /**
   * Most nodes, over all zones together.
   * @default 12, or `min` if that is more
   */
  readonly max?: number;
  /**
   * Exact types of one size, best first.
   * @default those of `instanceFamily` and `instanceSize`
   */
  readonly instanceTypes?: readonly string[];
  /** @default general-purpose */
  readonly instanceFamily?: InstanceFamily;
  /** @default large */
  readonly instanceSize?: string;
  /** @default x86_64 */
  readonly architecture?: Architecture;
  /** @default al2023 */
  readonly os?: "al2023" | "bottlerocket";
  /**
   * Use the NVIDIA image.
   * @default when every type has an NVIDIA GPU
   */
  readonly gpu?: boolean;
  /**
   * Hold the group at an older version.
   * @default the cluster's
   */
  readonly kubernetesVersion?: string;
  /** @default private */
  readonly subnets?: "private" | "public";
  /** @default only ekstack's own */
  readonly labels?: Readonly<Record<string, string>>;
  /**
   * By key: `value:Effect`, the effect alone, or a list of them.
   * @default none
   */
  readonly taints?: Readonly<Record<string, string | readonly string[]>>;
  /**
   * Gives the group a role of its own, with these beside the policies that a node needs.
   * @default the shared role
   */
  readonly policyArns?: readonly string[];
  /**
   * Gives the group a role of its own, with this inline policy.
   * @default the shared role
   */
  readonly statements?: readonly Statement[];
  /**
   * An image built on the group's `os`.
   * @default AWS's
   */
  readonly ami?: string;
  /** @default 40 GiB of encrypted gp3 */
  readonly volume?: VolumeProps;
  /**
   * Put containerd and the kubelet on the NVMe disks.
   * @default false
   */
  readonly instanceStorage?: boolean | "raid10";
  /** @default no key: SSM gives a shell without one */
  readonly sshKeyName?: string;
  /** @default the cluster's security group alone */
  readonly securityGroupIds?: readonly string[];
  /** @default 1, which keeps pods from the node's role */
  readonly metadataHopLimit?: number;
  /** @default false */
  readonly detailedMonitoring?: boolean;
  /**
   * Fields of KubeletConfiguration.
   * @default the image's
   */
  readonly kubelet?: Readonly<Record<string, unknown>>;
  /**
   * The name server that pods are given.
   * @default the cluster's
   */
  readonly clusterDns?: string;
  /**
   * For AL2023: scripts, cloud-configs and NodeConfigs. They are text, not templates, but may hold tokens.
   * @default none
   */
  readonly userData?: string | readonly string[];
  /** @default Bottlerocket's own defaults */
  readonly bottlerocket?: BottlerocketProps;
}
