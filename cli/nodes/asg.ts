import type {
  AutoScalingGroup,
  AutoScalingGroupNamesType,
  Instance,
  LaunchTemplateSpecification,
} from "@aws-sdk/client-auto-scaling";
import { type Aws, all, tagMap } from "../aws";
import { instanceIdOf, isReady, type Node, nameOf } from "./node";

/** An instance of an ASG, and its node once it has joined. */
export interface Member {
  readonly id: string;
  readonly asgName: string;
  readonly instance: Instance;
  readonly node?: Node;
}

export interface Sizes {
  readonly min: number;
  readonly max: number;
  readonly desired: number;
}

/** An Auto Scaling group at one moment. */
export interface Asg extends Sizes {
  readonly name: string;
  readonly tags: Readonly<Record<string, string>>;
  /** Those that count towards the desired size. */
  readonly members: readonly Member[];
  readonly leaving: readonly Member[];
  readonly settings: AutoScalingGroup;
}

/** The most that Auto Scaling takes of names or instance ids in one call. */
const MOST_PER_CALL = 50;

export function inCalls<T>(items: readonly T[]): T[][] {
  const length = Math.ceil(items.length / MOST_PER_CALL);
  return Array.from({ length }, (_, call) => items.slice(call * MOST_PER_CALL, (call + 1) * MOST_PER_CALL));
}

export function describeAsgs(aws: Aws, query: AutoScalingGroupNamesType): Promise<AutoScalingGroup[]> {
  const pages = aws.autoScaling.paginateDescribeAutoScalingGroups({ ...query, MaxRecords: 100 });
  return all(pages, (page) => page.AutoScalingGroups);
}

/** Makes no call for no names, which AWS would take to mean every ASG of the account. */
export async function describeNamedAsgs(aws: Aws, names: readonly string[]): Promise<AutoScalingGroup[]> {
  const calls = inCalls(names).map((AutoScalingGroupNames) => describeAsgs(aws, { AutoScalingGroupNames }));
  return (await Promise.all(calls)).flat();
}

/** Pairs each instance with its node. */
export function withNodes(described: readonly AutoScalingGroup[], nodes: readonly Node[]): Asg[] {
  const nodeOf = new Map(nodes.map((node) => [instanceIdOf(node), node]));
  const asgs = described.map((settings): Asg => {
    const { AutoScalingGroupName: name = "", MinSize = 0, MaxSize = 0, DesiredCapacity = 0 } = settings;
    const inState = (states: RegExp): Member[] =>
      (settings.Instances ?? [])
        .filter(({ LifecycleState }) => states.test(LifecycleState ?? ""))
        .map((instance) => {
          const id = instance.InstanceId ?? "";
          return { id, asgName: name, instance, node: nodeOf.get(id) };
        });
    return {
      name,
      min: MinSize,
      max: MaxSize,
      desired: DesiredCapacity,
      tags: tagMap(settings.Tags),
      members: inState(/^(Pending|InService)/),
      leaving: inState(/^Terminating/),
      settings,
    };
  });
  return asgs.sort((a, b) => a.name.localeCompare(b.name));
}

export function membersOf(asgs: readonly Asg[]): Member[] {
  return asgs.flatMap((asg) => asg.members);
}

export function nodesOf(members: readonly Member[]): Node[] {
  return members.flatMap((member) => member.node ?? []);
}

export function isServing({ instance, node }: Member): boolean {
  return instance.LifecycleState === "InService" && isReady(node);
}

/** A member as `--json` shows it. */
export function factsOf({ id, node }: Member): object {
  return { instanceId: id, name: node ? nameOf(node) : null };
}

export function labelOf({ id, node }: Member): string {
  return node ? `${nameOf(node)} (${id})` : id;
}

export function templateOf({ settings }: Asg): LaunchTemplateSpecification | undefined {
  return settings.LaunchTemplate ?? settings.MixedInstancesPolicy?.LaunchTemplate?.LaunchTemplateSpecification;
}
