export { ConfigError } from "../config/errors";
export { loadConfig } from "../config/load";
export type { Config, Spec } from "../config/spec";
export { AsgNodeGroup } from "../modules/asg_nodegroup/asg-nodegroup";
export type { AsgNodeGroupProps } from "../modules/asg_nodegroup/props";
export { Cluster } from "../modules/cluster/cluster";
export type {
  AccessEntryProps,
  AccessProps,
  ClusterProps,
  IdentityProviderProps,
  LogProps,
} from "../modules/cluster/props";
export { FargateProfile } from "../modules/fargate_profile/fargate-profile";
export type { FargateProfileProps, FargateSelector } from "../modules/fargate_profile/props";
export { Iam } from "../modules/iam/iam";
export type { IamProps, NodeKind } from "../modules/iam/props";
export type { Compute } from "../modules/k8s-addons/compute";
export { CoreAddons, type CoreAddonsProps } from "../modules/k8s-addons/core-addons";
export type { Addon, Installer, Permissions } from "../modules/k8s-addons/installer";
export { SYSTEM_TOLERATIONS } from "../modules/k8s-addons/installer";
export { K8sAddons, type K8sAddonsProps } from "../modules/k8s-addons/k8s-addons";
export type { Chart } from "../modules/k8s-addons/versions";
export { ManagedNodeGroup } from "../modules/managed_nodegroup/managed-nodegroup";
export type { ManagedNodeGroupProps } from "../modules/managed_nodegroup/props";
export type { BottlerocketProps, ComputeProps, NodeGroupProps, VolumeProps } from "../modules/node/props";
export { PodRole, type PodRoleProps } from "../modules/pod_role/pod-role";
export type { ControlPlane, IpFamily, Network, Owner, RoleSettings, Roles, Tags } from "../modules/shared/interfaces";
export type { Statement } from "../modules/shared/policy";
export type { FlowLogSettings, VpcProps } from "../modules/vpc/props";
export { Vpc } from "../modules/vpc/vpc";
export { EksStacks, type EksStacksOptions } from "./compose";
export { addKubernetesProviders } from "./providers";
