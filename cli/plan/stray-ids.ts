import type { EC2, Filter, RouteTable, Tag } from "@aws-sdk/client-ec2";
import { OWNER_TAG } from "../../modules/shared/tags";
import { findOwnRelease } from "../apply/releases";
import { type Aws, all, tagMap, unless } from "../aws";
import { ifExists, type Kubernetes } from "../kubernetes";
import type { Attributes } from "../state";
import { childOf } from "./fields";
import { groupOf } from "./nodes";

export interface Place {
  readonly aws: Aws;
  readonly cluster: string;
  readonly account: string;
  readonly partition: string;
  readonly kubernetes?: Kubernetes;
}

type Tags = Readonly<Record<string, string>>;
/** The id to import for a planned resource, if it exists and can be shown to be this cluster's. */
type Finder = (planned: Readonly<Record<string, string>>, place: Place) => Promise<string | undefined | false>;

const ours = (tags: Tags | undefined, { cluster }: Place): boolean => tags?.[OWNER_TAG] === cluster;
const ifFound = <T>(call: Promise<T>): Promise<T | undefined> =>
  unless(call, "ResourceNotFoundException", "NoSuchEntity", "NoSuchEntityException", "NotFoundException");

interface Tagged {
  readonly Tags?: Tag[];
  readonly State?: string;
}

/** EC2 has no names, so it would make a second one without complaint. */
function byTags(list: (ec2: EC2, Filters: Filter[]) => Promise<Tagged[] | undefined>, id: `${string}Id`): Finder {
  return async ({ tags }, place) => {
    const name = childOf(tags, "Name");
    const tagged = (await list(place.aws.ec2, [{ Name: `tag:${OWNER_TAG}`, Values: [place.cluster] }])) ?? [];
    // What has been deleted stays in the list for up to an hour.
    const [found, second] = tagged.filter(
      ({ Tags, State = "" }) => ours(tagMap(Tags), place) && tagMap(Tags).Name === name && !/delet|fail/i.test(State),
    );
    return found && !second && String(childOf(found, id));
  };
}

async function routeTable({ aws }: Place, id?: string): Promise<RouteTable | undefined> {
  return id ? (await aws.ec2.describeRouteTables({ RouteTableIds: [id] })).RouteTables?.[0] : undefined;
}

function inCluster(collection: string): Finder {
  return async ({ metadata }, { kubernetes }) => {
    const { name, namespace } = childOf(metadata, 0) as { name: string; namespace?: string };
    const path = `${collection.replace("*", String(namespace))}/${name}`;
    const labels = kubernetes && (await ifExists(kubernetes.get(path)))?.metadata.labels;
    return (
      labels?.["app.kubernetes.io/managed-by"] === "ekstack" &&
      (collection.includes("*") ? `${namespace}/${name}` : name)
    );
  };
}

/** The kinds whose second creation would fail, or would leave the first one behind. The rest can be made twice. */
export const FINDERS: Readonly<Record<string, Finder>> = {
  aws_vpc: byTags(async (ec2, Filters) => (await ec2.describeVpcs({ Filters })).Vpcs, "VpcId"),
  aws_subnet: byTags(async (ec2, Filters) => (await ec2.describeSubnets({ Filters })).Subnets, "SubnetId"),
  aws_eip: byTags(async (ec2, Filters) => (await ec2.describeAddresses({ Filters })).Addresses, "AllocationId"),
  aws_internet_gateway: byTags(
    async (ec2, Filters) => (await ec2.describeInternetGateways({ Filters })).InternetGateways,
    "InternetGatewayId",
  ),
  aws_egress_only_internet_gateway: byTags(
    async (ec2, Filters) => (await ec2.describeEgressOnlyInternetGateways({ Filters })).EgressOnlyInternetGateways,
    "EgressOnlyInternetGatewayId",
  ),
  aws_nat_gateway: byTags(
    async (ec2, Filter) => (await ec2.describeNatGateways({ Filter })).NatGateways,
    "NatGatewayId",
  ),
  aws_vpc_endpoint: byTags(
    async (ec2, Filters) => (await ec2.describeVpcEndpoints({ Filters })).VpcEndpoints,
    "VpcEndpointId",
  ),
  aws_route_table: byTags(
    async (ec2, Filters) => (await ec2.describeRouteTables({ Filters })).RouteTables,
    "RouteTableId",
  ),
  aws_security_group: byTags(
    async (ec2, Filters) => (await ec2.describeSecurityGroups({ Filters })).SecurityGroups,
    "GroupId",
  ),
  aws_flow_log: byTags(async (ec2, Filter) => (await ec2.describeFlowLogs({ Filter })).FlowLogs, "FlowLogId"),
  aws_route: async ({ route_table_id: id, destination_cidr_block: v4, destination_ipv6_cidr_block: v6 }, place) =>
    (await routeTable(place, id))?.Routes?.some((route) =>
      v4 ? route.DestinationCidrBlock === v4 : route.DestinationIpv6CidrBlock === v6,
    ) && `${id}_${v4 || v6}`,
  aws_route_table_association: async ({ route_table_id: id, subnet_id: subnet }, place) =>
    subnet &&
    (await routeTable(place, id))?.Associations?.some(({ SubnetId }) => SubnetId === subnet) &&
    `${subnet}/${id}`,
  aws_vpc_security_group_ingress_rule: async (rule, place) => {
    if (!rule.security_group_id) return undefined;
    const Filters = [{ Name: "group-id", Values: [rule.security_group_id] }];
    const { SecurityGroupRules: rules = [] } = await place.aws.ec2.describeSecurityGroupRules({ Filters });
    const source = rule.cidr_ipv4 || rule.cidr_ipv6 || rule.referenced_security_group_id;
    return rules.find(
      (each) =>
        !each.IsEgress &&
        ours(tagMap(each.Tags), place) &&
        each.IpProtocol === rule.ip_protocol &&
        each.FromPort === Number(rule.from_port ?? -1) &&
        (each.CidrIpv4 ?? each.CidrIpv6 ?? each.ReferencedGroupInfo?.GroupId) === source,
    )?.SecurityGroupRuleId;
  },
  aws_launch_template: async ({ name = "" }, place) => {
    const call = place.aws.ec2.describeLaunchTemplates({ LaunchTemplateNames: [name] });
    const [found] = (await unless(call, "InvalidLaunchTemplateName.NotFoundException"))?.LaunchTemplates ?? [];
    return ours(tagMap(found?.Tags), place) && found?.LaunchTemplateId;
  },
  aws_autoscaling_group: async ({ name = "" }, place) => {
    const { AutoScalingGroups: [found] = [] } = await place.aws.autoScaling.describeAutoScalingGroups({
      AutoScalingGroupNames: [name],
    });
    return ours(tagMap(found?.Tags), place) && !found?.Status && name;
  },

  aws_iam_role: async ({ name }, place) =>
    ours(tagMap((await ifFound(place.aws.iam.getRole({ RoleName: name })))?.Role?.Tags), place) && name,
  aws_iam_instance_profile: async ({ name }, place) => {
    const found = await ifFound(place.aws.iam.getInstanceProfile({ InstanceProfileName: name }));
    return ours(tagMap(found?.InstanceProfile?.Tags), place) && name;
  },
  aws_iam_openid_connect_provider: async ({ url }, place) => {
    const arn = `arn:${place.partition}:iam::${place.account}:oidc-provider/${url?.replace("https://", "")}`;
    const found = url
      ? await ifFound(place.aws.iam.getOpenIDConnectProvider({ OpenIDConnectProviderArn: arn }))
      : undefined;
    return ours(tagMap(found?.Tags), place) && arn;
  },
  aws_kms_alias: async ({ name, target_key_id: key }, { aws }) =>
    key && (await ifFound(aws.kms.describeKey({ KeyId: name })))?.KeyMetadata?.KeyId === key && name,
  aws_kms_key: async ({ description }, place) => {
    const { kms } = place.aws;
    for (const { KeyId } of await all(kms.paginateListKeys({}), (page) => page.Keys)) {
      // Other teams' keys may not be ours to look at.
      const key = (await unless(kms.describeKey({ KeyId }), "AccessDeniedException"))?.KeyMetadata;
      if (key?.KeyState !== "Enabled" || key.Description !== description) continue;
      const { Tags = [] } = await kms.listResourceTags({ KeyId });
      if (Tags.some(({ TagKey, TagValue }) => TagKey === OWNER_TAG && TagValue === place.cluster)) return KeyId;
    }
    return undefined;
  },
  aws_ssm_parameter: async ({ name }, place) => {
    const call = place.aws.ssm.listTagsForResource({ ResourceType: "Parameter", ResourceId: name });
    return ours(tagMap((await unless(call, "InvalidResourceId"))?.TagList), place) && name;
  },
  aws_cloudwatch_log_group: async ({ name }, place) => {
    const { logs } = place.aws;
    const { logGroups = [] } = await logs.describeLogGroups({ logGroupNamePrefix: name });
    const resourceArn = logGroups.find(({ logGroupName }) => logGroupName === name)?.arn?.replace(/:\*$/, "");
    return resourceArn && ours((await logs.listTagsForResource({ resourceArn })).tags, place) && name;
  },

  aws_eks_cluster: async ({ name }, place) =>
    ours((await ifFound(place.aws.eks.describeCluster({ name })))?.cluster?.tags, place) && name,
  // An entry that the config lists is the config's, whoever made it.
  aws_eks_access_entry: async ({ principal_arn: principalArn }, { aws, cluster: clusterName }) =>
    principalArn &&
    (await ifFound(aws.eks.describeAccessEntry({ clusterName, principalArn }))) &&
    `${clusterName}:${principalArn}`,
  aws_eks_addon: async ({ addon_name: addonName }, place) => {
    const found = await ifFound(place.aws.eks.describeAddon({ clusterName: place.cluster, addonName }));
    return ours(found?.addon?.tags, place) && `${place.cluster}:${addonName}`;
  },
  aws_eks_pod_identity_association: async ({ namespace, service_account: serviceAccount }, place) => {
    const { aws, cluster: clusterName } = place;
    const listed = await ifFound(aws.eks.listPodIdentityAssociations({ clusterName, namespace, serviceAccount }));
    const associationId = listed?.associations?.[0]?.associationId;
    if (!associationId) return undefined;
    const { association } = await aws.eks.describePodIdentityAssociation({ clusterName, associationId });
    return ours(association?.tags, place) && `${clusterName},${associationId}`;
  },
  aws_eks_node_group: async (planned, place) => {
    const { aws, cluster: clusterName } = place;
    const names = await ifFound(all(aws.eks.paginateListNodegroups({ clusterName }), (page) => page.nodegroups));
    for (const nodegroupName of names ?? []) {
      const { tags, status } = (await aws.eks.describeNodegroup({ clusterName, nodegroupName })).nodegroup ?? {};
      const same = groupOf({ tags } as Attributes) === groupOf(planned);
      if (same && ours(tags, place) && status !== "DELETING") return `${clusterName}:${nodegroupName}`;
    }
    return undefined;
  },
  aws_eks_fargate_profile: async ({ fargate_profile_name: fargateProfileName }, place) => {
    if (!fargateProfileName) return undefined;
    const found = await ifFound(
      place.aws.eks.describeFargateProfile({ clusterName: place.cluster, fargateProfileName }),
    );
    return ours(found?.fargateProfile?.tags, place) && `${place.cluster}:${fargateProfileName}`;
  },

  helm_release: async (planned, { kubernetes }) => kubernetes && findOwnRelease(kubernetes, planned),
  kubernetes_namespace_v1: inCluster("/api/v1/namespaces"),
  kubernetes_config_map_v1: inCluster("/api/v1/namespaces/*/configmaps"),
  kubernetes_secret_v1: inCluster("/api/v1/namespaces/*/secrets"),
  kubernetes_storage_class_v1: inCluster("/apis/storage.k8s.io/v1/storageclasses"),
};
