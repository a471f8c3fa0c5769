/** EKS's rules for a cluster's network, and what it makes there. */
import { randomBytes, randomInt } from "node:crypto";
import type { Subnet } from "@aws-sdk/client-ec2";
import type * as Eks from "@aws-sdk/client-eks";
import { IPv4, isValidCIDR, parseCIDR } from "ipaddr.js";
import { type Account, ignoreMissing, tagList } from "./account";
import { check, checkOneOf, EksError } from "./errors";
import type { ClusterRecord } from "./state";

const REFUSED_ZONE_IDS = ["use1-az3", "usw1-az2", "cac1-az3"];
const PRIVATE_RANGES = ["10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16"];
const NOT_PUBLIC = [...PRIVATE_RANGES, "100.64.0.0/10", "127.0.0.0/8", "169.254.0.0/16"];

function contains(outer: string, inner: string): boolean {
  const [[network, bits], [address, innerBits]] = [parseCIDR(outer), parseCIDR(inner)];
  return network.kind() === address.kind() && innerBits >= bits && address.match(network, bits);
}

const isIpv4Network = (cidr: string): boolean =>
  IPv4.isValidCIDRFourPartDecimal(cidr) && cidr.startsWith(`${IPv4.networkAddressFromCIDR(cidr)}/`);

export const zonesOf = (subnets: readonly Subnet[]): string[] =>
  [...new Set(subnets.map(({ AvailabilityZone = "" }) => AvailabilityZone))].sort();

/** The subnets, which must all be in one VPC: the given one, if any. */
export async function subnetsOf({ ec2 }: Account, ids: string[] = [], vpcId?: string): Promise<Subnet[]> {
  check(ids.length > 0, "Subnet Id is required");
  const { Subnets = [] } = await ec2.describeSubnets({ Filters: [{ Name: "subnet-id", Values: ids }] });
  for (const id of ids) {
    const subnet = Subnets.find(({ SubnetId }) => SubnetId === id);
    check(subnet, `The subnet ID '${id}' could not be found`);
    check(subnet.VpcId === (vpcId ?? Subnets[0]?.VpcId), `Subnets specified must belong to the cluster's VPC: ${id}`);
  }
  return Subnets;
}

export function checkControlPlaneSubnets(subnets: readonly Subnet[], ipFamily: string | undefined): void {
  check(zonesOf(subnets).length >= 2, "Subnets specified must be in at least two different AZs");
  for (const subnet of subnets) {
    if (REFUSED_ZONE_IDS.includes(subnet.AvailabilityZoneId ?? "")) {
      const message = `EKS does not support creating control plane instances in ${subnet.AvailabilityZone}.`;
      throw new EksError("UnsupportedAvailabilityZoneException", message);
    }
    check((subnet.AvailableIpAddressCount ?? 0) >= 6, `Subnet ${subnet.SubnetId} needs at least 6 free addresses`);
    check(
      ipFamily !== "ipv6" || (subnet.Ipv6CidrBlockAssociationSet?.length && subnet.AssignIpv6AddressOnCreation),
      `Subnet ${subnet.SubnetId} must have an IPv6 CIDR and assign IPv6 addresses on creation`,
    );
  }
}

export async function checkSecurityGroups({ ec2 }: Account, ids: string[] = [], vpcId?: string): Promise<void> {
  check(ids.length <= 5, "At most 5 security groups can be specified");
  if (ids.length === 0) return;
  const { SecurityGroups = [] } = await ec2.describeSecurityGroups({ Filters: [{ Name: "group-id", Values: ids }] });
  for (const id of ids) {
    const isInVpc = SecurityGroups.some((group) => group.GroupId === id && group.VpcId === vpcId);
    check(isInVpc, `The security group '${id}' could not be found in ${vpcId}`);
  }
}

export function checkEndpointAccess(config: Eks.VpcConfigResponse, ipFamily: string | undefined): void {
  const { endpointPrivateAccess, endpointPublicAccess, publicAccessCidrs = [] } = config;
  check(endpointPrivateAccess || endpointPublicAccess, "Private and public endpoint access cannot both be false");
  check(publicAccessCidrs.length <= 40, "publicAccessCidrs can have at most 40 CIDRs");
  for (const cidr of publicAccessCidrs) {
    const valid = cidr.includes(":") ? ipFamily === "ipv6" && isValidCIDR(cidr) : isIpv4Network(cidr);
    check(valid, `The following CIDRs are invalid in publicAccessCidrs: [${cidr}]`);
    const reserved = NOT_PUBLIC.some((range) => contains(range, cidr));
    check(!reserved, `The following CIDRs are not allowed in publicAccessCidrs: [${cidr}]`);
  }
}

export async function serviceNetwork(
  { ec2 }: Account,
  vpcId: string,
  { ipFamily = "ipv4", serviceIpv4Cidr: cidr }: Eks.KubernetesNetworkConfigRequest = {},
): Promise<Eks.KubernetesNetworkConfigResponse> {
  checkOneOf("ipFamily", ipFamily, ["ipv4", "ipv6"]);
  if (ipFamily === "ipv6") {
    check(!cidr, "serviceIpv4Cidr cannot be set for an IPv6 cluster");
    return { ipFamily, serviceIpv6Cidr: `fd${randomBytes(1).toString("hex")}:${randomInt(1000, 9999)}:1::/108` };
  }
  const { Vpcs: [vpc] = [] } = await ec2.describeVpcs({ VpcIds: [vpcId] });
  const taken = vpc?.CidrBlockAssociationSet?.flatMap(({ CidrBlock }) => CidrBlock ?? []) ?? [];
  if (!cidr) {
    const inTen = taken.some((block) => contains("10.0.0.0/8", block));
    return { ipFamily, serviceIpv4Cidr: inTen ? "172.20.0.0/16" : "10.100.0.0/16" };
  }
  check(isIpv4Network(cidr) && /\/(1[2-9]|2[0-4])$/.test(cidr), "serviceIpv4Cidr must be a CIDR between /12 and /24");
  const isPrivate = PRIVATE_RANGES.some((range) => contains(range, cidr));
  check(isPrivate, `serviceIpv4Cidr must be within one of ${PRIVATE_RANGES.join(", ")}`);
  const overlaps = taken.some((block) => contains(block, cidr) || contains(cidr, block));
  check(!overlaps, "serviceIpv4Cidr must not overlap with the VPC's CIDR blocks");
  return { ipFamily, serviceIpv4Cidr: cidr };
}

export async function createClusterSecurityGroup({ account: { ec2 }, cluster, name }: ClusterRecord): Promise<string> {
  const GroupName = `eks-cluster-sg-${name}-${randomInt(1e9)}`;
  const tags = { Name: GroupName, [`kubernetes.io/cluster/${name}`]: "owned", "aws:eks:cluster-name": name };
  const { GroupId = "" } = await ec2.createSecurityGroup({
    GroupName,
    Description: "EKS created security group applied to control plane interfaces and to managed workloads",
    VpcId: cluster.resourcesVpcConfig?.vpcId,
    TagSpecifications: [{ ResourceType: "security-group", Tags: tagList(tags) }],
  });
  const fromItself = { IpProtocol: "-1", UserIdGroupPairs: [{ GroupId }] };
  await ec2.authorizeSecurityGroupIngress({ GroupId, IpPermissions: [fromItself] });
  return GroupId;
}

export async function deleteInterfaces(record: ClusterRecord): Promise<void> {
  for (const NetworkInterfaceId of record.interfaceIds.splice(0)) {
    await record.account.ec2.deleteNetworkInterface({ NetworkInterfaceId }).catch(ignoreMissing);
  }
}

/** EKS uses two to four of the subnets, and does not say which. Here each one is held. */
export async function placeInterfaces(record: ClusterRecord): Promise<void> {
  await deleteInterfaces(record);
  const {
    subnetIds = [],
    securityGroupIds = [],
    clusterSecurityGroupId = "",
  } = record.cluster.resourcesVpcConfig ?? {};
  for (const SubnetId of subnetIds) {
    const { NetworkInterface } = await record.account.ec2.createNetworkInterface({
      SubnetId,
      Description: `Amazon EKS ${record.name}`,
      Groups: [clusterSecurityGroupId, ...securityGroupIds],
    });
    record.interfaceIds.push(NetworkInterface?.NetworkInterfaceId ?? "");
  }
}

/** Whether the subnet's route table, or else the VPC's main one, leads to an internet gateway. */
export async function isPublic({ ec2 }: Account, { SubnetId, VpcId = "" }: Subnet): Promise<boolean> {
  const { RouteTables = [] } = await ec2.describeRouteTables({ Filters: [{ Name: "vpc-id", Values: [VpcId] }] });
  const table =
    RouteTables.find(({ Associations }) => Associations?.some((each) => each.SubnetId === SubnetId)) ??
    RouteTables.find(({ Associations }) => Associations?.some((each) => each.Main));
  return !!table?.Routes?.some(({ GatewayId }) => GatewayId?.startsWith("igw-"));
}
