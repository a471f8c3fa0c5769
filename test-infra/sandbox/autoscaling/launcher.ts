/** What Auto Scaling asks of EC2. */
import type { AutoScalingGroup, LaunchTemplateSpecification } from "@aws-sdk/client-auto-scaling";
import {
  type _InstanceType,
  DescribeLaunchTemplateVersionsCommand,
  DescribeSubnetsCommand,
  type EC2Client,
  EC2ServiceException,
  type Instance,
  RunInstancesCommand,
  type RunInstancesRequest,
  TerminateInstancesCommand,
} from "@aws-sdk/client-ec2";
import { invalid } from "./errors";

export type Blueprint = Partial<AutoScalingGroup>;

export function templateOf(group: Blueprint): LaunchTemplateSpecification | undefined {
  return group.MixedInstancesPolicy?.LaunchTemplate?.LaunchTemplateSpecification ?? group.LaunchTemplate;
}

function refusal(prefix: string): (error: unknown) => never {
  return (error) => {
    throw error instanceof EC2ServiceException ? invalid(`${prefix} ${error.message}`) : error;
  };
}

export class Launcher {
  constructor(private readonly ec2: EC2Client) {}

  /** The template with both its id and its name, and the number that `$Latest` or `$Default` stands for now. */
  async resolve({
    LaunchTemplateId,
    LaunchTemplateName,
    Version,
  }: LaunchTemplateSpecification = {}): Promise<LaunchTemplateSpecification> {
    if (!LaunchTemplateId && !LaunchTemplateName) {
      throw invalid("Valid requests must contain either LaunchTemplate or MixedInstancesPolicy.");
    }
    const template = LaunchTemplateId ? { LaunchTemplateId } : { LaunchTemplateName };
    const { LaunchTemplateVersions: [found] = [] } = await this.ec2
      .send(new DescribeLaunchTemplateVersionsCommand({ ...template, Versions: [Version ?? "$Default"] }))
      .catch(refusal("You must use a valid fully-formed launch template."));
    return {
      LaunchTemplateId: found?.LaunchTemplateId,
      LaunchTemplateName: found?.LaunchTemplateName,
      Version: String(found?.VersionNumber),
    };
  }

  /** The subnet of each zone. */
  async subnetsByZone(group: Blueprint): Promise<Map<string, string>> {
    if (!group.VPCZoneIdentifier) throw invalid("At least one VPC Subnet is required.");
    const { Subnets = [] } = await this.ec2
      .send(new DescribeSubnetsCommand({ SubnetIds: group.VPCZoneIdentifier.split(",") }))
      .catch(refusal("The subnet is not valid."));
    return new Map(Subnets.map((subnet) => [String(subnet.AvailabilityZone), String(subnet.SubnetId)]));
  }

  /** As AWS does when a group is made or changed: a dry run of each instance type. */
  async rehearse(group: Blueprint, subnetId: string | undefined): Promise<void> {
    for (const { InstanceType } of group.MixedInstancesPolicy?.LaunchTemplate?.Overrides ?? [{}]) {
      const request = {
        ...this.request(group, subnetId, 1),
        InstanceType: InstanceType as _InstanceType,
        DryRun: true,
      };
      await this.ec2.send(new RunInstancesCommand(request)).catch((error: Error) => {
        if (error.name !== "DryRunOperation") refusal("You must use a valid fully-formed launch template.")(error);
      });
    }
  }

  async launch(group: Blueprint, subnetId: string, count: number, spot: boolean): Promise<Instance[]> {
    const tags = (group.Tags ?? []).filter((tag) => tag.PropagateAtLaunch).map(({ Key, Value }) => ({ Key, Value }));
    tags.push({ Key: "aws:autoscaling:groupName", Value: group.AutoScalingGroupName });
    const { Instances = [] } = await this.ec2.send(
      new RunInstancesCommand({
        ...this.request(group, subnetId, count),
        InstanceType: group.MixedInstancesPolicy?.LaunchTemplate?.Overrides?.[0]?.InstanceType as _InstanceType,
        InstanceMarketOptions: spot ? { MarketType: "spot" } : undefined,
        TagSpecifications: [{ ResourceType: "instance", Tags: tags }],
      }),
    );
    return Instances;
  }

  async terminate(InstanceIds: string[]): Promise<void> {
    await this.ec2.send(new TerminateInstancesCommand({ InstanceIds }));
  }

  private request(group: Blueprint, SubnetId: string | undefined, count: number): RunInstancesRequest {
    const { LaunchTemplateId, Version } = templateOf(group) ?? {};
    return { LaunchTemplate: { LaunchTemplateId, Version }, SubnetId, MinCount: count, MaxCount: count };
  }
}
