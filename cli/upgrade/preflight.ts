import { examine } from "../../config/validate";
import { installedAddons } from "../../config/workloads";
import { minorOf } from "../../modules/shared/kubernetes-versions";
import { pathText } from "../../modules/shared/problems";
import { all } from "../aws";
import { UserError } from "../errors";
import { membersOf } from "../nodes/asg";
import { each } from "../nodes/each";
import { configOf } from "../nodes/groups";
import { instanceIdOf, kubeletVersion, nameOf } from "../nodes/node";
import { describeAddons } from "../status/addons";
import { count } from "../ui";
import type { Situation } from "./situation";
import { followsUpgrade, type Running, specAt } from "./steps";

/** How many minors a kubelet may trail the control plane by. */
const MOST_SKEW = 3;
/** EKS puts new network interfaces in the cluster's subnets before it removes the old. */
const ADDRESSES_NEEDED = 5;

type Context = Situation & { readonly ignoreInsights?: boolean };

export interface Finding {
  readonly check:
    | "kubelet skew"
    | "managed groups"
    | "upgrade insights"
    | "free addresses"
    | "add-on versions"
    | "config";
  /** Otherwise it is a warning. */
  readonly blocks: boolean;
  readonly message: string;
}

/** Looks at all the steps that are ahead, so that what would stop the last is known before the first. */
export async function preflight(situation: Context): Promise<Finding[]> {
  if (situation.ahead.length === 0) return [];
  const checks = [kubeletSkew, managedGroupsKeepUp, insights, freeAddresses, addonVersions, configFits];
  return (await Promise.all(checks.map((check) => check(situation)))).flat();
}

export function refuseBlockers(findings: readonly Finding[], outcome: string): void {
  const lines = findings.filter(({ blocks }) => blocks).map(({ check, message }) => `  ${check}: ${message}`);
  if (lines.length > 0) throw new UserError([`The preflight failed. ${outcome}`, ...lines].join("\n"));
}

function kubeletSkew({ spec, groups, nodes, ahead, catchUp }: Context): Finding[] {
  const groupOf = new Map<string | undefined, Running>(
    groups.flatMap((group) => membersOf(group.asgs).map(({ id }) => [id, group])),
  );
  const leaving = new Set<string | undefined>(
    groups.flatMap(({ asgs }) => asgs.flatMap((asg) => asg.leaving.map(({ id }) => id))),
  );
  const tooOld = new Map<string, string[]>();
  for (const node of nodes.filter((each) => !leaving.has(instanceIdOf(each)))) {
    const group = groupOf.get(instanceIdOf(node));
    const follows = group && followsUpgrade(spec, group);
    const version = kubeletVersion(node);
    if (!version || (follows && catchUp)) continue;
    // A node that follows each step has only the next one to bear.
    const refused = ahead
      .slice(0, follows ? 1 : undefined)
      .find((each) => minorOf(each) - minorOf(version) > MOST_SKEW);
    if (!refused) continue;
    const fix = group ? `Bring ${group.name} to a newer version` : "Replace such nodes, or on Fargate their pods,";
    const reason = `kubelet ${version}, more than ${MOST_SKEW} minors behind ${refused}. ${fix} first.`;
    tooOld.set(reason, [...(tooOld.get(reason) ?? []), nameOf(node)]);
  }
  return [...tooOld].map(([reason, [first, ...rest]]) => ({
    check: "kubelet skew",
    blocks: true,
    message: `${first} ${rest.length > 0 ? `and ${count(rest.length, "other node")} run` : "runs"} ${reason}`,
  }));
}

/** EKS moves the control plane on only from the version that all its managed groups have. */
function managedGroupsKeepUp({ spec, groups, nodegroups, ahead, catchUp }: Context): Finding[] {
  return nodegroups.flatMap(({ nodegroupName, version = "", amiType }): Finding[] => {
    const name = groups.find(({ nodegroup }) => nodegroup?.nodegroupName === nodegroupName)?.name;
    const config = name === undefined ? undefined : configOf(spec, name);
    const last = config ? (config.kubernetesVersion ?? spec.kubernetesVersion) : version;
    const reached = (step: number): number => Math.max(minorOf(version), step > 0 || catchUp ? minorOf(last) : 0);
    const refused = ahead.find((next, step) => reached(step) < minorOf(next) - 1);
    if (!refused || amiType === "CUSTOM") return [];
    const fix = config ? `Raise managedNodeGroups.${name}.kubernetesVersion` : "Update it, or add it to the config";
    const message = `EKS will not move to ${refused} until ${name ?? nodegroupName} is at 1.${minorOf(refused) - 1}. ${fix}.`;
    return [{ check: "managed groups", blocks: true, message }];
  });
}

async function insights({ connection: { aws, name }, ahead, ignoreInsights }: Context): Promise<Finding[]> {
  const pages = aws.eks.paginateListInsights({ clusterName: name, filter: { categories: ["UPGRADE_READINESS"] } });
  const last = minorOf(ahead.at(-1) ?? "");
  return (await all(pages, (page) => page.insights))
    .filter(({ kubernetesVersion }) => !kubernetesVersion || minorOf(kubernetesVersion) <= last)
    .filter(({ insightStatus }) => insightStatus?.status === "ERROR" || insightStatus?.status === "WARNING")
    .map(({ id, name: title, insightStatus }) => {
      const blocks = insightStatus?.status === "ERROR" && !ignoreInsights;
      const detail = `See "aws eks describe-insight --cluster-name ${name} --id ${id}".`;
      const wayOut = blocks ? " If that is already mended, pass --ignore-insights." : "";
      const reason = insightStatus?.reason?.replace(/\.$/, "") ?? insightStatus?.status;
      return { check: "upgrade insights", blocks, message: `${title}: ${reason}. ${detail}${wayOut}` };
    });
}

async function freeAddresses({ connection: { aws, cluster } }: Context): Promise<Finding[]> {
  const SubnetIds = cluster.resourcesVpcConfig?.subnetIds ?? [];
  const { Subnets = [] } = await aws.ec2.describeSubnets({ Filters: [{ Name: "subnet-id", Values: SubnetIds }] });
  return SubnetIds.flatMap((id): Finding[] => {
    const subnet = Subnets.find(({ SubnetId }) => SubnetId === id);
    const free = subnet?.AvailableIpAddressCount ?? 0;
    const message = subnet
      ? `${id} in ${subnet.AvailabilityZone} has ${count(free, "free address", "free addresses")}, and EKS needs ${ADDRESSES_NEEDED}. Free some.`
      : `the control plane's subnet ${id} no longer exists.`;
    return free < ADDRESSES_NEEDED ? [{ check: "free addresses", blocks: true, message }] : [];
  });
}

async function addonVersions({ spec, connection, groups, ahead }: Context): Promise<Finding[]> {
  const installed = await describeAddons(connection);
  const needs = ahead.flatMap((kubernetesVersion) => {
    const ours = installedAddons(specAt(spec, kubernetesVersion, groups)).eksAddons;
    const others = installed
      .filter(({ addonName }) => !ours.some(({ name }) => name === addonName))
      .map(({ addonName = "", addonVersion }) => ({ name: addonName, version: addonVersion, foreign: true }));
    return [...ours, ...others].map((addon) => ({ foreign: false, ...addon, kubernetesVersion }));
  });
  const findings = await each(needs, async ({ name, version, kubernetesVersion, foreign }): Promise<Finding[]> => {
    const pages = connection.aws.eks.paginateDescribeAddonVersions({ addonName: name, kubernetesVersion });
    const offered = await all(pages, (page) => page.addons?.flatMap(({ addonVersions = [] }) => addonVersions));
    if (offered.some(({ addonVersion }) => !version || addonVersion === version)) return [];
    const newest = offered[0]?.addonVersion;
    const fix = foreign ? "Update it, or add it to addons" : `Set addons.${name}.version, one minor at a time`;
    const message = newest
      ? `${name} ${version} does not run on ${kubernetesVersion}. ${fix}: EKS offers ${newest}.`
      : `EKS offers no ${name} for ${kubernetesVersion}.`;
    return [{ check: "add-on versions", blocks: true, message }];
  });
  return findings.flat();
}

function configFits({ spec, groups, ahead }: Context): Finding[] {
  return ahead.flatMap((version) =>
    examine(specAt(spec, version, groups)).problems.map(({ path, message }) => ({
      check: "config",
      blocks: true,
      message: `at ${version}, ${pathText(path)}: ${message}`,
    })),
  );
}
