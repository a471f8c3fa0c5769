import type { LogGroup } from "@aws-sdk/client-cloudwatch-logs";
import type {
  AccessEntry,
  Addon,
  AssociatedAccessPolicy,
  Cluster,
  FargateProfile,
  Nodegroup,
  PodIdentityAssociation,
} from "@aws-sdk/client-eks";
import pLimit from "p-limit";
import { logGroupName } from "../../modules/cluster/schema";
import { type Aws, all } from "../aws";
import { readSubnets, type Subnet } from "./subnets";

/** A running cluster, as AWS describes it. */
export interface Inventory {
  readonly cluster: Cluster;
  readonly logGroup?: LogGroup & { readonly tags?: Record<string, string> };
  readonly entries: readonly (AccessEntry & { readonly policies: readonly AssociatedAccessPolicy[] })[];
  readonly addons: readonly Addon[];
  readonly associations: readonly PodIdentityAssociation[];
  readonly groups: readonly Nodegroup[];
  readonly profiles: readonly FargateProfile[];
  /** Those that its compute uses, and then those of the control plane. */
  readonly subnets: readonly Subnet[];
}

const CALLS_AT_ONCE = 8;

export async function readInventory(aws: Aws, cluster: Cluster): Promise<Inventory> {
  const { eks } = aws;
  const clusterName = cluster.name ?? "";
  const limit = pLimit(CALLS_AT_ONCE);
  /** In the order of their keys, so that the same cluster gives the same config. */
  const each = async <T>(keys: Promise<string[]>, describe: (key: string) => Promise<T | undefined>): Promise<T[]> => {
    const described = await Promise.all((await keys).sort().map((key) => limit(() => describe(key))));
    return described.filter((item) => item !== undefined);
  };

  const [logGroup, entries, addons, associations, groups, profiles] = await Promise.all([
    readLogGroup(aws, clusterName),
    each(
      all(eks.paginateListAccessEntries({ clusterName }), (page) => page.accessEntries),
      async (principalArn) => ({
        ...(await eks.describeAccessEntry({ clusterName, principalArn })).accessEntry,
        policies: await all(
          eks.paginateListAssociatedAccessPolicies({ clusterName, principalArn }),
          (page) => page.associatedAccessPolicies,
        ),
      }),
    ),
    each(
      all(eks.paginateListAddons({ clusterName }), (page) => page.addons),
      async (addonName) => (await eks.describeAddon({ clusterName, addonName })).addon,
    ),
    each(
      all(eks.paginateListPodIdentityAssociations({ clusterName }), (page) =>
        page.associations?.map(({ associationId = "" }) => associationId),
      ),
      async (associationId) => (await eks.describePodIdentityAssociation({ clusterName, associationId })).association,
    ),
    each(
      all(eks.paginateListNodegroups({ clusterName }), (page) => page.nodegroups),
      async (nodegroupName) => (await eks.describeNodegroup({ clusterName, nodegroupName })).nodegroup,
    ),
    each(
      all(eks.paginateListFargateProfiles({ clusterName }), (page) => page.fargateProfileNames),
      async (name) => (await eks.describeFargateProfile({ clusterName, fargateProfileName: name })).fargateProfile,
    ),
  ]);
  const { vpcId = "", subnetIds = [] } = cluster.resourcesVpcConfig ?? {};
  const used = [...groups, ...profiles].flatMap(({ subnets = [] }) => subnets.toSorted());
  const subnets = await readSubnets(aws, vpcId, [...used, ...subnetIds.toSorted()]);
  return { cluster, logGroup, entries, addons, associations, groups, profiles, subnets };
}

async function readLogGroup({ logs }: Aws, cluster: string): Promise<Inventory["logGroup"]> {
  const name = logGroupName({ name: cluster });
  const groups = await all(logs.paginateDescribeLogGroups({ logGroupNamePrefix: name }), (page) => page.logGroups);
  const group = groups.find((each) => each.logGroupName === name);
  if (!group) return undefined;
  const { tags } = await logs.listTagsForResource({ resourceArn: group.arn?.replace(/:\*$/, "") });
  return { ...group, tags };
}
