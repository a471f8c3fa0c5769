import type { SecurityGroupRule } from "@aws-sdk/client-ec2";
import { all } from "../../aws";
import { isControllersGroup, isControllersRule } from "../../destroy/network";
import type { Connection } from "../../kubernetes";
import type { Resource } from "../../state";
import { addition, type Finding } from "../difference";

/** Rules that someone added to our security groups, or to the one that EKS made for our cluster. */
export async function addedRules(
  { aws: { ec2 }, name, cluster }: Connection,
  resources: readonly Resource[],
  adopted: boolean,
): Promise<Finding[]> {
  const { clusterSecurityGroupId, vpcId = "" } = cluster.resourcesVpcConfig ?? {};
  const idsOf = (type: RegExp): string[] =>
    resources.filter((each) => type.test(each.type)).map(({ attributes }) => attributes.id as string);
  const groupIds = idsOf(/^aws_security_group$/);
  // An adopted cluster's group came with rules, which were never ours to judge.
  if (clusterSecurityGroupId && !adopted) groupIds.push(clusterSecurityGroupId);
  if (groupIds.length === 0) return [];

  const [rules, groups] = await Promise.all([
    all(
      ec2.paginateDescribeSecurityGroupRules({ Filters: [{ Name: "group-id", Values: groupIds }] }),
      (page) => page.SecurityGroupRules,
    ),
    all(
      ec2.paginateDescribeSecurityGroups({ Filters: [{ Name: "vpc-id", Values: [vpcId] }] }),
      (page) => page.SecurityGroups,
    ),
  ]);
  const ours = new Set(idsOf(/^aws_vpc_security_group_(in|e)gress_rule$/));
  const controllers = new Set(groups.filter((group) => isControllersGroup(group, name)).map(({ GroupId }) => GroupId));
  return rules
    .filter((rule) => !ours.has(rule.SecurityGroupRuleId ?? ""))
    .filter((rule) => !isControllersRule(rule))
    .filter((rule) => !controllers.has(rule.ReferencedGroupInfo?.GroupId))
    .filter((rule) => rule.GroupId !== clusterSecurityGroupId || !cameWithCluster(rule))
    .map((rule) => addition(`security group ${rule.GroupId}`, rule.IsEgress ? "egress" : "ingress", describe(rule)));
}

/** EKS lets its group's members talk to each other, and to anyone outside. */
function cameWithCluster(rule: SecurityGroupRule): boolean {
  const outbound = rule.IsEgress === true && ["0.0.0.0/0", "::/0"].includes(peerOf(rule));
  return rule.IpProtocol === "-1" && (outbound || peerOf(rule) === rule.GroupId);
}

const peerOf = (rule: SecurityGroupRule): string =>
  rule.CidrIpv4 ?? rule.CidrIpv6 ?? rule.PrefixListId ?? rule.ReferencedGroupInfo?.GroupId ?? "";

function describe(rule: SecurityGroupRule): string {
  const { IpProtocol, FromPort, ToPort } = rule;
  const traffic = IpProtocol === "-1" ? "all" : `${IpProtocol} ${FromPort}${ToPort === FromPort ? "" : `-${ToPort}`}`;
  return `${traffic} ${rule.IsEgress ? "to" : "from"} ${peerOf(rule)} (${rule.SecurityGroupRuleId})`;
}
