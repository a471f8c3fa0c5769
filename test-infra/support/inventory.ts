/** What a cluster has in its account, found from AWS and not from any state. */
import { AutoScaling } from "@aws-sdk/client-auto-scaling";
import { CloudWatchLogs } from "@aws-sdk/client-cloudwatch-logs";
import { EC2 } from "@aws-sdk/client-ec2";
import { EKS } from "@aws-sdk/client-eks";
import { EventBridge } from "@aws-sdk/client-eventbridge";
import { IAM, paginateListInstanceProfiles, paginateListPolicies, paginateListRoles } from "@aws-sdk/client-iam";
import { KMS, paginateListAliases, paginateListKeys } from "@aws-sdk/client-kms";
import { SQS } from "@aws-sdk/client-sqs";
import type { Project } from "./project";

type Listing = readonly unknown[] | undefined;

async function all<Page, Item>(pages: AsyncIterable<Page>, items: (page: Page) => Item[] | undefined): Promise<Item[]> {
  const found: Item[] = [];
  for await (const page of pages) found.push(...(items(page) ?? []));
  return found;
}

async function ec2Listings({ sdk }: Project): Promise<Record<string, Listing>> {
  const ec2 = new EC2(sdk);
  const instances = (await ec2.describeInstances()).Reservations?.flatMap(({ Instances = [] }) => Instances);
  return {
    vpc: (await ec2.describeVpcs()).Vpcs,
    subnet: (await ec2.describeSubnets()).Subnets,
    "route table": (await ec2.describeRouteTables()).RouteTables,
    "internet gateway": (await ec2.describeInternetGateways()).InternetGateways,
    "NAT gateway": (await ec2.describeNatGateways()).NatGateways?.filter(({ State }) => State !== "deleted"),
    address: (await ec2.describeAddresses()).Addresses,
    endpoint: (await ec2.describeVpcEndpoints()).VpcEndpoints?.filter(({ State }) => !/deleted/i.test(String(State))),
    "flow log": (await ec2.describeFlowLogs()).FlowLogs,
    "security group": (await ec2.describeSecurityGroups()).SecurityGroups,
    interface: (await ec2.describeNetworkInterfaces()).NetworkInterfaces,
    "launch template": (await ec2.describeLaunchTemplates()).LaunchTemplates,
    instance: instances?.filter(({ State }) => State?.Name !== "terminated"),
    volume: (await ec2.describeVolumes()).Volumes,
  };
}

async function iamListings({ sdk }: Project): Promise<Record<string, Listing>> {
  const client = new IAM(sdk);
  const { OpenIDConnectProviderList: providers = [] } = await client.listOpenIDConnectProviders();
  // Another cluster's may be gone by the time that it is read.
  const read = providers.map(({ Arn }) => client.getOpenIDConnectProvider({ OpenIDConnectProviderArn: Arn }));
  return {
    role: await all(paginateListRoles({ client }, {}), (page) => page.Roles),
    policy: await all(paginateListPolicies({ client }, { Scope: "Local" }), (page) => page.Policies),
    "instance profile": await all(paginateListInstanceProfiles({ client }, {}), (page) => page.InstanceProfiles),
    "OIDC provider": await Promise.allSettled(read),
  };
}

async function keyListings({ sdk }: Project): Promise<Record<string, Listing>> {
  const client = new KMS(sdk);
  const keys = [];
  for (const { KeyId } of await all(paginateListKeys({ client }, {}), (page) => page.Keys)) {
    const { KeyMetadata } = await client.describeKey({ KeyId });
    if (KeyMetadata?.KeyManager === "CUSTOMER")
      keys.push({ ...KeyMetadata, ...(await client.listResourceTags({ KeyId })) });
  }
  return {
    key: keys.filter(({ KeyState }) => KeyState !== "PendingDeletion"),
    "key pending deletion": keys.filter(({ KeyState }) => KeyState === "PendingDeletion"),
    "key alias": await all(paginateListAliases({ client }, {}), (page) => page.Aliases),
  };
}

async function otherListings({ sdk, name }: Project): Promise<Record<string, Listing>> {
  const Filters = [{ Name: "tag-key", Values: [`kubernetes.io/cluster/${name}`] }];
  return {
    cluster: (await new EKS(sdk).listClusters()).clusters,
    "Auto Scaling group": (await new AutoScaling(sdk).describeAutoScalingGroups({ Filters })).AutoScalingGroups,
    "log group": (await new CloudWatchLogs(sdk).describeLogGroups({ logGroupNamePattern: name })).logGroups,
    queue: (await new SQS(sdk).listQueues()).QueueUrls,
    "event rule": (await new EventBridge(sdk).listRules()).Rules,
  };
}

/** How many there are of each kind of resource whose name, description or tags hold the cluster's unique name. */
export async function inventory(project: Project): Promise<Record<string, number>> {
  const listings = await Promise.all(
    [ec2Listings, iamListings, keyListings, otherListings].map((list) => list(project)),
  );
  const counts = listings.flatMap(Object.entries<Listing>).map(([kind, items = []]) => {
    return [kind, items.filter((item) => JSON.stringify(item).includes(project.name)).length] as const;
  });
  return Object.fromEntries(counts.filter(([, count]) => count > 0));
}
