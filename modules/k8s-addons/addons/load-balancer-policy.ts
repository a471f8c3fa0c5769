import { partitionOf } from "../../shared/partition";
import type { Statement } from "../../shared/policy";
import { LOAD_BALANCER_TAG } from "../controllers";

function actions(service: string, verbs: string, nouns: string): string[] {
  const words = (text: string): string[] => text.trim().split(/\s+/);
  return words(verbs).flatMap((verb) => words(nouns).map((noun) => `${service}:${verb}${noun}`));
}

function elb(verbs: string, nouns: string): string[] {
  return actions("elasticloadbalancing", verbs, nouns);
}

const READS = [
  ...actions(
    "ec2",
    "Describe",
    `AccountAttributes Addresses AvailabilityZones CoipPools Instances InternetGateways IpamPools NetworkInterfaces
     RouteTables SecurityGroups Subnets Tags VpcPeeringConnections Vpcs`,
  ),
  ...actions("ec2", "Get", "CoipPoolUsage SecurityGroupsForVpc"),
  ...elb(
    "Describe",
    `CapacityReservation ListenerAttributes ListenerCertificates Listeners LoadBalancerAttributes LoadBalancers Rules
     SSLPolicies Tags TargetGroupAttributes TargetGroups TargetHealth TrustStores`,
  ),
  "acm:DescribeCertificate",
  "acm:ListCertificates",
  "cognito-idp:DescribeUserPoolClient",
  "iam:GetServerCertificate",
  "iam:ListServerCertificates",
];

const PROTECTION = [
  ...["waf-regional", "wafv2"].flatMap((waf) => [
    ...actions(waf, "Associate Disassociate Get", "WebACL"),
    `${waf}:GetWebACLForResource`,
  ]),
  ...actions("shield", "Create Delete Describe", "Protection"),
  "shield:GetSubscriptionState",
  "elasticloadbalancing:SetWebAcl",
];

/** What the controller may do. It may change only the load balancers, target groups and groups that carry its tag. */
export function loadBalancerStatements(region: string): Statement[] {
  const arn = `arn:${partitionOf(region)}`;
  const of = (...kinds: string[]): string[] => kinds.map((kind) => `${arn}:elasticloadbalancing:*:*:${kind}`);
  const balancing = of("loadbalancer/app/*/*", "loadbalancer/net/*/*", "targetgroup/*/*");
  const securityGroups = `${arn}:ec2:*:*:security-group/*`;
  const tagged = { [`aws:ResourceTag/${LOAD_BALANCER_TAG}`]: "false" };
  const tagging = { [`aws:RequestTag/${LOAD_BALANCER_TAG}`]: "false" };
  const retagging = { Null: { ...tagged, [`aws:RequestTag/${LOAD_BALANCER_TAG}`]: "true" } };

  return [
    { Sid: "Read", Action: READS, Resource: "*" },
    { Sid: "Protect", Action: PROTECTION, Resource: "*" },
    {
      Sid: "FirstUse",
      Action: "iam:CreateServiceLinkedRole",
      Resource: "*",
      Condition: { StringEquals: { "iam:AWSServiceName": "elasticloadbalancing.amazonaws.com" } },
    },
    {
      // It opens the nodes' group, which is not its own, to its load balancers.
      Sid: "AdmitTraffic",
      Action: ["ec2:CreateSecurityGroup", ...actions("ec2", "Authorize Revoke", "SecurityGroupIngress")],
      Resource: "*",
    },
    { Sid: "Create", Action: elb("Create", "LoadBalancer TargetGroup"), Resource: "*", Condition: { Null: tagging } },
    {
      Sid: "ChangeOwn",
      Action: [
        "ec2:DeleteSecurityGroup",
        ...elb("Delete", "LoadBalancer TargetGroup"),
        ...elb("Set", "IpAddressType SecurityGroups Subnets"),
        ...elb(
          "Modify",
          "CapacityReservation IpPools ListenerAttributes LoadBalancerAttributes TargetGroup TargetGroupAttributes",
        ),
      ],
      Resource: "*",
      Condition: { Null: tagged },
    },
    {
      Sid: "Route",
      Action: [
        ...elb("Create Delete Modify", "Listener Rule"),
        ...elb("Add Remove", "ListenerCertificates"),
        "elasticloadbalancing:SetRulePriorities",
      ],
      Resource: "*",
    },
    // A TargetGroupBinding may name a target group that somebody else made.
    { Sid: "Register", Action: elb("Deregister Register", "Targets"), Resource: of("targetgroup/*/*") },
    {
      Sid: "TagNewGroups",
      Action: "ec2:CreateTags",
      Resource: securityGroups,
      Condition: { StringEquals: { "ec2:CreateAction": "CreateSecurityGroup" }, Null: tagging },
    },
    {
      Sid: "TagNewBalancers",
      Action: elb("Add", "Tags"),
      Resource: balancing,
      Condition: {
        StringEquals: { "elasticloadbalancing:CreateAction": ["CreateLoadBalancer", "CreateTargetGroup"] },
        Null: tagging,
      },
    },
    {
      Sid: "RetagOwn",
      Action: [...actions("ec2", "Create Delete", "Tags"), ...elb("Add Remove", "Tags")],
      Resource: [securityGroups, ...balancing],
      Condition: retagging,
    },
    {
      Sid: "TagRoutes",
      Action: elb("Add Remove", "Tags"),
      Resource: ["listener", "listener-rule"].flatMap((kind) => of(`${kind}/app/*/*/*`, `${kind}/net/*/*/*`)),
    },
  ];
}
