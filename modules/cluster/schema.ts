import { z } from "zod";
import { contains, prefixLength } from "../shared/cidr";
import { logRetentionDays } from "../shared/log-retention";
import { type Problem, reporting } from "../shared/problems";
import { hasToken } from "../shared/token";
import { anyCidr, ec2Id, ipv4Cidr, kmsKeyArn, knownAs, orToken, setOf, tags, zone } from "../shared/values";

const LOG_TYPES = ["api", "audit", "authenticator", "controllerManager", "scheduler"] as const;
const PRIVATE_RANGES = ["10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16"];

const logs = z.strictObject({
  types: setOf(z.enum(LOG_TYPES))
    .default([...LOG_TYPES])
    .describe("The control plane's logs that go to CloudWatch."),
  retentionDays: logRetentionDays.default(365).describe("How long they are kept; 0 is for ever."),
  kmsKeyArn: z
    .union([kmsKeyArn, z.literal(false)])
    .optional()
    .describe(
      "Their key, or false for CloudWatch's own encryption. By default the cluster's key, unless they would outlive it.",
    ),
  keepOnDestroy: z.boolean().default(false).describe("Leave the log group in place when the cluster is destroyed."),
  tags: tags.optional().describe("Tags for the log group alone."),
});

const prefix = knownAs(/^(?!system:)/, "a prefix that EKS takes", 'Do not start it with "system:".').optional();

const identityProvider = z.strictObject({
  name: knownAs(/^[\w-]{1,100}$/, "a name that EKS takes", "Use letters, digits, hyphens and underscores.")
    .default("oidc")
    .describe("Its name in EKS."),
  issuerUrl: orToken(knownAs(/^https:\/\/[^\s?#]+$/, "an issuer's URL", "Use an https URL with no query.")).describe(
    "Where the API server finds its signing keys.",
  ),
  clientId: z.string().min(1).describe("The audience of its tokens."),
  usernameClaim: z.string().optional().describe('The claim that names the user. By default "sub".'),
  usernamePrefix: prefix.describe("Put before each user's name."),
  groupsClaim: z.string().optional().describe("The claim that lists the user's groups."),
  groupsPrefix: prefix.describe("Put before each group's name."),
  requiredClaims: z.record(z.string(), z.string()).optional().describe("Claims that a token must have."),
});

const settings = z.strictObject({
  publicAccessCidrs: setOf(orToken(anyCidr))
    .max(40)
    .default([])
    .describe("Who may reach the public endpoint. With none, there is no public endpoint."),
  privateAccessCidrs: setOf(anyCidr)
    .default([])
    .describe("Who, besides the nodes, may reach the private endpoint, from the VPC or a network joined to it."),
  privateAccess: z.boolean().default(true).describe("Only an adopted cluster may have its private endpoint off."),
  serviceCidr: ipv4Cidr.optional().describe("The addresses of Services. By default EKS chooses. Fixed at creation."),
  ipFamily: z.enum(["ipv4", "ipv6"]).default("ipv4").describe("The addresses of pods and Services. Fixed at creation."),
  zones: setOf(zone)
    .min(2)
    .optional()
    .describe("The control plane's zones. By default all of the VPC's. Fixed at creation."),
  subnetIds: setOf(ec2Id("subnet"))
    .min(2)
    .optional()
    .describe("The control plane's subnets in an existing VPC, where one for each zone is not enough."),
  securityGroupIds: setOf(ec2Id("sg")).max(5).default([]).describe("More security groups for the control plane."),
  deletionProtection: z
    .boolean()
    .default(true)
    .describe("Refuse whatever would delete or replace the cluster, its role, its key or its VPC."),
  kmsKeyArn: z
    .union([kmsKeyArn, z.literal(false)])
    .optional()
    .describe(
      "The key for Secrets, or false for one that AWS owns. By default ekstack makes one. It cannot be swapped.",
    ),
  logs: z
    .union([logs, z.literal(false)])
    .prefault({})
    .describe("The control plane's logs, or false for no logs and no log group."),
  supportType: z
    .enum(["standard", "extended"])
    .default("extended")
    .describe("When standard support ends, EKS upgrades the cluster (standard) or charges more (extended)."),
  zonalShift: z.boolean().optional().describe("Let Application Recovery Controller shift traffic from a zone."),
  authenticationMode: z
    .enum(["API", "API_AND_CONFIG_MAP"])
    .default("API")
    .describe("Whether the aws-auth ConfigMap counts too. EKS can turn it off later, but never on."),
  irsa: z.boolean().default(true).describe("Make the IAM OIDC provider that roles for service accounts (IRSA) trust."),
  identityProvider: identityProvider.optional().describe("An OIDC provider whose users may sign in to the cluster."),
  autoMode: z
    .union([
      z.boolean(),
      z.strictObject({
        nodePools: setOf(z.enum(["general-purpose", "system"]))
          .optional()
          .describe("The built-in node pools. By default both."),
      }),
    ])
    .optional()
    .describe("EKS Auto Mode. To leave it, set false, which keeps its roles while EKS removes its nodes."),
  clusterTags: tags.default({}).describe("Tags for the EKS cluster alone."),
});

export const clusterSchema = settings.superRefine(reporting(clusterProblems));
export type ClusterSettings = z.output<typeof settings>;
export type IdentityProviderSettings = z.output<typeof identityProvider>;

/** Auto Mode's built-in node pools, or undefined when it is off. */
export function autoModePools({ autoMode }: Pick<ClusterSettings, "autoMode">): readonly string[] | undefined {
  if (!autoMode) return undefined;
  return (autoMode !== true && autoMode.nodePools) || ["general-purpose", "system"];
}

function* clusterProblems(cluster: ClusterSettings): Iterable<Problem> {
  const { publicAccessCidrs, serviceCidr } = cluster;
  for (const [index, cidr] of publicAccessCidrs.entries()) {
    const path = ["publicAccessCidrs", index];
    if (hasToken(cidr)) continue;
    if (PRIVATE_RANGES.some((range) => contains(range, cidr))) {
      yield {
        path,
        message: `${cidr} is private, so it never reaches the public endpoint. Move it to privateAccessCidrs.`,
      };
    } else if (cidr.includes(":") && cluster.ipFamily === "ipv4") {
      yield { path, message: "only an IPv6 cluster's endpoint takes IPv6 callers. Use an IPv4 block." };
    }
  }
  if (cluster.zones && cluster.subnetIds) {
    yield { path: ["zones"], message: "subnetIds already decides the zones. Keep one of the two." };
  }
  if (!serviceCidr) return;
  const path = ["serviceCidr"];
  const length = prefixLength(serviceCidr);
  if (cluster.ipFamily === "ipv6") {
    yield { path, message: "EKS chooses the Services' addresses of an IPv6 cluster. Remove this." };
  } else if (length < 12 || length > 24 || !PRIVATE_RANGES.some((range) => contains(range, serviceCidr))) {
    yield { path, message: `EKS refuses ${serviceCidr}. Use a /12 to /24 inside ${PRIVATE_RANGES.join(", ")}.` };
  }
}

/** What the settings must agree on with the cluster's origin and its network's zones. */
export function* placementProblems(
  cluster: ClusterSettings,
  context: { readonly adopted?: boolean; readonly zones: readonly string[] },
): Iterable<Problem> {
  // An adopted cluster's own security groups may already admit the deployer.
  if (!context.adopted && cluster.publicAccessCidrs.length + cluster.privateAccessCidrs.length === 0) {
    const message =
      "nothing could reach the API to install add-ons. Set publicAccessCidrs to the deployer's public addresses, or privateAccessCidrs to its addresses in or beside the VPC.";
    yield { path: [], message };
  }
  if (!cluster.privateAccess && !(context.adopted && cluster.publicAccessCidrs.length > 0)) {
    yield { path: ["privateAccess"], message: "nodes join through the private endpoint. Remove this setting." };
  }
  for (const [index, name] of (cluster.zones ?? []).entries()) {
    if (!context.zones.includes(name)) {
      const message = `the VPC has no subnet for the control plane in ${name}. Keep that zone in the VPC: it has ${context.zones.join(", ")}.`;
      yield { path: ["zones", index], message };
    }
  }
  if (!cluster.subnetIds && context.zones.length < 2) {
    yield {
      path: [],
      message: "EKS needs subnets in two zones. Give the VPC private or control-plane subnets in two.",
    };
  }
}

/** The subnets, by zone, in which a network can hold the control plane. */
export function controlPlaneSubnets(network: {
  readonly privateSubnetIds: Readonly<Record<string, string>>;
  readonly controlPlaneSubnetIds?: Readonly<Record<string, string>>;
}): Readonly<Record<string, string>> {
  return network.controlPlaneSubnetIds ?? network.privateSubnetIds;
}

/** EKS writes to this name and no other. */
export function logGroupName(cluster: { readonly name: string }): string {
  return `/aws/eks/${cluster.name}/cluster`;
}
