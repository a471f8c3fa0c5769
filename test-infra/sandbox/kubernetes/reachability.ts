import type { IpPermission } from "@aws-sdk/client-ec2";
import { IPv4 } from "ipaddr.js";
import type { ClusterRecord } from "../eks/state";
import type { Machine } from "../world";

/**
 * Whether the control plane's security groups let an instance in. With the private endpoint on, the cluster's name
 * resolves to it inside the VPC, so the public one is no way round. Routes and outbound rules are not looked at.
 */
export async function reachesControlPlane({ cluster, account }: ClusterRecord, machine: Machine): Promise<boolean> {
  const {
    endpointPrivateAccess,
    clusterSecurityGroupId = "",
    securityGroupIds = [],
  } = cluster.resourcesVpcConfig ?? {};
  if (!endpointPrivateAccess) return true;

  const admits = ({
    IpProtocol,
    FromPort = 0,
    ToPort = 0,
    UserIdGroupPairs = [],
    IpRanges = [],
  }: IpPermission): boolean =>
    (IpProtocol === "-1" || (IpProtocol === "tcp" && FromPort <= 443 && ToPort >= 443)) &&
    (UserIdGroupPairs.some(({ GroupId = "" }) => machine.securityGroupIds.includes(GroupId)) ||
      IpRanges.some(({ CidrIp }) => CidrIp && IPv4.parse(machine.privateIp).match(IPv4.parseCIDR(CidrIp))));
  const { SecurityGroups = [] } = await account.ec2.describeSecurityGroups({
    Filters: [{ Name: "group-id", Values: [clusterSecurityGroupId, ...securityGroupIds] }],
  });
  return SecurityGroups.some((group) => group.IpPermissions?.some(admits));
}
