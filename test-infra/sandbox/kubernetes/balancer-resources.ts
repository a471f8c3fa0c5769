/** What a load balancer controller makes in AWS for one Service or Ingress. */
import type { Subnet } from "@aws-sdk/client-ec2";
import { type Account, ignoreMissing, tagList } from "../eks/account";
import type { ClusterRecord } from "../eks/state";

export interface BalancerProps {
  readonly name: string;
  readonly type: "classic" | "network" | "application";
  readonly internal: boolean;
  readonly tags: Readonly<Record<string, string>>;
  /** The tag in which the controller names each part. */
  readonly resourceTag?: string;
}

export interface Balancer {
  readonly name: string;
  /** Absent for a classic one. */
  readonly arn?: string;
  readonly hostname?: string;
  readonly securityGroupId: string;
}

/** One subnet to a zone: those tagged for the role, or else the cluster's own. */
async function discoverSubnets({ account, cluster }: ClusterRecord, internal: boolean): Promise<string[]> {
  const { vpcId = "", subnetIds = [] } = cluster.resourcesVpcConfig ?? {};
  const { Subnets = [] } = await account.ec2.describeSubnets({ Filters: [{ Name: "vpc-id", Values: [vpcId] }] });
  const role = `kubernetes.io/role/${internal ? "internal-elb" : "elb"}`;
  const tagged = Subnets.filter((subnet) => subnet.Tags?.some(({ Key }) => Key === role));
  const chosen: Subnet[] =
    tagged.length > 0 ? tagged : Subnets.filter(({ SubnetId = "" }) => subnetIds.includes(SubnetId));
  return [...new Map(chosen.map(({ AvailabilityZone, SubnetId = "" }) => [AvailabilityZone, SubnetId])).values()];
}

export async function createBalancer(record: ClusterRecord, props: BalancerProps): Promise<Balancer> {
  const { ec2, elb, elbv2 } = record.account;
  const { name, type, tags, resourceTag } = props;
  const tagsOf = (part: string): { Key: string; Value: string }[] =>
    tagList(resourceTag ? { ...tags, [resourceTag]: part } : tags);
  const Subnets = await discoverSubnets(record, props.internal);
  const { GroupId: securityGroupId = "" } = await ec2.createSecurityGroup({
    GroupName: type === "classic" ? `k8s-elb-${name}` : name,
    Description: "[k8s] Managed SecurityGroup for LoadBalancer",
    VpcId: record.cluster.resourcesVpcConfig?.vpcId,
    TagSpecifications: [{ ResourceType: "security-group", Tags: tagsOf("ManagedLBSecurityGroup") }],
  });
  const request = {
    Subnets,
    SecurityGroups: [securityGroupId],
    Scheme: props.internal ? ("internal" as const) : ("internet-facing" as const),
    Tags: tagsOf("LoadBalancer"),
  };
  try {
    if (type === "classic") {
      const Listeners = [{ Protocol: "TCP", LoadBalancerPort: 80, InstancePort: 30080 }];
      const { DNSName } = await elb.createLoadBalancer({ ...request, LoadBalancerName: name, Listeners });
      return { name, hostname: DNSName, securityGroupId };
    }
    const { LoadBalancers: [made] = [] } = await elbv2.createLoadBalancer({ ...request, Name: name, Type: type });
    return { name, arn: made?.LoadBalancerArn, hostname: made?.DNSName, securityGroupId };
  } catch (error) {
    await ec2.deleteSecurityGroup({ GroupId: securityGroupId });
    throw error;
  }
}

export async function deleteBalancer({ ec2, elb, elbv2 }: Account, balancer: Balancer): Promise<void> {
  if (balancer.arn) await elbv2.deleteLoadBalancer({ LoadBalancerArn: balancer.arn }).catch(ignoreMissing);
  else await elb.deleteLoadBalancer({ LoadBalancerName: balancer.name }).catch(ignoreMissing);
  await ec2.deleteSecurityGroup({ GroupId: balancer.securityGroupId }).catch(ignoreMissing);
}
