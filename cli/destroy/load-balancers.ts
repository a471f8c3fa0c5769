import { LOAD_BALANCER_TAG } from "../../modules/k8s-addons/controllers";
import { kubernetesClusterTag } from "../../modules/shared/node-tags";
import { all, tagMap, unless } from "../aws";
import type { Leftover, Site } from "./leftover";

type Tags = Readonly<Record<string, string>>;

export interface Balancer extends Leftover {
  /** Whether one of this cluster's controllers made it. */
  readonly ours: boolean;
}

/** The most that one DescribeTags call takes. */
const TAGS_AT_ONCE = 20;

/** Whether a load balancer, or a part of one, is by this cluster's controller, its Auto Mode or Kubernetes itself. */
export function isMadeByController(tags: Tags, name: string): boolean {
  if (tags[LOAD_BALANCER_TAG] === name || tags["eks:eks-cluster-name"] === name) return true;
  // People put the cluster's tag on their own load balancers too, but never a Service's name.
  return tags[kubernetesClusterTag({ name })] === "owned" && "kubernetes.io/service-name" in tags;
}

/** The load balancers that this cluster's controllers made. */
export async function findLoadBalancers(site: Site): Promise<Balancer[]> {
  return (await allLoadBalancers(site)).filter(({ ours }) => ours);
}

/** Every load balancer in the VPC, of every type. */
export async function allLoadBalancers(site: Site): Promise<Balancer[]> {
  const { elb, elbv2 } = site.aws;
  const [classic, modern] = await Promise.all([
    all(elb.paginateDescribeLoadBalancers({}), (page) => page.LoadBalancerDescriptions),
    all(elbv2.paginateDescribeLoadBalancers({}), (page) => page.LoadBalancers),
  ]);
  const names = classic.filter(({ VPCId }) => VPCId === site.vpcId).map((each) => each.LoadBalancerName ?? "");
  const arns = modern.filter(({ VpcId }) => VpcId === site.vpcId).map((each) => each.LoadBalancerArn ?? "");
  const classicTags = await readTags(names, async (LoadBalancerNames) => {
    const { TagDescriptions = [] } = await elb.describeTags({ LoadBalancerNames });
    return TagDescriptions.map(({ LoadBalancerName = "", Tags }) => [LoadBalancerName, tagMap(Tags)]);
  });
  return [
    ...described(site, "load balancer", classicTags, (LoadBalancerName) =>
      elb.deleteLoadBalancer({ LoadBalancerName }),
    ),
    ...described(site, "load balancer", await modernTags(site, arns), (LoadBalancerArn) =>
      elbv2.deleteLoadBalancer({ LoadBalancerArn }),
    ),
  ];
}

export async function findTargetGroups(site: Site): Promise<Leftover[]> {
  const { elbv2 } = site.aws;
  const groups = await all(elbv2.paginateDescribeTargetGroups({}), (page) => page.TargetGroups);
  const arns = groups.filter(({ VpcId }) => VpcId === site.vpcId).map((each) => each.TargetGroupArn ?? "");
  const remove = (TargetGroupArn: string): Promise<unknown> => elbv2.deleteTargetGroup({ TargetGroupArn });
  return described(site, "target group", await modernTags(site, arns), remove).filter(({ ours }) => ours);
}

function described(
  site: Site,
  kind: string,
  tagged: [string, Tags][],
  remove: (id: string) => Promise<unknown>,
): Balancer[] {
  return tagged.map(([id, tags]) => {
    const ours = isMadeByController(tags, site.name);
    const detail = Object.entries(tags).find(([key]) => /\/(stack|service-name)$/.test(key))?.[1];
    // What is left of the ARN is what its network interfaces are described by.
    return { kind, id: id.replace(/^arn:.*?\//, ""), detail, ours, remove: () => remove(id) };
  });
}

function modernTags({ aws }: Site, arns: string[]): Promise<[string, Tags][]> {
  return readTags(arns, async (ResourceArns) => {
    const { TagDescriptions = [] } = await aws.elbv2.describeTags({ ResourceArns });
    return TagDescriptions.map(({ ResourceArn = "", Tags }) => [ResourceArn, tagMap(Tags)]);
  });
}

async function readTags(ids: string[], read: (ids: string[]) => Promise<[string, Tags][]>): Promise<[string, Tags][]> {
  const gone = ["LoadBalancerNotFoundException", "TargetGroupNotFoundException", "AccessPointNotFoundException"];
  const found: [string, Tags][] = [];
  for (let start = 0; start < ids.length; start += TAGS_AT_ONCE) {
    const batch = ids.slice(start, start + TAGS_AT_ONCE);
    const together = await unless(read(batch), ...gone);
    if (together) found.push(...together);
    // One that has just been deleted fails the call for all.
    else for (const id of batch) found.push(...((await unless(read([id]), ...gone)) ?? []));
  }
  return found;
}
