import { CloudwatchLogGroup } from "@cdktf/provider-aws/lib/cloudwatch-log-group";
import { DataAwsCallerIdentity } from "@cdktf/provider-aws/lib/data-aws-caller-identity";
import { FlowLog } from "@cdktf/provider-aws/lib/flow-log";
import { Construct } from "constructs";
import type { Owner } from "../shared/interfaces";
import { Key } from "../shared/key";
import { trustService } from "../shared/policy";
import { Role } from "../shared/role";
import { namedTags, tagsOf } from "../shared/tags";
import type { FlowLogSettings } from "./props";

interface FlowLogsProps extends FlowLogSettings {
  readonly owner: Owner;
  readonly vpcId: string;
}

export class FlowLogs extends Construct {
  constructor(scope: Construct, id: string, { owner, vpcId, traffic = "reject", retentionDays = 365 }: FlowLogsProps) {
    super(scope, id);
    const { accountId } = new DataAwsCallerIdentity(this, "account");
    const logGroupName = `/aws/vpc-flow-logs/${owner.name}`;
    const key = new Key(this, "key", { owner, purpose: "flow-logs", accountId, logGroupName });
    const group = new CloudwatchLogGroup(this, "group", {
      name: logGroupName,
      retentionInDays: retentionDays,
      kmsKeyId: key.resource.arn,
      tags: tagsOf(owner),
    });
    const role = new Role(this, "role", {
      owner,
      purpose: ["flow-logs"],
      trust: [
        trustService(owner.region, "vpc-flow-logs", {
          Condition: { StringEquals: { "aws:SourceAccount": accountId } },
        }),
      ],
      // Without CreateLogGroup, with which a late delivery would bring a deleted group back.
      statements: [
        {
          Action: ["logs:CreateLogStream", "logs:PutLogEvents", "logs:DescribeLogStreams"],
          Resource: `${group.arn}:*`,
        },
        { Action: "logs:DescribeLogGroups", Resource: "*" },
      ],
    });
    new FlowLog(this, "Resource", {
      vpcId,
      trafficType: traffic.toUpperCase(),
      logDestination: group.arn,
      iamRoleArn: role.arn,
      tags: namedTags(owner),
      dependsOn: role.dependencies,
    });
  }
}
