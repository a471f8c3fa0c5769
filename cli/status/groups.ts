import type { Spec } from "../../config/spec";
import type { Aws } from "../aws";
import type { Connection } from "../kubernetes";
import { isServing, membersOf, nodesOf } from "../nodes/asg";
import { each } from "../nodes/each";
import { type Compute, configOf } from "../nodes/groups";
import { isUnfinished, settingsOf } from "../nodes/hold";
import { currentImage, newestImage } from "../nodes/images";
import { instanceIdOf, isReady, kubeletVersions, type Node } from "../nodes/node";
import { type Surveyed, survey } from "../nodes/survey";

const DAY_MS = 86_400_000;

export interface NodeCounts {
  readonly nodes: number;
  readonly ready: number;
  /** The kubelets' versions, oldest first. */
  readonly versions: readonly string[];
}

export interface GroupStatus extends NodeCounts {
  readonly name: string;
  readonly managed: boolean;
  readonly min: number;
  readonly max: number;
  readonly outOfDate: number;
  /** The oldest image among its nodes or, with none, the one that it would launch. */
  readonly ami?: { readonly id: string; readonly ageDays?: number };
  /** Set when AWS has published a newer image than the one that it would launch. */
  readonly newerAmi?: string;
  readonly state: "in service" | "draining" | "drained" | "rolling" | "not in the config";
  readonly heldAt?: string;
  /** What EKS finds wrong with a managed group. */
  readonly issues: readonly string[];
}

export async function groupStatuses(connection: Connection, spec: Spec, { groups }: Compute): Promise<GroupStatus[]> {
  const { aws } = connection;
  const found = await each(await survey(connection, spec, groups), async (group) => {
    const [current, newest] = await Promise.all([
      currentImage(aws, group),
      newestImage(aws, spec, group, group.version),
    ]);
    const running = membersOf(group.asgs).flatMap(({ id }) => group.instances.get(id)?.ImageId ?? []);
    return { group, current, newest, images: running.length > 0 || !current ? running : [current] };
  });
  const ages = await agesOf(aws, [...new Set(found.flatMap(({ images }) => images))]);

  return found.map(({ group, current, newest, images }): GroupStatus => {
    const members = membersOf(group.asgs);
    const settings = group.asgs.map(settingsOf);
    const [id] = images.toSorted((a, b) => (ages.get(b) ?? Infinity) - (ages.get(a) ?? Infinity));
    return {
      name: group.name,
      managed: !!group.nodegroup,
      min: settings.reduce((sum, { min }) => sum + min, 0),
      max: settings.reduce((sum, { max }) => sum + max, 0),
      nodes: members.length,
      ready: members.filter(isServing).length,
      versions: kubeletVersions(nodesOf(members)),
      outOfDate: group.outOfDate.length,
      ami: id ? { id, ageDays: ages.get(id) } : undefined,
      newerAmi: current && newest !== current ? newest : undefined,
      state: stateOf(spec, group),
      heldAt: configOf(spec, group.name)?.kubernetesVersion,
      issues: (group.nodegroup?.health?.issues ?? []).map(({ code, message }) => `${code}: ${message}`),
    };
  });
}

/** The nodes of no group of ours, by what made them. */
export function otherNodes({ groups, nodes }: Compute): Record<string, NodeCounts> {
  const asgs = groups.flatMap((group) => group.asgs);
  const ours = new Set<string | undefined>(asgs.flatMap((asg) => [...asg.members, ...asg.leaving]).map(({ id }) => id));
  const others = nodes.filter((node) => !ours.has(instanceIdOf(node)));
  const sources = [...new Set(others.map(sourceOf))].sort().map((source) => {
    const own = others.filter((node) => sourceOf(node) === source);
    return [source, { nodes: own.length, ready: own.filter(isReady).length, versions: kubeletVersions(own) }];
  });
  return Object.fromEntries(sources);
}

function sourceOf(node: Node): "Fargate" | "Auto Mode" | "Karpenter" | "unmanaged" {
  const labels = node.metadata?.labels ?? {};
  const type = labels["eks.amazonaws.com/compute-type"];
  if (type === "fargate") return "Fargate";
  if (type === "auto") return "Auto Mode";
  return labels["karpenter.sh/nodepool"] ? "Karpenter" : "unmanaged";
}

function stateOf(spec: Spec, { name, asgs, drained, nodegroup }: Surveyed): GroupStatus["state"] {
  if (!configOf(spec, name)) return "not in the config";
  if (drained) return membersOf(asgs).length > 0 ? "draining" : "drained";
  return asgs.some(isUnfinished) || nodegroup?.status === "UPDATING" ? "rolling" : "in service";
}

/** In days. As a filter, an image that has been withdrawn is no error. */
async function agesOf(aws: Aws, Values: string[]): Promise<Map<string | undefined, number>> {
  if (Values.length === 0) return new Map();
  const Filters = [{ Name: "image-id", Values }];
  const { Images = [] } = await aws.ec2.describeImages({ Filters, IncludeDeprecated: true });
  const age = (created: string): number => Math.max(Math.floor((Date.now() - Date.parse(created)) / DAY_MS), 0);
  return new Map(Images.flatMap(({ ImageId, CreationDate }) => (CreationDate ? [[ImageId, age(CreationDate)]] : [])));
}
