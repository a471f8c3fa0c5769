import { type Kubernetes, KubernetesUnreachable } from "../kubernetes";
import { findCompute } from "../nodes/groups";
import { listNodes, type Node } from "../nodes/node";
import { openTarget, type Target } from "../nodes/session";
import { type Attempt, lastAttempt, StateStore } from "../state";
import { duration, note, print, printJson } from "../ui";
import { type AddonStatus, eksAddons, helmReleases } from "./addons";
import { type GroupStatus, groupStatuses, type NodeCounts, otherNodes } from "./groups";
import { render } from "./render";
import { type Support, supportOf } from "./support";

export interface StatusOptions {
  readonly file?: string;
  readonly json?: boolean;
  readonly timeout: number;
}

export interface Status {
  readonly name: string;
  readonly region: string;
  readonly account: string;
  /** As EKS has it, such as ACTIVE. */
  readonly state: string;
  readonly issues: readonly string[];
  readonly kubernetesVersion: string;
  readonly configVersion: string;
  readonly support: Support;
  readonly groups: readonly GroupStatus[];
  /** In the config, but not in AWS. */
  readonly missingGroups: readonly string[];
  readonly otherNodes: Readonly<Record<string, NodeCounts>>;
  readonly addons: readonly AddonStatus[];
  readonly lastApply?: Attempt;
  /** Why the Kubernetes API could not be read. Nodes' readiness and Helm releases are then not known. */
  readonly unreachable?: string;
}

export async function status({ file, json, timeout }: StatusOptions): Promise<void> {
  // It only reads, so it can stop at any point.
  setTimeout(() => {
    note(`Gave up after ${duration(timeout)}: AWS or the cluster has not answered.`);
    process.exit(1);
  }, timeout).unref();
  const found = await statusOf(await openTarget(file));
  if (json) printJson(found);
  else print(render(found));
  if (found.unreachable) process.exitCode = 1;
}

export async function statusOf({ spec, connection }: Target): Promise<Status> {
  const { aws, caller, cluster, kubernetes } = connection;
  const { version = "", status: state = "", health } = cluster;
  let unreachable: string | undefined;
  const none = (error: unknown): never[] => {
    if (!(error instanceof KubernetesUnreachable)) throw error;
    unreachable = error.message;
    return [];
  };
  const readNodes = (api: Kubernetes): Promise<Node[]> => listNodes(api).catch(none);
  const computing = findCompute(connection, spec, readNodes);
  const [compute, groups, support, addons, releases, lastApply] = await Promise.all([
    computing,
    computing.then((found) => groupStatuses(connection, spec, found)),
    supportOf(aws, version),
    eksAddons(connection, spec),
    helmReleases(kubernetes, spec).catch(none),
    lastAttempt(StateStore.for(spec)),
  ]);
  const configured = Object.keys({ ...spec.nodeGroups, ...spec.managedNodeGroups });
  return {
    name: spec.name,
    region: spec.region,
    account: caller.account,
    state,
    issues: (health?.issues ?? []).map(({ code, message }) => `${code}: ${message}`),
    kubernetesVersion: version,
    configVersion: spec.kubernetesVersion,
    support,
    groups,
    missingGroups: configured.filter((name) => !groups.some((group) => group.name === name)),
    otherNodes: otherNodes(compute),
    addons: [...addons, ...releases],
    lastApply,
    unreachable,
  };
}
