import type { IpFamily, Network, Owner, Roles, Tags } from "../shared/interfaces";

/** One of `publicAccessCidrs` and `privateAccessCidrs` is required. Ids, ARNs and public CIDRs may be tokens. */
export interface ClusterProps extends Owner {
  /** Such as "1.36". Known at synth. */
  readonly kubernetesVersion: string;
  readonly network: Network;
  readonly roles: Roles;
  readonly access: AccessProps;
  /**
   * Who may reach the public endpoint.
   * @default there is no public endpoint
   */
  readonly publicAccessCidrs?: readonly string[];
  /**
   * Who may reach the private endpoint, from the VPC or a network joined to it.
   * @default the nodes alone
   */
  readonly privateAccessCidrs?: readonly string[];
  /**
   * Only an adopted cluster may have its private endpoint off.
   * @default true
   */
  readonly privateAccess?: boolean;
  /**
   * The addresses of Services. Fixed at creation.
   * @default EKS chooses
   */
  readonly serviceCidr?: string;
  /**
   * Fixed at creation.
   * @default "ipv4"
   */
  readonly ipFamily?: IpFamily;
  /**
   * The control plane's zones. Fixed at creation.
   * @default all of the network's
   */
  readonly zones?: readonly string[];
  /**
   * The control plane's subnets, where one for each zone is not enough.
   * @default the network's
   */
  readonly subnetIds?: readonly string[];
  /**
   * More security groups for the control plane.
   * @default only the one that EKS makes
   */
  readonly securityGroupIds?: readonly string[];
  /**
   * Terraform and EKS both refuse to delete the cluster.
   * @default true
   */
  readonly deletionProtection?: boolean;
  /**
   * The key for Secrets, or `false` for one that AWS owns. It cannot be swapped.
   * @default one is made
   */
  readonly kmsKeyArn?: string | false;
  /**
   * The control plane's logs, or `false` for none.
   * @default all types, for a year, under the cluster's key
   */
  readonly logs?: LogProps | false;
  /**
   * When standard support ends, EKS upgrades the cluster (`standard`) or charges more (`extended`).
   * @default "extended"
   */
  readonly supportType?: "standard" | "extended";
  /**
   * Let Application Recovery Controller shift traffic from a zone.
   * @default false
   */
  readonly zonalShift?: boolean;
  /**
   * Whether the aws-auth ConfigMap counts too.
   * @default access entries alone
   */
  readonly authenticationMode?: "API" | "API_AND_CONFIG_MAP";
  /**
   * Make the IAM OIDC provider that roles for service accounts trust.
   * @default true
   */
  readonly irsa?: boolean;
  /**
   * An OIDC provider whose users may sign in.
   * @default IAM principals alone
   */
  readonly identityProvider?: IdentityProviderProps;
  /**
   * EKS Auto Mode. It needs `roles.autoModeNodeRoleArn`.
   * @default off
   */
  readonly autoMode?: boolean | { readonly nodePools?: readonly ("general-purpose" | "system")[] };
  /**
   * Tags for the EKS cluster alone.
   * @default none
   */
  readonly clusterTags?: Tags;
}

export interface AccessProps {
  /** Roles and users with every right in the cluster. Whoever deploys must be one of them. */
  readonly admins: readonly string[];
  /**
   * Roles and users that may read everything but Secrets.
   * @default none
   */
  readonly viewers?: readonly string[];
  /**
   * Access that is narrower, or that your own role bindings give.
   * @default none
   */
  readonly entries?: readonly AccessEntryProps[];
}

export interface AccessEntryProps {
  readonly principalArn: string;
  /**
   * EKS access policies, such as `AmazonEKSEditPolicy`. One with no namespaces holds in the whole cluster.
   * @default none
   */
  readonly policies?: readonly { readonly name: string; readonly namespaces?: readonly string[] }[];
  /** @default none */
  readonly kubernetesGroups?: readonly string[];
  /** @default EKS makes one from the ARN */
  readonly username?: string;
  /** @default the cluster's alone */
  readonly tags?: Tags;
}

export interface LogProps {
  /** @default all five */
  readonly types?: readonly ("api" | "audit" | "authenticator" | "controllerManager" | "scheduler")[];
  /** @default 365 */
  readonly retentionDays?: number;
  /**
   * Their key, or `false` for CloudWatch's own encryption.
   * @default the cluster's key, unless they would outlive it
   */
  readonly kmsKeyArn?: string | false;
  /** @default the log group is deleted with the cluster */
  readonly keepOnDestroy?: boolean;
  /** @default the cluster's alone */
  readonly tags?: Tags;
}

export interface IdentityProviderProps {
  readonly issuerUrl: string;
  readonly clientId: string;
  /** @default "oidc" */
  readonly name?: string;
  /** @default "sub" */
  readonly usernameClaim?: string;
  /** @default the issuer's URL */
  readonly usernamePrefix?: string;
  /** @default users have no groups */
  readonly groupsClaim?: string;
  /** @default none */
  readonly groupsPrefix?: string;
  /** @default none */
  readonly requiredClaims?: Readonly<Record<string, string>>;
}
