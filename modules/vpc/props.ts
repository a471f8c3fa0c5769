import type { Owner } from "../shared/interfaces";

type CidrsByZone = Readonly<Record<string, string>>;

/** All but the tags' values must be known at synth. */
export interface VpcProps extends Owner {
  /** At least two. Each gets a public and a private subnet, placed by the zone's letter. */
  readonly zones: readonly string[];
  /**
   * From /16 to /22.
   * @default "10.0.0.0/16"
   */
  readonly cidr?: string;
  /**
   * With `none`, interface endpoints stand in for what a cluster needs from AWS.
   * @default a NAT gateway in each zone
   */
  readonly nat?: "per-zone" | "single" | "none";
  /**
   * The zone of a single NAT gateway.
   * @default the first zone of the alphabet
   */
  readonly natZone?: string;
  /**
   * CIDR blocks by zone.
   * @default computed from `cidr` and the zone's letter
   */
  readonly subnets?: {
    readonly public?: CidrsByZone;
    readonly private?: CidrsByZone;
    readonly controlPlane?: CidrsByZone;
  };
  /**
   * Give the control plane small subnets of its own.
   * @default it uses the private subnets
   */
  readonly controlPlaneSubnets?: boolean;
  /**
   * Give a public address to whatever starts in a public subnet. EKS wants it for public managed groups.
   * @default only what asks for an address gets one
   */
  readonly publicIpOnLaunch?: boolean;
  /**
   * More interface endpoints, by service, such as `secretsmanager`.
   * @default only those that `nat: "none"` needs
   */
  readonly endpoints?: readonly string[];
  /**
   * With `true`, rejected traffic is logged to CloudWatch for a year.
   * @default no flow logs
   */
  readonly flowLogs?: boolean | FlowLogSettings;
  /**
   * Give the VPC and its subnets IPv6 addresses too.
   * @default IPv4 alone
   */
  readonly ipv6?: boolean;
}

export interface FlowLogSettings {
  /** @default rejected traffic */
  readonly traffic?: "all" | "accept" | "reject";
  /** @default 365 */
  readonly retentionDays?: number;
}
