import type { Instance } from "@aws-sdk/client-ec2";
import type { V1Node } from "@kubernetes/client-node" with { "resolution-mode": "import" };
import { unless } from "../aws";
import type { Connection } from "./connect";

type Check = (connection: Connection, instance: Instance) => Promise<string | undefined>;

/** Why an instance is not a Ready node, in a sentence. It is for error messages, so it never throws. */
export async function likelyCause(connection: Connection, instanceId: string): Promise<string> {
  const found = await connection.aws.ec2.describeInstances({ InstanceIds: [instanceId] }).catch(() => undefined);
  const instance = found?.Reservations?.[0]?.Instances?.[0];
  if (instance) {
    for (const check of [notRunning, noCni, kubeletComplaint, noAccessEntry, noRoute]) {
      // A check that the caller may not make says nothing, and the next may still find the cause.
      const cause = await check(connection, instance).catch(() => undefined);
      if (cause) return cause;
    }
  }
  return `Its boot log may say why: \`aws ec2 get-console-output --latest --instance-id ${instanceId}\`. Look first at the group's userData and AMI.`;
}

const notRunning: Check = async (_, { State, StateReason }) =>
  State?.Name === "running"
    ? undefined
    : `The instance is ${State?.Name}: ${StateReason?.Message ?? "no reason given"}.`;

const noCni: Check = async ({ aws, name, kubernetes }) => {
  const call = aws.eks.describeAddon({ clusterName: name, addonName: "vpc-cni" });
  const addon = (await unless(call, "ResourceNotFoundException"))?.addon;
  if (addon?.status?.endsWith("FAILED")) {
    return `The vpc-cni add-on is ${addon.status}: ${addon.health?.issues?.[0]?.message ?? "EKS gives no reason"}.`;
  }
  if (addon) return undefined;
  const daemons = await kubernetes.list("/apis/apps/v1/daemonsets");
  return daemons.some(({ metadata }) => /aws-node$|cilium|calico/.test(metadata.name))
    ? undefined
    : "The cluster has no vpc-cni add-on, and no node is Ready without a network plugin.";
};

const kubeletComplaint: Check = async ({ kubernetes }, { InstanceId }) => {
  const nodes = await kubernetes.list<V1Node>("/api/v1/nodes");
  const node = nodes.find(({ spec }) => spec?.providerID?.endsWith(`/${InstanceId}`));
  const ready = node?.status?.conditions?.find(({ type }) => type === "Ready");
  return node && `It joined as ${node.metadata?.name}, and reports: ${ready?.message ?? "nothing yet"}`;
};

const noAccessEntry: Check = async ({ aws, name, cluster }, { IamInstanceProfile }) => {
  if (!IamInstanceProfile?.Arn) return "The instance has no IAM role, so the cluster cannot admit it.";
  // With the aws-auth ConfigMap in use, a role can be admitted without an entry.
  if (cluster.accessConfig?.authenticationMode !== "API") return undefined;
  const InstanceProfileName = IamInstanceProfile.Arn.split("/").at(-1);
  const principalArn = (await aws.iam.getInstanceProfile({ InstanceProfileName })).InstanceProfile?.Roles?.[0]?.Arn;
  const call = aws.eks.describeAccessEntry({ clusterName: name, principalArn });
  const type = (await unless(call, "ResourceNotFoundException"))?.accessEntry?.type;
  return type?.startsWith("EC2")
    ? undefined
    : `Its role ${principalArn} has no access entry of type EC2_LINUX, so the cluster does not admit it.`;
};

const noRoute: Check = async ({ aws }, { VpcId = "", SubnetId, PublicIpAddress }) => {
  const Filters = [{ Name: "vpc-id", Values: [VpcId] }];
  const { RouteTables: tables = [] } = await aws.ec2.describeRouteTables({ Filters });
  const table =
    tables.find(({ Associations }) => Associations?.some((association) => association.SubnetId === SubnetId)) ??
    tables.find(({ Associations }) => Associations?.some((association) => association.Main));
  const route = table?.Routes?.find(({ DestinationCidrBlock }) => DestinationCidrBlock === "0.0.0.0/0");
  const usable = route?.State === "active" && (PublicIpAddress || !route.GatewayId?.startsWith("igw-"));
  if (usable) return undefined;

  const { VpcEndpoints: endpoints = [] } = await aws.ec2.describeVpcEndpoints({ Filters });
  const missing = ["ec2", "ecr.api", "ecr.dkr", "s3"].filter(
    (service) => !endpoints.some(({ ServiceName }) => ServiceName?.endsWith(`.${service}`)),
  );
  return missing.length === 0
    ? undefined
    : `Its subnet ${SubnetId} has no way to the internet, and the VPC has no endpoint for ${missing.join(", ")}. Check vpc.nat.`;
};
