import { TERMINATION_HOOK } from "../../node/marks";
import { terminationHandlerTag } from "../../shared/node-tags";
import { EventQueue, INSTANCE_EVENTS, MAINTENANCE_EVENTS } from "../event-queue";
import { SYSTEM_TOLERATIONS } from "../installer";
import { CHARTS } from "../versions";
import type { BuiltIn } from "./built-in";

/** In queue mode. Each self-managed group brings its own lifecycle hook, and the tag by which its nodes are known. */
export function awsNodeTerminationHandler(addon: BuiltIn<"aws-node-termination-handler">): void {
  const { cluster } = addon;
  const { region, accountId } = cluster;
  const managedTag = terminationHandlerTag(cluster);
  const queue = new EventQueue(addon, "queue", {
    cluster,
    purpose: "termination",
    events: {
      autoscaling: {
        "detail-type": ["EC2 Instance-terminate Lifecycle Action"],
        detail: { LifecycleHookName: [TERMINATION_HOOK] },
      },
      ec2: { "detail-type": INSTANCE_EVENTS },
      health: MAINTENANCE_EVENTS,
    },
  });
  const serviceAccount = addon.role({
    statements: [
      {
        Action: ["autoscaling:DescribeAutoScalingInstances", "autoscaling:DescribeTags", "ec2:DescribeInstances"],
        Resource: "*",
      },
      {
        Action: ["autoscaling:CompleteLifecycleAction", "autoscaling:RecordLifecycleActionHeartbeat"],
        Resource: addon.arn(`autoscaling:${region}:${accountId}:autoScalingGroup:*:autoScalingGroupName/*`),
        Condition: { StringEquals: { [`aws:ResourceTag/${managedTag}`]: "true" } },
      },
      { Action: ["sqs:DeleteMessage", "sqs:ReceiveMessage"], Resource: queue.arn },
    ],
  });
  addon.chart(CHARTS["aws-node-termination-handler"], {
    image: { repository: addon.image("public.ecr.aws/aws-ec2/aws-node-termination-handler") },
    serviceAccount,
    enableSqsTerminationDraining: true,
    queueURL: queue.resource.url,
    awsRegion: region,
    checkTagBeforeDraining: true,
    managedTag,
    // A node's name is not always the instance's private DNS name.
    useProviderId: true,
    // Each pod gets its own grace period, and the drain ends before the hook's five minutes do.
    podTerminationGracePeriod: -1,
    nodeTerminationGracePeriod: 270,
    deleteLocalData: true,
    ignoreDaemonSets: true,
    excludeFromLoadBalancers: true,
    emitKubernetesEvents: true,
    resources: { requests: { cpu: "10m", memory: "64Mi" } },
    tolerations: SYSTEM_TOLERATIONS,
  });
}
