import type { ITerraformDependable } from "cdktf";

// Modules meet through these. A module, another stack's outputs and a literal all satisfy them.
// A field may be a Terraform token unless it says that it must be known at synth.

export type Tags = Readonly<Record<string, string>>;
export type IpFamily = "ipv4" | "ipv6";

/** The cluster that a resource is made for. It gives the resource its physical name and its tags. */
export interface Owner {
  /** The cluster's name. Known at synth. */
  readonly name: string;
  /** Known at synth. */
  readonly region: string;
  /**
   * Tags for every resource.
   * @default none
   */
  readonly tags?: Tags;
  /**
   * What every role made for this cluster has in common.
   * @default the path "/", and no boundary
   */
  readonly roleSettings?: RoleSettings;
  /**
   * Another tool made the cluster, so nothing is added to it that was not asked for.
   * @default false
   */
  readonly adopted?: boolean;
}

export interface RoleSettings {
  readonly path?: string;
  readonly permissionsBoundaryArn?: string;
}

export interface Network {
  readonly vpcId: string;
  /** Subnet ids by zone name. The zones are known at synth. */
  readonly privateSubnetIds: Readonly<Record<string, string>>;
  /**
   * Subnet ids by zone name. The zones are known at synth.
   * @default none
   */
  readonly publicSubnetIds?: Readonly<Record<string, string>>;
  /**
   * Subnet ids by zone name, for the control plane's interfaces alone.
   * @default the control plane uses the private subnets
   */
  readonly controlPlaneSubnetIds?: Readonly<Record<string, string>>;
}

/** Kinds of node never share a role: EKS removes a managed group's access entry along with the group. */
export interface Roles {
  readonly clusterRoleArn: string;
  /** For self-managed nodes. */
  readonly nodeRoleArn?: string;
  /** The name of the instance profile that holds `nodeRoleArn`. */
  readonly nodeInstanceProfile?: string;
  readonly managedNodeRoleArn?: string;
  readonly fargateRoleArn?: string;
  readonly autoModeNodeRoleArn?: string;
  /** What must be in place before a role is used, when it is made in the same stack. */
  readonly dependencies?: readonly ITerraformDependable[];
}

export interface ControlPlane extends Owner {
  /** The cluster's name as an attribute: a resource that is given it waits for the cluster. */
  readonly id: string;
  /** Known at synth. */
  readonly kubernetesVersion: string;
  /** Known at synth. */
  readonly ipFamily: IpFamily;
  readonly arn: string;
  readonly accountId: string;
  readonly endpoint: string;
  /** In base64, as EKS gives it. */
  readonly certificateAuthority: string;
  /** IPv4 or IPv6, as `ipFamily` says. */
  readonly serviceCidr: string;
  readonly dnsAddress: string;
  /** The group that EKS makes. It is the only one on a node that may carry the cluster's tag. */
  readonly securityGroupId: string;
  /** The issuer's URL without `https://`, as IAM writes it in condition keys and in the provider's ARN. */
  readonly oidcIssuer: string;
  /** What must be in place before a node can become Ready, when it is made in the same stack. */
  readonly dependencies?: readonly ITerraformDependable[];
}
