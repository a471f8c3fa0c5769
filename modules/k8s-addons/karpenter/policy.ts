import type { ControlPlane } from "../../shared/interfaces";
import { kubernetesClusterTag } from "../../shared/node-tags";
import { partitionOf, servicePrincipal } from "../../shared/partition";
import type { Statement } from "../../shared/policy";
import { NODE_POOL_TAG } from "../controllers";

const EC2_READS = [
  "CapacityReservations",
  "Images",
  "InstanceStatus",
  "InstanceTypeOfferings",
  "InstanceTypes",
  "Instances",
  "LaunchTemplates",
  "PlacementGroups",
  "SecurityGroups",
  "SpotPriceHistory",
  "Subnets",
];

/** What the controller may do. All that it makes carries the cluster's tag and a pool's, and it can end nothing else. */
export function karpenterStatements(cluster: ControlPlane, nodeRoleArn: string, queueArn: string): Statement[] {
  const { region, accountId } = cluster;
  const arn = `arn:${partitionOf(region)}`;
  const ec2 = (...kinds: string[]): string[] => kinds.map((kind) => `${arn}:ec2:${region}:*:${kind}/*`);
  const marked = (tag: "RequestTag" | "ResourceTag", more: object = {}): NonNullable<Statement["Condition"]> => ({
    StringEquals: { [`aws:${tag}/${kubernetesClusterTag(cluster)}`]: "owned", ...more },
    StringLike: { [`aws:${tag}/${NODE_POOL_TAG}`]: "*" },
  });
  const launch = ["ec2:CreateFleet", "ec2:RunInstances"];
  const made = ec2("fleet", "instance", "launch-template", "network-interface", "spot-instances-request", "volume");
  const creation = { "ec2:CreateAction": ["CreateFleet", "CreateLaunchTemplate", "RunInstances"] };

  return [
    {
      Sid: "LaunchWith",
      Action: launch,
      Resource: [
        ...["image", "snapshot"].map((kind) => `${arn}:ec2:${region}::${kind}/*`),
        ...ec2("capacity-reservation", "placement-group", "security-group", "subnet"),
      ],
    },
    { Sid: "LaunchFromOwn", Action: launch, Resource: ec2("launch-template"), Condition: marked("ResourceTag") },
    { Sid: "Launch", Action: [...launch, "ec2:CreateLaunchTemplate"], Resource: made, Condition: marked("RequestTag") },
    { Sid: "TagNew", Action: "ec2:CreateTags", Resource: made, Condition: marked("RequestTag", creation) },
    {
      Sid: "NameOwn",
      Action: "ec2:CreateTags",
      Resource: ec2("instance"),
      Condition: {
        ...marked("ResourceTag"),
        "ForAllValues:StringEquals": { "aws:TagKeys": ["Name", "eks:eks-cluster-name", "karpenter.sh/nodeclaim"] },
      },
    },
    {
      Sid: "EndOwn",
      Action: ["ec2:DeleteLaunchTemplate", "ec2:TerminateInstances"],
      Resource: ec2("instance", "launch-template"),
      Condition: marked("ResourceTag"),
    },
    {
      Sid: "GiveNodesTheirRole",
      Action: "iam:PassRole",
      Resource: nodeRoleArn,
      Condition: {
        StringEquals: { "iam:PassedToService": [...new Set(["ec2.amazonaws.com", servicePrincipal(region, "ec2")])] },
      },
    },
    {
      Sid: "FirstSpotInstance",
      Action: "iam:CreateServiceLinkedRole",
      Resource: `${arn}:iam::${accountId}:role/aws-service-role/spot.amazonaws.com/*`,
      Condition: { StringEquals: { "iam:AWSServiceName": "spot.amazonaws.com" } },
    },
    {
      Sid: "Read",
      Action: [...EC2_READS.map((what) => `ec2:Describe${what}`), "iam:ListInstanceProfiles", "pricing:GetProducts"],
      Resource: "*",
    },
    { Sid: "ReadProfiles", Action: "iam:GetInstanceProfile", Resource: `${arn}:iam::${accountId}:instance-profile/*` },
    { Sid: "FindImages", Action: "ssm:GetParameter", Resource: `${arn}:ssm:${region}::parameter/aws/service/*` },
    { Sid: "FindCluster", Action: "eks:DescribeCluster", Resource: cluster.arn },
    { Sid: "Listen", Action: ["sqs:DeleteMessage", "sqs:GetQueueUrl", "sqs:ReceiveMessage"], Resource: queueArn },
  ];
}
