import { AUTOSCALING_TAG } from "../../node/marks";
import { autoscalerTag } from "../../shared/node-tags";
import { pinnedVersion } from "../catalog";
import { SYSTEM_TOLERATIONS } from "../installer";
import { CHARTS } from "../versions";
import type { BuiltIn } from "./built-in";

const READS = [
  "autoscaling:DescribeAutoScalingGroups",
  "autoscaling:DescribeAutoScalingInstances",
  "autoscaling:DescribeLaunchConfigurations",
  "autoscaling:DescribeScalingActivities",
  "autoscaling:DescribeTags",
  "ec2:DescribeImages",
  "ec2:DescribeInstanceTypes",
  "ec2:DescribeLaunchTemplateVersions",
  "ec2:GetInstanceTypesFromInstanceRequirements",
];

export function clusterAutoscaler(addon: BuiltIn<"cluster-autoscaler">): void {
  const { cluster, settings } = addon;
  const { name, region, accountId } = cluster;
  const serviceAccount = addon.role({
    statements: [
      { Action: READS, Resource: "*" },
      { Action: "eks:DescribeNodegroup", Resource: addon.arn(`eks:${region}:${accountId}:nodegroup/${name}/*`) },
      {
        Action: ["autoscaling:SetDesiredCapacity", "autoscaling:TerminateInstanceInAutoScalingGroup"],
        Resource: addon.arn(`autoscaling:${region}:${accountId}:autoScalingGroup:*:autoScalingGroupName/*`),
        // A roll takes the second tag off, which stops the autoscaler at once and not only when it next looks.
        Condition: {
          StringEquals: {
            [`aws:ResourceTag/${autoscalerTag(cluster)}`]: "owned",
            [`aws:ResourceTag/${AUTOSCALING_TAG}`]: "true",
          },
        },
      },
    ],
  });
  addon.chart(CHARTS["cluster-autoscaler"], {
    fullnameOverride: addon.name,
    cloudProvider: "aws",
    awsRegion: region,
    autoDiscovery: { clusterName: name },
    image: {
      repository: addon.image("registry.k8s.io/autoscaling/cluster-autoscaler"),
      tag: settings.imageTag ?? pinnedVersion(addon.site, addon.name),
    },
    rbac: { serviceAccount },
    extraArgs: {
      // A group is one ASG for each zone, and these should grow together.
      "balance-similar-node-groups": true,
      expander: "least-waste",
      // Otherwise any pod with an emptyDir keeps its node for ever.
      "skip-nodes-with-local-storage": false,
      v: 2,
    },
    resources: { requests: { cpu: "100m", memory: "300Mi" } },
    tolerations: SYSTEM_TOLERATIONS,
  });
}
