import type { Cluster } from "@aws-sdk/client-eks";
import type { V1PersistentVolume } from "@kubernetes/client-node" with { "resolution-mode": "import" };
import type { Spec } from "../../config/spec";
import { STACK_NAMES, type StackName } from "../../stacks/layout";
import { Aws, type Caller, checkAccount, refuseOtherAccount } from "../aws";
import { findUnmanaged } from "../drift/unmanaged";
import { findCluster, isKubernetesError, type Kubernetes, KubernetesUnreachable, kubernetesFor } from "../kubernetes";
import { type Resource, resourcesOf, type StateStore } from "../state";
import { refuseOthersCluster, refuseOthersCompute, refuseProtected } from "./checks";
import { findKarpenterNodes, findKarpenterTemplates } from "./karpenter";
import { findClaims, KARPENTER, LOAD_BALANCERS, listVolumes } from "./kubernetes";
import type { Site, Thing } from "./leftover";
import { findLoadBalancers, findTargetGroups } from "./load-balancers";
import { isKeptLogGroup } from "./log-group";
import { surveyNetwork } from "./network";
import { findVolumes } from "./volumes";

/** All that a teardown would touch, as it is now. */
export interface Survey {
  readonly spec: Spec;
  readonly site: Site;
  /** The stacks that hold something, in the order in which they go. */
  readonly stacks: readonly { readonly name: StackName; readonly resources: number }[];
  readonly resources: readonly Resource[];
  /** Whether the VPC is in our state, and so to be deleted. */
  readonly ownVpc: boolean;
  /** Whether the control plane exists but is in no state. */
  readonly stray: boolean;
  /** Absent when the control plane is gone, or out of reach. */
  readonly kubernetes?: Kubernetes;
  /** Why a control plane that exists is out of reach. */
  readonly unreachable?: string;
  readonly volumes: readonly V1PersistentVolume[];
  /** What goes besides the stacks. */
  readonly outside: readonly Thing[];
  readonly kept: readonly Thing[];
  /** What others have put in a VPC of ours, which cannot be deleted under them. */
  readonly blockers: readonly Thing[];
}

/** What the cluster's controllers made, in the order in which it can be deleted. */
export const CONTROLLERS_WORK = [findKarpenterNodes, findKarpenterTemplates, findLoadBalancers, findTargetGroups];

/** Looks, and refuses what must not be destroyed. Changes nothing. */
export async function survey(spec: Spec, store: StateStore): Promise<Survey> {
  const aws = Aws.for(spec);
  const [caller, states] = await Promise.all([checkAccount(aws), store.readStates()]);
  const resources = STACK_NAMES.flatMap((name) => resourcesOf(states[name]));
  refuseOtherAccount(resources, caller);
  const cluster = await findCluster(aws, spec.name);
  const stray = cluster !== undefined && refuseOthersCluster(cluster, resources);
  refuseProtected(spec, cluster);
  if (cluster?.status === "ACTIVE" || cluster?.status === "UPDATING") {
    refuseOthersCompute(await findUnmanaged(aws, spec.name, resources));
  }

  const ownVpc = resources.find(({ type }) => type === "aws_vpc")?.attributes.id as string | undefined;
  const vpcId = cluster?.resourcesVpcConfig?.vpcId ?? ownVpc ?? ("id" in spec.vpc ? spec.vpc.id : "");
  // Without a state nothing shows that a cluster of this name was ever ours.
  const site = { aws, name: spec.name, vpcId: resources.length > 0 ? vpcId : "" };
  const [{ claims, ...inside }, network, ...made] = await Promise.all([
    lookInside(aws, caller, cluster),
    site.vpcId ? surveyNetwork(site, resources, cluster?.resourcesVpcConfig?.clusterSecurityGroupId) : undefined,
    ...(site.vpcId ? CONTROLLERS_WORK.map((find) => find(site)) : []),
  ]);
  const stacks = STACK_NAMES.toReversed().map((name) => ({ name, resources: resourcesOf(states[name]).length }));
  return {
    spec,
    site,
    stacks: stacks.filter((stack) => stack.resources > 0),
    resources,
    ownVpc: ownVpc !== undefined,
    stray,
    ...inside,
    outside: [
      ...(stray ? [{ kind: "cluster", id: spec.name }] : []),
      ...claims,
      ...made.flat(),
      ...(network?.leftovers ?? []),
    ],
    kept: [...(await findVolumes(site, inside.volumes)), ...keptOf(resources, spec), ...(network?.held ?? [])],
    blockers: (ownVpc && network?.foreign) || [],
  };
}

/** What outlives the destroy of its stack. */
export function keptOf(resources: readonly Resource[], spec: Spec): Thing[] {
  return resources.flatMap((resource): Thing[] => {
    const { name, id, deletion_window_in_days: days } = resource.attributes;
    if (isKeptLogGroup(resource, spec)) return [{ kind: "log group", id: `${name}` }];
    return resource.type === "aws_kms_key"
      ? [{ kind: "key", id: `${id}`, detail: `AWS deletes it after ${days ?? 30} days` }]
      : [];
  });
}

async function lookInside(
  aws: Aws,
  caller: Caller,
  cluster?: Cluster,
): Promise<Pick<Survey, "kubernetes" | "unreachable" | "volumes"> & { claims: Thing[] }> {
  if (!cluster || cluster.status === "DELETING") return { claims: [], volumes: [] };
  try {
    const kubernetes = kubernetesFor(aws, cluster, caller);
    const kinds = [...LOAD_BALANCERS.kinds, ...KARPENTER.kinds];
    const [claims, volumes] = await Promise.all([findClaims(kubernetes, { kinds }), listVolumes(kubernetes)]);
    return { kubernetes, claims, volumes };
  } catch (error) {
    // A half-built cluster may not have its admins yet.
    if (!(error instanceof KubernetesUnreachable || isKubernetesError(error, 403))) throw error;
    return { unreachable: error.message, claims: [], volumes: [] };
  }
}
