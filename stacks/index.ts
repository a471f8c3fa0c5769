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
export { ManagedNodeGroup } from "../modules/managed_nodegroup/managed-nodegroup";
export type { ManagedNodeGroupProps } from "../modules/managed_nodegroup/props";
export type { BottlerocketProps, ComputeProps, NodeGroupProps, VolumeProps } from "../modules/node/props";
export type { ControlPlane, IpFamily, Network, Owner, RoleSettings, Roles, Tags } from "../modules/shared/interfaces";
export type { Statement } from "../modules/shared/policy";
export type { FlowLogSettings, VpcProps } from "../modules/vpc/props";
export { Vpc } from "../modules/vpc/vpc";
export { EksStacks, type EksStacksOptions } from "./compose";
