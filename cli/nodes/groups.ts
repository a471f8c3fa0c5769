import type { Nodegroup } from "@aws-sdk/client-eks";
import type { Spec } from "../../config/spec";
import { DRAINED_TAG, DRAINED_TAINT, GROUP_TAG, managedNamePrefix } from "../../modules/node/marks";
import { suggest } from "../../modules/shared/suggest";
import { OWNER_TAG } from "../../modules/shared/tags";
import { all, unless } from "../aws";
import { UserError } from "../errors";
import type { Connection } from "../kubernetes";
import { type Asg, describeAsgs, describeNamedAsgs, withNodes } from "./asg";
import { each } from "./each";
import { listNodes, type Node } from "./node";

/** A node group of ours, as AWS and the cluster have it now. */
export interface Group {
  /** Its key in the config. */
  readonly name: string;
  readonly asgs: readonly Asg[];
  /** Only for a managed group. */
  readonly nodegroup?: Nodegroup;
  readonly drained: boolean;
}

export interface Compute {
  readonly groups: readonly Group[];
  /** Every node of the cluster, whoever made it. */
  readonly nodes: readonly Node[];
  /** Likewise, every managed group. */
  readonly nodegroups: readonly Nodegroup[];
}

/** Finds the groups by their tags and names, so also those that have left the config. */
export async function findCompute(connection: Connection, spec: Spec, readNodes = listNodes): Promise<Compute> {
  const { aws, kubernetes, name: clusterName } = connection;
  const [tagged, described] = await Promise.all([
    describeAsgs(aws, { Filters: [{ Name: `tag:${OWNER_TAG}`, Values: [clusterName] }] }),
    all(aws.eks.paginateListNodegroups({ clusterName }), (page) => page.nodegroups).then((names) =>
      each(names, (name) => findNodegroup(connection, name)),
    ),
  ]);
  const nodegroups = described.flatMap((found) => (found && found.status !== "DELETING" ? [found] : []));
  const managed = nodegroups.flatMap((nodegroup) => {
    const name = configNameOf(spec, nodegroup);
    return name ? [{ name, nodegroup }] : [];
  });
  const ofManaged = await describeNamedAsgs(
    aws,
    managed.flatMap(({ nodegroup }) => asgNamesOf(nodegroup)),
  );
  const nodes = await readNodes(kubernetes);

  const selfManaged = withNodes(tagged, nodes).filter(
    ({ tags, settings }) => GROUP_TAG in tags && !("eks:nodegroup-name" in tags) && !settings.Status,
  );
  const groups: Group[] = [...new Set(selfManaged.map(({ tags }) => tags[GROUP_TAG] ?? ""))].map((name) => {
    const asgs = selfManaged.filter(({ tags }) => tags[GROUP_TAG] === name);
    return { name, asgs, drained: asgs.some(({ tags }) => DRAINED_TAG in tags) };
  });
  const managedAsgs = withNodes(ofManaged, nodes);
  for (const { name, nodegroup } of managed) {
    const asgs = managedAsgs.filter((asg) => asgNamesOf(nodegroup).includes(asg.name));
    groups.push({ name, asgs, nodegroup, drained: isDrained(nodegroup) });
  }
  return { groups: groups.sort((a, b) => a.name.localeCompare(b.name)), nodes, nodegroups };
}

/** More than one only while a group is being replaced by another of its name. */
export function groupsNamed(groups: readonly Group[], name: string, spec: Spec): Group[] {
  const found = groups.filter((group) => group.name === name);
  if (found.length > 0) return found;
  if (configOf(spec, name)) throw new UserError(`The node group "${name}" does not exist yet. Run "ekstack apply".`);
  const names = groups.map((group) => group.name);
  const fix = names.length > 0 ? suggest(name, names) : "It has none that ekstack made or adopted.";
  throw new UserError(`The cluster "${spec.name}" has no node group "${name}". ${fix}`);
}

export type GroupConfig = Spec["nodeGroups"][string] | Spec["managedNodeGroups"][string];

export function configOf({ nodeGroups, managedNodeGroups }: Spec, name: string): GroupConfig | undefined {
  return [nodeGroups, managedNodeGroups].find((groups) => Object.hasOwn(groups, name))?.[name];
}

export async function findNodegroup({ aws, name }: Connection, nodegroupName: string): Promise<Nodegroup | undefined> {
  const call = aws.eks.describeNodegroup({ clusterName: name, nodegroupName });
  return (await unless(call, "ResourceNotFoundException"))?.nodegroup;
}

export function asgNamesOf({ resources }: Nodegroup): string[] {
  return (resources?.autoScalingGroups ?? []).flatMap(({ name }) => name ?? []);
}

export function isDrained({ taints = [] }: Nodegroup): boolean {
  return taints.some(({ key }) => key === DRAINED_TAINT);
}

/** An adopted group has no tag of ours, and is known only by the config. */
function configNameOf(spec: Spec, { nodegroupName = "", tags = {} }: Nodegroup): string | undefined {
  const [configured] =
    Object.entries(spec.managedNodeGroups).find(([name, { physicalName }]) =>
      physicalName ? physicalName === nodegroupName : nodegroupName.startsWith(managedNamePrefix(spec, name)),
    ) ?? [];
  return configured ?? (tags[OWNER_TAG] === spec.name ? tags[GROUP_TAG] : undefined);
}
