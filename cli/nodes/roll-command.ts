import { type Lease, lastAttempt, StateStore } from "../state";
import { count, note } from "../ui";
import { factsOf, labelOf, type Member, membersOf } from "./asg";
import type { Deadline } from "./deadline";
import { each } from "./each";
import { configOf, findCompute, groupsNamed } from "./groups";
import { hazardsOf } from "./hazards";
import { currentImage, imagePin, newestImage } from "./images";
import { needsRoll, type RollOptions, rollGroups, rollManaged } from "./roll";
import { type Proposal, type SessionOptions, session, type Target } from "./session";
import { type Surveyed, survey } from "./survey";

export interface RollCommandOptions extends SessionOptions, Omit<RollOptions, "deadline"> {
  readonly updateAmi?: boolean;
}

interface Job {
  readonly group: Surveyed;
  readonly members: readonly Member[];
  /** Set when the group first moves to a newer AMI. Only EKS knows the id for some managed groups. */
  readonly image?: { readonly from?: string; readonly to?: string };
}

export function roll(name: string | undefined, options: RollCommandOptions): Promise<void> {
  return session("roll", options, (target) => propose(target, name, options));
}

async function propose(target: Target, name: string | undefined, options: RollCommandOptions): Promise<Proposal> {
  const { spec, connection } = target;
  const { groups } = await findCompute(connection, spec);
  const chosen = await survey(connection, spec, name === undefined ? groups : groupsNamed(groups, name, spec));
  for (const group of chosen.filter(({ drained }) => drained)) note(`${group.name} is drained, so it is left alone.`);

  const candidates = await each(
    chosen.filter(({ drained }) => !drained),
    async (group): Promise<Job> => {
      const image = options.updateAmi ? await newerImage(target, group) : undefined;
      const moved = ({ id }: Member): boolean => !image?.to || group.instances.get(id)?.ImageId !== image.to;
      const members = membersOf(group.asgs).filter((each) => group.outOfDate.includes(each) || (image && moved(each)));
      return { group, members, image };
    },
  );
  const jobs = candidates.filter(({ group, image }) => image || needsRoll(group));
  const members = jobs.flatMap((job) => job.members);
  const warnings = await hazardsOf(connection.kubernetes, members, options);
  const facts = { groups: jobs.map(jobFacts), warnings };
  if (jobs.length === 0) {
    return { facts, text: `Nothing to do: no node of ${name ?? spec.name} is out of date.` };
  }
  return {
    facts,
    text: [...jobs.flatMap(describe), ...warnings.map((warning) => `Warning: ${warning}`)].join("\n"),
    action: {
      question: `Replace ${count(members.length, "node")} of ${spec.name}?`,
      run: (lease, deadline) => run(target, jobs, lease, deadline, options),
    },
  };
}

async function newerImage({ spec, connection: { aws } }: Target, group: Surveyed): Promise<Job["image"]> {
  const pin = imagePin(spec, group);
  if (pin) note(`${group.name} keeps its AMI, which its "${pin}" decides.`);
  if (pin || !configOf(spec, group.name)) return undefined;
  const [from, to] = await Promise.all([currentImage(aws, group), newestImage(aws, spec, group, group.version)]);
  if (!to) return group.nodegroup && { from };
  // A move that was cut short may have reached only some of the group's ASGs.
  const attempt = from === to && !group.nodegroup ? await lastAttempt(StateStore.for(spec)) : undefined;
  const cutShort = attempt?.command === "roll" && attempt.outcome !== "succeeded";
  return from !== to || cutShort ? { from, to } : undefined;
}

async function run(
  target: Target,
  jobs: readonly Job[],
  lease: Lease,
  deadline: Deadline,
  given: RollCommandOptions,
): Promise<string> {
  const options = { ...given, deadline };
  const moving = jobs.filter(({ image }) => image).map(({ group }) => group);
  const selfManaged = moving.filter(({ nodegroup }) => !nodegroup).map(({ name }) => name);
  if (selfManaged.length > 0) await (await import("./update-image")).updateImages(target, selfManaged, lease, deadline);

  let replaced = 0;
  for (const { group, image, members } of jobs) {
    if (image && group.nodegroup) {
      await rollManaged(target, group, options, true);
      replaced += members.length;
    } else {
      replaced += await rollGroups(target, [group.name], options);
    }
  }
  return `Replaced ${count(replaced, "node")} of ${jobs.map(({ group }) => group.name).join(", ")}.`;
}

function describe({ group, members, image }: Job): string[] {
  const total = membersOf(group.asgs).length;
  const steps = [
    ...(image ? [`move from ${image.from ?? "its AMI"} to ${image.to ?? "the newest"}`] : []),
    ...(members.length > 0 ? [`replace ${members.length} of ${count(total, "node")}`] : []),
  ];
  const heading = `${group.name}: ${steps.join(", then ") || "finish an earlier run"}`;
  return [group.nodegroup ? `${heading}, through EKS` : heading, ...members.map((member) => `  ${labelOf(member)}`)];
}

function jobFacts({ group, members, image }: Job): object {
  return { name: group.name, managed: !!group.nodegroup, nodes: members.map(factsOf), ami: image };
}
