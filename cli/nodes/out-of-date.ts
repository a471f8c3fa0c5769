import type { Instance } from "@aws-sdk/client-ec2";
import type { Nodegroup } from "@aws-sdk/client-eks";
import { REVISION_TAG } from "../../modules/node/marks";
import { minorOf } from "../../modules/shared/kubernetes-versions";
import { type Aws, all, tagMap } from "../aws";
import { type Asg, inCalls, type Member, membersOf } from "./asg";
import type { Group } from "./groups";
import { kubeletVersion } from "./node";

/** What EC2 knows of the groups' instances, by id. One launched a moment ago may be missing. */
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

/** The members that differ from what the group would launch now. */
export function outOfDate(group: Group, instances: ReadonlyMap<string, Instance>): Member[] {
  const { nodegroup } = group;
  return group.asgs.flatMap((asg) =>
    asg.members.filter((member) =>
      nodegroup ? lagsInEks(nodegroup, asg, member) : differs(asg, instances.get(member.id)),
    ),
  );
}

function differs({ tags, settings }: Asg, instance: Instance | undefined): boolean {
  if (!instance) return false;
  const subnets = settings.VPCZoneIdentifier?.split(",").map((id) => id.trim()) ?? [];
  return tagMap(instance.Tags)[REVISION_TAG] !== tags[REVISION_TAG] || !subnets.includes(instance.SubnetId ?? "");
}

/** EKS gives a managed group's ASG a new template version for each update, and one that fails leaves nodes behind. */
function lagsInEks({ version = "", amiType }: Nodegroup, { settings }: Asg, { instance, node }: Member): boolean {
  const kubelet = node && kubeletVersion(node);
  if (amiType !== "CUSTOM" && kubelet && minorOf(kubelet) < minorOf(version)) return true;
  const template =
    settings.LaunchTemplate ?? settings.MixedInstancesPolicy?.LaunchTemplate?.LaunchTemplateSpecification;
  return Number(instance.LaunchTemplate?.Version) < Number(template?.Version);
}
