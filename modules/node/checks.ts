import type { Owner } from "../shared/interfaces";
import { minorOf } from "../shared/kubernetes-versions";
import type { Problem } from "../shared/problems";
import { suggest } from "../shared/suggest";
import { instanceTypesOf, sizesOf, traitsOf } from "./instance-types";
import { placementProblems, type ZonesByTier } from "./placement";
import type { NodeSettings } from "./schema";
import { userDataProblems } from "./user-data";

/** How many minors a kubelet may trail the control plane by. */
export const MOST_SKEW = 3;
/** The size of the images' own volumes, in GiB. */
const LEAST_VOLUME = 20;

/** The cluster and network that a group is checked against. */
export interface Surroundings {
  readonly cluster: Owner & { readonly kubernetesVersion: string };
  readonly zones: ZonesByTier;
}

/** What is wrong with a group's size, role and choice of types, whoever's launch template it has. */
export function* groupProblems(group: NodeSettings): Iterable<Problem> {
  if (group.max !== undefined && group.min > group.max) {
    yield { path: ["min"], message: `${group.min} is above max, ${group.max}. Lower it, or raise max.` };
  }
  for (const key of ["policyArns", "statements"] as const) {
    if (group.roleArn && group[key]) {
      yield {
        path: [key],
        message: "ekstack does not change an existing role. Attach these yourself, or remove roleArn.",
      };
    }
  }
  if (group.instanceTypes) {
    for (const key of ["instanceFamily", "instanceSize"] as const) {
      if (group[key])
        yield { path: [key], message: "instanceTypes already says which types to use. Keep one of the two." };
    }
    return;
  }
  const { instanceFamily = "general-purpose", instanceSize = "large", architecture } = group;
  const sizes = sizesOf(instanceFamily, architecture);
  if (!sizes.includes(instanceSize)) {
    const message = `the ${instanceFamily} types for ${architecture} do not come in "${instanceSize}". ${suggest(instanceSize, sizes)}`;
    yield { path: ["instanceSize"], message };
  }
}

/** What is wrong with the types for the group's image and disks. */
export function* hardwareProblems(group: NodeSettings): Iterable<Problem> {
  if (group.gpu && !group.instanceTypes) {
    yield { path: ["gpu"], message: 'no family has GPUs. Give instanceTypes, such as ["g6.xlarge"].' };
  }
  const types = group.instanceTypes ?? [];
  const wantsGpu = group.gpu ?? types.some((type) => traitsOf(type).nvidia);
  for (const [index, type] of types.entries()) {
    const { architecture, nvidia, nvme } = traitsOf(type);
    const path = ["instanceTypes", index];
    if (architecture !== group.architecture) {
      const message = `${type} is ${architecture}, and the group is ${group.architecture}. Set "architecture: ${architecture}", or use another type.`;
      yield { path, message };
    } else if (wantsGpu && !nvidia) {
      yield { path, message: `${type} has no NVIDIA GPU. Give it a group of its own, or set "gpu: false".` };
    } else if (group.instanceStorage && !nvme) {
      yield {
        path,
        message: `${type} has no NVMe disks for instanceStorage. Use a type that has, such as m6id or m7gd.`,
      };
    }
  }
}

/** What is wrong with the settings of the launch template that ekstack makes. */
export function* templateProblems(group: NodeSettings): Iterable<Problem> {
  if ((group.volume?.size ?? LEAST_VOLUME) < LEAST_VOLUME && !group.ami) {
    yield { path: ["volume", "size"], message: `the image does not fit. Use ${LEAST_VOLUME} GiB or more.` };
  }
  yield* userDataProblems(group);
}

export function* surroundingProblems(group: NodeSettings, { cluster, zones }: Surroundings): Iterable<Problem> {
  yield* placementProblems(group, zones);
  if (instanceTypesOf(group, cluster.region).length === 0) {
    const message = `${cluster.region} has no type of this family and size with NVMe disks. Give instanceTypes, or use another family.`;
    yield { path: ["instanceStorage"], message };
  }
  const newest = minorOf(cluster.kubernetesVersion);
  const held = minorOf(group.kubernetesVersion ?? cluster.kubernetesVersion);
  if (held > newest || held < newest - MOST_SKEW) {
    const message = `a kubelet may trail the control plane by ${MOST_SKEW} minors, and never lead it. Use 1.${newest - MOST_SKEW} to 1.${newest}.`;
    yield { path: ["kubernetesVersion"], message };
  }
}
