import type { Instance, NetworkInterface, SecurityGroup, SecurityGroupRule } from "@aws-sdk/client-ec2";
import { kubernetesClusterTag } from "../../modules/shared/node-tags";
import { OWNER_TAG } from "../../modules/shared/tags";
import { all, tagMap } from "../aws";
import type { Resource } from "../state";
import { isKarpenterNode } from "./karpenter";
import { inVpc, type Leftover, type Site, type Thing } from "./leftover";
import { allLoadBalancers, isMadeByController } from "./load-balancers";

/** The interfaces and security groups of a VPC that no state holds, by what is to become of them. */
export interface NetworkSurvey {
  /** This cluster's, and free to delete: the interfaces first. */
  readonly leftovers: Leftover[];
  /** Interfaces that AWS removes with the cluster's nodes, load balancers and control plane. */
  readonly going: Thing[];
  /** This cluster's groups that something of another's still uses. */
  readonly held: Thing[];
  /** Not provably this cluster's. */
  readonly foreign: Thing[];
}

const GROUP = "security group";
const INTERFACE = "network interface";

export function isControllersGroup({ Tags, GroupName }: SecurityGroup, name: string): boolean {
  const tags = tagMap(Tags);
  const forClassicBalancer = tags[kubernetesClusterTag({ name })] === "owned" && GroupName?.startsWith("k8s-elb-");
  return forClassicBalancer === true || isMadeByController(tags, name);
}

/** By the descriptions that the load balancer controller, Auto Mode and Kubernetes' own controller give theirs. */
export function isControllersRule({ Description = "" }: SecurityGroupRule): boolean {
  return /^(elbv2\.k8s\.aws\/|kubernetes\.io\/rule\/|eks(:|\.amazonaws\.com\/))/.test(Description);
}

/** `liveGroupId` is the security group of a cluster that still runs, whose Fargate pods are known by nothing else. */
export async function surveyNetwork(
  site: Site,
  resources: readonly Resource[],
  liveGroupId?: string,
): Promise<NetworkSurvey> {
  const { ec2 } = site.aws;
  const Filters = [inVpc(site)];
  const [everyInterface, everyGroup, reservations, balancers] = await Promise.all([
    all(ec2.paginateDescribeNetworkInterfaces({ Filters }), (page) => page.NetworkInterfaces),
    all(ec2.paginateDescribeSecurityGroups({ Filters }), (page) => page.SecurityGroups),
    all(ec2.paginateDescribeInstances({ Filters }), (page) => page.Reservations),
    allLoadBalancers(site),
  ]);
  const inState = new Set(resources.map(({ attributes }) => attributes.id));
  const groups = everyGroup.filter(({ GroupId, GroupName }) => !inState.has(GroupId) && GroupName !== "default");
  // EKS's own tag is one that nobody else can set.
  const ourGroups = groups.filter(
    (group) => tagMap(group.Tags)["aws:eks:cluster-name"] === site.name || isControllersGroup(group, site.name),
  );
  const ourGroupIds = new Set(ourGroups.map(({ GroupId }) => GroupId));
  const instances = new Map(reservations.flatMap(({ Instances = [] }) => Instances).map((it) => [it.InstanceId, it]));
  const othersBalancers = new Set(balancers.filter(({ ours }) => !ours).map(({ id }) => `ELB ${id}`));

  const fateOf = (each: NetworkInterface): "leftover" | "going" | "foreign" => {
    const { Description = "", Groups = [], Attachment, Status, RequesterManaged } = each;
    const instance = Status === "available" ? undefined : instances.get(Attachment?.InstanceId);
    if (instance) return isGoing(instance, site.name) ? "going" : "foreign";
    // A deleted load balancer's interfaces linger for a minute or so.
    if (Description.startsWith("ELB ")) return othersBalancers.has(Description) ? "foreign" : "going";
    const forPods = Description.startsWith("aws-K8S-") && Groups.some(({ GroupId }) => ourGroupIds.has(GroupId));
    if (forPods || namesCluster(each, site.name))
      return Status === "available" && !RequesterManaged ? "leftover" : "going";
    return Status !== "available" && Groups.some(({ GroupId }) => GroupId === liveGroupId) ? "going" : "foreign";
  };
  // Those of a NAT gateway or an endpoint end their description with its id.
  const interfaces = everyInterface.filter(({ Description = "" }) => !inState.has(Description.split(" ").at(-1)));
  const fated = (fate: string): NetworkInterface[] => interfaces.filter((each) => fateOf(each) === fate);
  const foreignInterfaces = fated("foreign");

  const references = await referencesTo(site, everyGroup, ourGroupIds);
  const isOurs = (rule: SecurityGroupRule): boolean => ourGroupIds.has(rule.GroupId) || isControllersRule(rule);
  const leftovers: Leftover[] = fated("leftover").map((each) => ({
    ...asThing(each),
    remove: () => ec2.deleteNetworkInterface({ NetworkInterfaceId: each.NetworkInterfaceId }),
  }));
  const held: Thing[] = [];
  for (const { GroupId: id = "", GroupName } of ourGroups) {
    const rules = references.filter((rule) => rule.ReferencedGroupInfo?.GroupId === id && rule.GroupId !== id);
    const holder =
      foreignInterfaces.find(({ Groups }) => Groups?.some(({ GroupId }) => GroupId === id))?.NetworkInterfaceId ??
      rules.find((rule) => !isOurs(rule))?.GroupId;
    if (holder) held.push({ kind: GROUP, id, detail: `${holder} uses it` });
    else leftovers.push({ kind: GROUP, id, detail: GroupName, remove: () => removeGroup(site, id, rules) });
  }
  const foreignGroups = groups
    .filter(({ GroupId }) => !ourGroupIds.has(GroupId))
    .map(({ GroupId: id = "", GroupName }) => ({ kind: GROUP, id, detail: GroupName }));
  return {
    leftovers,
    going: fated("going").map(asThing),
    held,
    foreign: [...foreignInterfaces.map(asThing), ...foreignGroups],
  };
}

function isGoing(instance: Instance, name: string): boolean {
  const tags = tagMap(instance.Tags);
  const named = [OWNER_TAG, "eks:cluster-name", "eks:eks-cluster-name"].some((key) => tags[key] === name);
  return named || isKarpenterNode(instance, name) || /shutting-down|terminated/.test(instance.State?.Name ?? "");
}

/** By the tags of our launch templates, the VPC CNI and EKS, or as one of the control plane's own. */
function namesCluster({ TagSet, Description }: NetworkInterface, name: string): boolean {
  const tags = tagMap(TagSet);
  const keys = [OWNER_TAG, "cluster.k8s.amazonaws.com/name", "eks:cluster-name", "eks:eks-cluster-name"];
  return keys.some((key) => tags[key] === name) || Description === `Amazon EKS ${name}`;
}

function asThing({ NetworkInterfaceId: id = "", Description, Attachment }: NetworkInterface): Thing {
  return { kind: INTERFACE, id, detail: Description || Attachment?.InstanceId };
}

/** The rules of every group that names one of these. */
async function referencesTo(
  { aws: { ec2 } }: Site,
  groups: readonly SecurityGroup[],
  ids: ReadonlySet<string | undefined>,
): Promise<SecurityGroupRule[]> {
  const Values = groups
    .filter(({ IpPermissions = [], IpPermissionsEgress = [] }) =>
      [...IpPermissions, ...IpPermissionsEgress].some((rule) =>
        rule.UserIdGroupPairs?.some(({ GroupId }) => ids.has(GroupId)),
      ),
    )
    .map(({ GroupId = "" }) => GroupId);
  if (Values.length === 0) return [];
  const pages = ec2.paginateDescribeSecurityGroupRules({ Filters: [{ Name: "group-id", Values }] });
  return all(pages, (page) => page.SecurityGroupRules);
}

async function removeGroup({ aws: { ec2 } }: Site, id: string, references: SecurityGroupRule[]): Promise<void> {
  for (const { GroupId, SecurityGroupRuleId = "", IsEgress } of references) {
    const rule = { GroupId, SecurityGroupRuleIds: [SecurityGroupRuleId] };
    await (IsEgress ? ec2.revokeSecurityGroupEgress(rule) : ec2.revokeSecurityGroupIngress(rule));
  }
  await ec2.deleteSecurityGroup({ GroupId: id });
}
