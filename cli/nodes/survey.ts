import type { Instance } from "@aws-sdk/client-ec2";
import type { Spec } from "../../config/spec";
import { REVISION_TAG } from "../../modules/node/marks";
import { minorOf } from "../../modules/shared/kubernetes-versions";
import { type Aws, all, tagMap } from "../aws";
import type { Connection } from "../kubernetes";
import { type Asg, inCalls, type Member, membersOf, templateOf } from "./asg";
import { configOf, type Group } from "./groups";
import { kubeletVersion } from "./node";

/** A group, held against what it should be. */
export interface Surveyed extends Group {
  /** The Kubernetes version that its nodes should have now. */
  readonly version: string;
  /** The members that differ from what it would launch now. */
  readonly outOfDate: readonly Member[];
  /** What EC2 knows of its instances, by id. One launched a moment ago may be missing. */
  readonly instances: ReadonlyMap<string, Instance>;
}

export async function survey({ aws, cluster }: Connection, spec: Spec, groups: readonly Group[]): Promise<Surveyed[]> {
  const instances = await describeInstances(aws, groups);
  return groups.map((group) => {
    const { name, asgs, nodegroup } = group;
    const version = versionFor(spec, group, cluster.version ?? spec.kubernetesVersion);
    const behind = (member: Member, asg: Asg): boolean =>
      nodegroup
        ? (!!configOf(spec, name) && lags(group, version)) || leftBehind(group, asg, member)
        : differs(asg, instances.get(member.id));
    const outOfDate = asgs.flatMap((asg) => asg.members.filter((member) => behind(member, asg)));
    return { ...group, version, outOfDate, instances };
  });
}

export function lowest(...versions: readonly (string | undefined)[]): string {
  return `1.${Math.min(...versions.flatMap((version) => (version ? [minorOf(version)] : [])))}`;
}

/** Never ahead of the control plane, and for a managed group never back, which EKS refuses. */
function versionFor(spec: Spec, { name, nodegroup }: Group, clusterVersion: string): string {
  const wanted = lowest(clusterVersion, spec.kubernetesVersion, configOf(spec, name)?.kubernetesVersion);
  return nodegroup?.version && minorOf(nodegroup.version) > minorOf(wanted) ? nodegroup.version : wanted;
}

/** Whether a managed group's own version is below this one. An image of one's own decides its version itself. */
export function lags({ nodegroup }: Group, version: string): boolean {
  return !!nodegroup?.version && nodegroup.amiType !== "CUSTOM" && minorOf(nodegroup.version) < minorOf(version);
}

export async function describeInstances(aws: Aws, groups: readonly Group[]): Promise<Map<string, Instance>> {
  const ids = groups.flatMap((group) => membersOf(group.asgs)).map(({ id }) => id);
  // As a filter, an id that EC2 does not know is no error.
  const calls = inCalls(ids).map((Values) =>
    all(aws.ec2.paginateDescribeInstances({ Filters: [{ Name: "instance-id", Values }] }), (page) =>
      page.Reservations?.flatMap(({ Instances = [] }) => Instances),
    ),
  );
  return new Map((await Promise.all(calls)).flat().map((instance) => [instance.InstanceId ?? "", instance]));
}

function differs({ tags, settings }: Asg, instance: Instance | undefined): boolean {
  if (!instance) return false;
  const subnets = settings.VPCZoneIdentifier?.split(",").map((id) => id.trim()) ?? [];
  return tagMap(instance.Tags)[REVISION_TAG] !== tags[REVISION_TAG] || !subnets.includes(instance.SubnetId ?? "");
}

/** EKS gives a managed group's ASG a new template version for each update, and one that fails leaves nodes behind. */
function leftBehind({ nodegroup }: Group, asg: Asg, { instance, node }: Member): boolean {
  const kubelet = node && kubeletVersion(node);
  if (nodegroup?.amiType !== "CUSTOM" && kubelet && minorOf(kubelet) < minorOf(nodegroup?.version ?? "")) return true;
  return Number(instance.LaunchTemplate?.Version) < Number(templateOf(asg)?.Version);
}
