import type { ClusterSettings, IdentityProviderSettings } from "../../modules/cluster/schema";
import { type Draft, noted, type Parts, some } from "../draft";
import type { Config } from "../spec";
import type { Field } from "./field";
import type { Network } from "./network";

type Cluster = NonNullable<Config["cluster"]>;
type Logs = Exclude<ClusterSettings["logs"], false>;

const EVERYONE = "0.0.0.0/0";
const OPEN_NOTE = "This opens the API to the whole internet, as eksctl does by default. List your own addresses.";
const LOG_TYPES = ["api", "audit", "authenticator", "controllerManager", "scheduler"] as const;

export function controlPlaneOf(root: Field, network: Network): Parts<Cluster> {
  const vpc = root.at("vpc");
  const addresses = root.at("kubernetesNetworkConfig");
  const key = root.at("secretsEncryption", "keyARN").asText();
  const securityGroups = vpc.at("controlPlaneSecurityGroupIDs");
  // ekstack's control plane is in the private subnets wherever there are two.
  vpc.at("controlPlaneOnPrivateSubnets").needless();
  // And its nodes are all in the cluster's own security group, so there are no rules between two to keep.
  vpc.at("manageSharedNodeSecurityGroupRules").needless();
  vpc.at("controlPlaneEgressMode").oneOf({ AWS_MANAGED: true });
  vpc.at("hostnameType").oneOf({ "ip-name": true });
  const shift = root.at("zonalShiftConfig", "enabled");

  return {
    ...endpointsOf(root, network),
    serviceCidr: addresses.at("serviceIPv4CIDR").asText(),
    ipFamily: addresses.at("ipFamily").gives(addresses.at("ipFamily").oneOf({ IPv4: undefined, IPv6: "ipv6" })),
    subnetIds: network.controlPlaneIds,
    securityGroupIds: securityGroups.gives(some([vpc.at("securityGroup").asText(), ...securityGroups.asTexts()])),
    deletionProtection: noted(true, 'eksctl has no such guard. Turn it off before "ekstack destroy".'),
    kmsKeyArn:
      key ?? noted(false, "Secrets are encrypted with a key that AWS owns. Remove this line to have your own."),
    logs: logsOf(root.at("cloudWatch", "clusterLogging"), key !== undefined),
    supportType: root.at("upgradePolicy", "supportType").oneOf({ STANDARD: "standard", EXTENDED: "extended" }),
    zonalShift: shift.gives(shift.flag() || undefined),
    authenticationMode:
      root.at("accessConfig", "authenticationMode").oneOf({ API: "API", API_AND_CONFIG_MAP: "API_AND_CONFIG_MAP" }) ??
      noted("API_AND_CONFIG_MAP", 'The aws-auth ConfigMap grants access too, as under eksctl. "API" is safer.'),
    identityProvider: identityProviderOf(root.at("identityProviders")),
    autoMode: autoModeOf(root.at("autoModeConfig")),
  };
}

function endpointsOf(root: Field, network: Network): Parts<Cluster> {
  const vpc = root.at("vpc");
  const endpoints = vpc.at("clusterEndpoints");
  endpoints.at("privateAccess").always(true, "ekstack always has the private endpoint on, for nodes to join through.");
  const isPublic = endpoints.at("publicAccess").flag() ?? !root.at("privateCluster", "enabled").flag();
  const listed = vpc.at("publicAccessCIDRs");
  if (!isPublic) listed.leave("the public endpoint is off.");
  // A list of which nothing is left must not turn into the default.
  const callers = listed.isWritten ? listed.asTexts() : [noted(EVERYONE, undefined)];
  const neighbours = [...vpc.at("extraCIDRs").asTexts(), ...vpc.at("extraIPv6CIDRs").asTexts()];
  if (isPublic && callers.length > 0) {
    const open = callers.some(({ value }) => value === EVERYONE);
    return {
      publicAccessCidrs: listed.gives(callers, open ? OPEN_NOTE : undefined),
      privateAccessCidrs: some(neighbours),
    };
  }
  if (neighbours.length > 0) return { privateAccessCidrs: neighbours };
  const note = "There is no public endpoint. convert chose these addresses: list those that you deploy from.";
  return { privateAccessCidrs: noted([network.cidr ?? "10.0.0.0/8"], note) };
}

function logsOf(logging: Field, ownKey: boolean): Draft<Cluster["logs"]> {
  const words = Object.fromEntries(LOG_TYPES.map((type) => [type, [type]]));
  const types = logging
    .at("enableTypes")
    .items()
    .flatMap((item) => item.oneOf({ ...words, all: LOG_TYPES, "*": LOG_TYPES }) ?? []);
  const retention = logging.at("logRetentionInDays");
  const days = retention.number() as Logs["retentionDays"] | undefined;
  if (types.length === 0 && !days) {
    return noted(
      false,
      "eksctl keeps no control-plane logs, so there is no audit trail. Remove this line to have them.",
    );
  }
  return {
    types: [...new Set(types)],
    retentionDays: retention.gives(days || undefined) ?? noted(0, "Kept for ever, as under eksctl."),
    // The key's policy need not admit CloudWatch, since eksctl encrypts only Secrets with it.
    kmsKeyArn: ownKey ? false : undefined,
  };
}

function identityProviderOf(providers: Field): Draft<IdentityProviderSettings> {
  const [provider, ...more] = providers.items();
  for (const other of more) other.discard("EKS takes one identity provider.");
  provider?.at("type").oneOf({ oidc: true });
  return provider?.gives({
    name: provider.at("name").asText(),
    issuerUrl: provider.at("issuerURL").text(),
    clientId: provider.at("clientID").text(),
    // Unmarked, so that a bad one takes the provider with it: without them it would admit more people.
    usernameClaim: provider.at("usernameClaim").text(),
    usernamePrefix: provider.at("usernamePrefix").text(),
    groupsClaim: provider.at("groupsClaim").text(),
    groupsPrefix: provider.at("groupsPrefix").text(),
    requiredClaims: some(provider.at("requiredClaims").asTextMap()),
  });
}

function autoModeOf(autoMode: Field): Draft<Cluster["autoMode"]> {
  const enabled = autoMode.at("enabled");
  if (!enabled.flag()) return undefined;
  const pools = autoMode.at("nodePools");
  const nodePools = pools.items().map((pool) => pool.oneOf({ "general-purpose": "general-purpose", system: "system" }));
  return enabled.gives(pools.isList ? { nodePools } : true);
}
