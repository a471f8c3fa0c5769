import type { Spec } from "../../config/spec";
import { minorOf } from "../../modules/shared/kubernetes-versions";
import { STACK_NAMES, type StackName } from "../../stacks/layout";
import { applyPlan, checkPlan } from "../apply";
import { membersOf } from "../nodes/asg";
import type { Deadline } from "../nodes/deadline";
import type { DrainOptions } from "../nodes/evict";
import { configOf } from "../nodes/groups";
import { hazardsOf } from "../nodes/hazards";
import { putBack } from "../nodes/hold";
import { kubeletVersion } from "../nodes/node";
import { type RollOptions, rollGroups } from "../nodes/roll";
import { type Proposal, type SessionOptions, session, type Target } from "../nodes/session";
import { lags } from "../nodes/survey";
import { hasChanges, type PlanOptions, planStacks, renderPlan } from "../plan";
import type { Lease } from "../state";
import { type Document, withTerraform } from "../terraform";
import { count, note, step } from "../ui";
import { preflight, refuseBlockers } from "./preflight";
import { type Situation, situationOf } from "./situation";
import { isBehind, movesBeyond, specAt } from "./steps";

export interface UpgradeOptions extends SessionOptions, Omit<RollOptions, "deadline"> {
  readonly ignoreInsights?: boolean;
}

export function upgrade(options: UpgradeOptions): Promise<void> {
  return session("upgrade", options, async (target, deadline) =>
    propose(await situationOf(target, options.dryRun ? undefined : deadline), options),
  );
}

async function propose(now: Situation, options: UpgradeOptions): Promise<Proposal> {
  const { spec, connection, groups, ahead, catchUp, version: from } = now;
  const to = spec.kubernetesVersion;
  // The stacks refuse a lower version, and say what AWS offers in its place.
  const steps = minorOf(to) < minorOf(from) ? [to] : [...(catchUp ? [from] : []), ...ahead];
  const [first] = steps;
  if (!first) return { facts: { from, to, steps, warnings: [] }, text: `Nothing to do: ${outcome(now)}` };

  const findings = await preflight({ ...now, ignoreInsights: options.ignoreInsights });
  refuseBlockers(findings, "Nothing was changed.");
  const moving = groups.filter((group) => isBehind(spec, group) || movesBeyond(spec, group, from));
  const members = moving.flatMap(({ asgs }) => membersOf(asgs));
  const hazards = await hazardsOf(connection.kubernetes, members, options);
  const warnings = [...findings.map(({ message }) => message), ...hazards];
  // Whatever else the file changes goes with the first step, so that is the plan to approve.
  const plan = await step(`Plan ${first}`, () =>
    withTerraform((terraform) => planStacks(terraform, specAt(spec, first, groups))),
  );
  await checkPlan(plan, {});

  const lines = [
    ...(plan.stacks.some(hasChanges) ? [renderPlan(plan).trimEnd(), ""] : []),
    ...steps.map((version, index) => {
      const parts = version === from ? "finish the add-ons and nodes" : "control plane, then add-ons, then nodes";
      return `Step ${index + 1}, ${version}: ${parts}`;
    }),
    ...moving.map(({ name, asgs }) => `  ${name}: replace ${count(membersOf(asgs).length, "node")}`),
    ...warnings.map((warning) => `Warning: ${warning}`),
  ];
  const run = async (lease: Lease, deadline: Deadline): Promise<string> => {
    for (const version of steps) await takeStep(now, version, lease, { ...options, deadline });
    return outcome(await situationOf(now));
  };
  return {
    facts: { from, to, steps, warnings },
    text: lines.join("\n"),
    action: { question: `Upgrade ${spec.name} to ${to}?`, run },
  };
}

/** Brings the control plane, then the add-ons, then the nodes to one version. */
async function takeStep(
  target: Target,
  version: string,
  lease: Lease,
  options: UpgradeOptions & RollOptions,
): Promise<void> {
  const { deadline, ignoreInsights } = options;
  const before = await situationOf(target, deadline);
  if (before.version !== version) {
    await step(`Preflight for ${version}`, async () => {
      const findings = await preflight({ ...before, ahead: [version], catchUp: false, ignoreInsights });
      refuseBlockers(findings, `The control plane stays at ${before.version}.`);
    });
  }
  await putBack(before.connection, before.groups, deadline);

  const spec = specAt(target.spec, version, before.groups);
  const edit = ignoreInsights && before.version !== version ? overrideInsights : undefined;
  // EKS rolls a managed group as soon as its version is applied, and the add-ons must come first.
  const rollsManaged = before.groups.some((group) =>
    lags(group, configOf(spec, group.name)?.kubernetesVersion ?? version),
  );
  const stacks = rollsManaged ? STACK_NAMES.filter((name) => name !== "asg_nodegroup") : undefined;
  if (edit || stacks) await apply(spec, lease, options, { edit, stacks });
  await apply(spec, lease, options);

  const after = await situationOf({ ...target, spec }, deadline);
  const behind = after.groups.filter((group) => isBehind(spec, group)).map(({ name }) => name);
  await rollGroups(after, behind, options);
  note(`Step to ${version}: done`);
}

function apply(spec: Spec, lease: Lease, options: DrainOptions, scope?: PlanOptions): Promise<void> {
  options.deadline.check(`there was no time left to apply ${spec.kubernetesVersion}.`);
  return withTerraform(async (terraform) => {
    const plan = await step(`Plan ${spec.kubernetesVersion}`, () => planStacks(terraform, spec, scope));
    await applyPlan(terraform, lease, plan, options);
  });
}

/** EKS can itself refuse a version while an insight reports an error. The next apply takes the setting back. */
function overrideInsights(_: StackName, { resource }: Document): void {
  for (const cluster of Object.values(resource?.aws_eks_cluster ?? {})) cluster.force_update_version = true;
}

function outcome({ spec, version, groups, nodes }: Situation): string {
  const held = groups.filter(({ name }) => (configOf(spec, name)?.kubernetesVersion ?? version) !== version);
  const ofHeld = new Set(held.flatMap(({ asgs }) => membersOf(asgs)).map(({ node }) => node));
  const older = nodes.filter(
    (node) => !ofHeld.has(node) && minorOf(kubeletVersion(node) ?? version) < minorOf(version),
  );
  return [
    `${spec.name} is at ${version}.`,
    ...held.map((group) => `${group.name} is held at ${group.version}.`),
    ...(older.length > 0
      ? [`${count(older.length, "other node is", "other nodes are")} older: see "ekstack status".`]
      : []),
  ].join(" ");
}
