import { CloudwatchEventRule } from "@cdktf/provider-aws/lib/cloudwatch-event-rule";
import { CloudwatchEventTarget } from "@cdktf/provider-aws/lib/cloudwatch-event-target";
import { SqsQueue } from "@cdktf/provider-aws/lib/sqs-queue";
import { Construct } from "constructs";
import type { ControlPlane } from "../shared/interfaces";
import { physicalName } from "../shared/names";
import { partitionOf, servicePrincipal } from "../shared/partition";
import { policyDocument } from "../shared/policy";
import { tagsOf } from "../shared/tags";
import { literalJson } from "../shared/text";

/** What EC2 says of an instance that is about to end. */
export const INSTANCE_EVENTS = [
  "EC2 Spot Instance Interruption Warning",
  "EC2 Instance Rebalance Recommendation",
  "EC2 Instance State-change Notification",
];

export const MAINTENANCE_EVENTS = {
  "detail-type": ["AWS Health Event"],
  detail: { service: ["EC2"], eventTypeCategory: ["scheduledChange"] },
};

export interface EventQueueProps {
  readonly cluster: ControlPlane;
  readonly purpose: string;
  /** Event patterns, by the service that is their source. */
  readonly events: Readonly<Record<string, object>>;
}

/** A queue of AWS's events, for a controller that drains nodes before they end. */
export class EventQueue extends Construct {
  readonly resource: SqsQueue;
  readonly arn: string;

  constructor(scope: Construct, id: string, { cluster, purpose, events }: EventQueueProps) {
    super(scope, id);
    const { region, accountId } = cluster;
    const arnOf = (service: string, resource: string): string =>
      `arn:${partitionOf(region)}:${service}:${region}:${accountId}:${resource}`;
    const ruleName = (source: string): string => physicalName("rule", cluster, purpose, source);
    const name = physicalName("queue", cluster, purpose);
    const tags = tagsOf(cluster);
    this.arn = arnOf("sqs", name);

    this.resource = new SqsQueue(this, "Resource", {
      name,
      // An older warning is of no use.
      messageRetentionSeconds: 300,
      sqsManagedSseEnabled: true,
      // A forged event would drain a node, so only these rules may send, and not any account's.
      policy: policyDocument([
        {
          Principal: { Service: servicePrincipal(region, "events") },
          Action: "sqs:SendMessage",
          Resource: this.arn,
          Condition: {
            ArnEquals: {
              "aws:SourceArn": Object.keys(events).map((each) => arnOf("events", `rule/${ruleName(each)}`)),
            },
          },
        },
      ]),
      tags,
    });
    for (const [source, pattern] of Object.entries(events)) {
      const rule = new CloudwatchEventRule(this, source, {
        name: ruleName(source),
        eventPattern: literalJson({ source: [`aws.${source}`], ...pattern }),
        tags,
      });
      new CloudwatchEventTarget(rule, "target", { rule: rule.name, targetId: "queue", arn: this.resource.arn });
    }
  }
}
