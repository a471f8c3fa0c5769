/** The deployer's IAM policy, as a function of the calls that the scenarios saw the product make. */
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { PACKAGE_ROOT } from "../sandbox/paths";

export const POLICY_FILE = join(PACKAGE_ROOT, "docs/deployer-policy.json");

/** Calls whose permission has another name. Anyone may ask who they are. */
const PERMISSIONS: Readonly<Record<string, readonly string[]>> = {
  "sts:GetCallerIdentity": [],
  "s3:GetBucketEncryption": ["s3:GetEncryptionConfiguration"],
  "s3:PutBucketEncryption": ["s3:PutEncryptionConfiguration"],
  "s3:GetBucketLifecycle": ["s3:GetLifecycleConfiguration"],
  "s3:PutBucketLifecycle": ["s3:PutLifecycleConfiguration"],
  "s3:GetBucketVersions": ["s3:ListBucketVersions"],
};

const LAUNCHES = ["ec2:RunInstances", "ec2:CreateTags", "iam:PassRole", "iam:CreateServiceLinkedRole"];
const GRANTS = ["kms:CreateGrant", "kms:DescribeKey"];

/**
 * What comes with a call, and no record on the sandbox shows: what AWS checks the caller for on the side, and the
 * removal of a tag that the call can set.
 */
export const DEPENDENT_ACTIONS: Readonly<Record<string, readonly string[]>> = {
  "autoscaling:CreateAutoScalingGroup": [...LAUNCHES, "autoscaling:CreateOrUpdateTags", "autoscaling:PutLifecycleHook"],
  "ec2:CreateFlowLogs": ["iam:PassRole", "logs:CreateLogDelivery", "logs:DeleteLogDelivery"],
  "ec2:CreateVpc": ["ec2:CreateTags", "ec2:DeleteTags"],
  // On AWS a default security group has an ingress rule too.
  "ec2:RevokeSecurityGroupEgress": ["ec2:RevokeSecurityGroupIngress"],
  "ec2:CreateVpcEndpoint": ["route53:AssociateVPCWithHostedZone"],
  "eks:CreateAddon": ["iam:PassRole", "iam:GetRole", "eks:CreatePodIdentityAssociation"],
  "eks:CreateCluster": [
    ...GRANTS,
    "iam:PassRole",
    "iam:CreateServiceLinkedRole",
    "eks:TagResource",
    "eks:UntagResource",
  ],
  "eks:CreateFargateProfile": ["iam:PassRole", "iam:GetRole", "iam:CreateServiceLinkedRole"],
  "eks:CreateNodegroup": [...LAUNCHES, "iam:GetRole", "iam:ListAttachedRolePolicies"],
  "eks:CreatePodIdentityAssociation": ["iam:PassRole", "iam:GetRole"],
  "events:PutRule": ["events:TagResource", "events:UntagResource"],
  "iam:AddRoleToInstanceProfile": ["iam:PassRole"],
  "iam:CreateInstanceProfile": ["iam:TagInstanceProfile", "iam:UntagInstanceProfile"],
  "iam:CreateOpenIDConnectProvider": ["iam:TagOpenIDConnectProvider", "iam:UntagOpenIDConnectProvider"],
  "iam:CreatePolicy": ["iam:TagPolicy", "iam:UntagPolicy"],
  "iam:CreateRole": ["iam:TagRole", "iam:UntagRole"],
  "kms:CreateKey": ["kms:TagResource", "kms:UntagResource", "kms:PutKeyPolicy"],
  "logs:CreateLogGroup": ["logs:TagResource", "logs:UntagResource", "logs:TagLogGroup", "kms:DescribeKey"],
  "sqs:CreateQueue": ["sqs:TagQueue", "sqs:UntagQueue"],
  "ssm:PutParameter": ["ssm:AddTagsToResource", "ssm:RemoveTagsFromResource"],
};

/** What changes or removes the thing that a call makes, where no scenario happens to, or only after a failure. */
const LATER_ACTIONS: Readonly<Record<string, readonly string[]>> = {
  "autoscaling:CreateAutoScalingGroup": [
    "autoscaling:AttachLoadBalancerTargetGroups",
    "autoscaling:DetachLoadBalancerTargetGroups",
    "autoscaling:ResumeProcesses",
    "autoscaling:SetInstanceProtection",
  ],
  "ec2:CreateFlowLogs": ["ec2:DeleteFlowLogs"],
  "ec2:CreateRoute": ["ec2:ReplaceRoute", "ec2:CreateEgressOnlyInternetGateway", "ec2:DeleteEgressOnlyInternetGateway"],
  "ec2:CreateSubnet": ["ec2:ModifySubnetAttribute"],
  "eks:AssociateIdentityProviderConfig": ["eks:DisassociateIdentityProviderConfig"],
  "eks:CreatePodIdentityAssociation": ["eks:UpdatePodIdentityAssociation"],
  "elasticloadbalancing:DeleteLoadBalancer": ["elasticloadbalancing:DeleteTargetGroup"],
  "iam:CreateRole": [
    "iam:UpdateAssumeRolePolicy",
    "iam:PutRolePermissionsBoundary",
    "iam:DeleteRolePermissionsBoundary",
  ],
  "logs:CreateLogGroup": ["logs:DeleteRetentionPolicy", "logs:DisassociateKmsKey"],
  "s3:CreateBucket": ["s3:GetBucketTagging"],
  "sqs:CreateQueue": ["sqs:SetQueueAttributes"],
};

/**
 * Which of a service's `Describe` and `List` calls a run makes depends on what it happens to wait for, so the policy
 * allows them together. Not so in S3, where a listing reads other people's data.
 */
function permissionsFor(call: string): readonly string[] {
  return PERMISSIONS[call] ?? [call.replace(/^((?!s3:)[\w-]+:(?:Describe|List))\w+$/, "$1*")];
}

function comesWith(call: string): string[] {
  return [...(DEPENDENT_ACTIONS[call] ?? []), ...(LATER_ACTIONS[call] ?? [])];
}

function sorted(actions: readonly string[]): string[] {
  return [...new Set(actions)].sort();
}

export function policyFor(calls: readonly string[]): { Version: string; Statement: Statement[] } {
  const recorded = sorted(calls.flatMap(permissionsFor));
  const dependent = sorted(calls.flatMap(comesWith).flatMap(permissionsFor));
  return {
    Version: "2012-10-17",
    Statement: [
      { Sid: "Recorded", Effect: "Allow", Action: recorded, Resource: "*" },
      {
        Sid: "Dependent",
        Effect: "Allow",
        Action: dependent.filter((each) => !recorded.includes(each)),
        Resource: "*",
      },
    ],
  };
}

interface Statement {
  readonly Sid: string;
  readonly Effect: "Allow";
  readonly Action: readonly string[];
  readonly Resource: string;
}

function actionsOf({ Statement }: { Statement: Statement[] }): string[] {
  return Statement.flatMap(({ Action }) => Action);
}

/** The actions that these calls need and the checked-in policy lacks. */
export function missingFromPolicy(calls: readonly string[]): string[] {
  const allowed = actionsOf(JSON.parse(readFileSync(POLICY_FILE, "utf8")));
  return actionsOf(policyFor(calls)).filter((action) => !allowed.includes(action));
}

/** Fails a run whose calls the policy would have refused. With `EKSTACK_RECORD_POLICY` it writes the policy instead. */
export function checkPolicy(calls: readonly string[]): void {
  const mode = process.env.EKSTACK_RECORD_POLICY;
  if (mode) {
    const before = mode === "replace" ? [] : JSON.parse(readFileSync(POLICY_FILE, "utf8")).Statement[0].Action;
    writeFileSync(POLICY_FILE, `${JSON.stringify(policyFor([...before, ...calls]), null, 2)}\n`);
  }
  const missing = missingFromPolicy(calls);
  if (missing.length === 0) return;
  throw new Error(
    `docs/deployer-policy.json lacks ${missing.join(", ")}. Run these tests with EKSTACK_RECORD_POLICY=add to add them.`,
  );
}
