import type { Cluster } from "@aws-sdk/client-eks";
import { Aws, type AwsTarget, type Caller, checkAccount, unless } from "../aws";
import { UserError } from "../errors";
import { Kubernetes } from "./client";
import { KubernetesUnreachable } from "./errors";
import { eksTokens } from "./token";

/** What names a cluster. A `Spec` is one. */
export interface ClusterTarget {
  readonly name: string;
  readonly region: string;
  readonly aws?: Omit<AwsTarget, "region">;
}

/** A cluster that is known to be the config's, with the clients for it. */
export interface Connection {
  readonly name: string;
  readonly aws: Aws;
  readonly caller: Caller;
  readonly cluster: Cluster;
  readonly kubernetes: Kubernetes;
}

/** The cluster as EKS has it now, if it exists. */
export async function findCluster(aws: Aws, name: string): Promise<Cluster | undefined> {
  return (await unless(aws.eks.describeCluster({ name }), "ResourceNotFoundException"))?.cluster;
}

/** Checks the account, and finds the cluster in it. The endpoint comes from EKS alone, never from a kubeconfig. */
export async function connect(target: ClusterTarget, aws: Aws = Aws.for(target)): Promise<Connection> {
  const { name, region } = target;
  const caller = await checkAccount(aws);
  const cluster = await findCluster(aws, name);
  if (!cluster) {
    throw new UserError(
      `There is no cluster "${name}" in ${region} of account ${caller.account}. Check the name, region and credentials, or create it with \`ekstack apply\`.`,
    );
  }
  return { name, aws, caller, cluster, kubernetes: kubernetesFor(aws, cluster, caller) };
}

/** A client for a cluster that EKS has described. Nothing is sent until it is used. */
export function kubernetesFor(aws: Aws, cluster: Cluster, caller: Caller): Kubernetes {
  const { name = "", endpoint, certificateAuthority, status } = cluster;
  if (!endpoint || !certificateAuthority?.data) {
    throw new KubernetesUnreachable(`The cluster "${name}" has no Kubernetes API: EKS says that it is ${status}.`);
  }
  return new Kubernetes({
    endpoint,
    certificateAuthority: Buffer.from(certificateAuthority.data, "base64").toString(),
    tokens: eksTokens(aws, name),
    advice: {
      unreachable: pathAdvice(cluster),
      unauthorized: `Add the role or user behind ${caller.arn} to access.admins, or act as one that is there.`,
    },
  });
}

function pathAdvice({ status, resourcesVpcConfig: network }: Cluster): string {
  if (status !== "ACTIVE" && status !== "UPDATING") return `EKS says that the cluster is ${status}.`;
  if (!network?.endpointPublicAccess) {
    return `Its endpoint is private: run this from a network that routes to ${network?.vpcId} and is in cluster.privateAccessCidrs.`;
  }
  return `It admits ${network.publicAccessCidrs?.join(", ")}: check that your address is in cluster.publicAccessCidrs.`;
}
