import { z } from "zod";
import { asgNodeGroupProblems, asgNodeGroupSchema } from "../modules/asg_nodegroup/schema";
import { fargateProfileSchema } from "../modules/fargate_profile/schema";
import { managedNodeGroupSchema } from "../modules/managed_nodegroup/schema";
import { type Surroundings, surroundingProblems } from "../modules/node/checks";
import { placementProblems } from "../modules/node/placement";
import { groupName, MOST_POLICIES } from "../modules/node/schema";
import { type Problem, under } from "../modules/shared/problems";
import type { Check } from "./check";
import { zonesOf } from "./network";
import type { Spec } from "./spec";

export const MOST_OF_A_KIND = 500;

function byName<T extends z.ZodType>(schema: T): z.ZodDefault<z.ZodRecord<z.ZodString, T>> {
  return z
    .record(groupName, schema)
    .refine((all) => Object.keys(all).length <= MOST_OF_A_KIND, `too many. Give at most ${MOST_OF_A_KIND}.`)
    .default({});
}

export const computeShape = {
  nodeGroups: byName(asgNodeGroupSchema).describe("Self-managed groups of nodes, by name."),
  managedNodeGroups: byName(managedNodeGroupSchema).describe("Groups of nodes that EKS manages, by name."),
  fargateProfiles: byName(fargateProfileSchema).describe("Which pods run on Fargate, by the profile's name."),
};

/** Each kind of compute, and the key under `iam` of the role that it shares. */
const SHARED_ROLES = {
  nodeGroups: "nodeRoleArn",
  managedNodeGroups: "managedNodeRoleArn",
  fargateProfiles: "fargateRoleArn",
} as const;
type Kind = keyof typeof SHARED_ROLES;

function surroundings(spec: Spec): Surroundings {
  const { name, region, tags, kubernetesVersion } = spec;
  return { cluster: { name, region, tags, kubernetesVersion }, zones: zonesOf(spec) };
}

function* selfManagedFit(spec: Spec): Iterable<Problem> {
  for (const [name, group] of Object.entries(spec.nodeGroups)) {
    yield* under(["nodeGroups", name], asgNodeGroupProblems(name, group, surroundings(spec)));
  }
}

function* managedFit(spec: Spec): Iterable<Problem> {
  for (const [name, group] of Object.entries(spec.managedNodeGroups)) {
    yield* under(["managedNodeGroups", name], surroundingProblems(group, surroundings(spec)));
    if (group.subnets === "public" && !("id" in spec.vpc || spec.vpc.publicIpOnLaunch)) {
      const message =
        'EKS wants public subnets that give every instance an address. Set "publicIpOnLaunch: true" under vpc, or move the group to nodeGroups.';
      yield { path: ["managedNodeGroups", name, "subnets"], message };
    }
  }
}

function* fargateFits(spec: Spec): Iterable<Problem> {
  for (const [name, profile] of Object.entries(spec.fargateProfiles)) {
    yield* under(["fargateProfiles", name], placementProblems(profile, zonesOf(spec)));
  }
}

function* namesDiffer({ nodeGroups, managedNodeGroups }: Spec): Iterable<Problem> {
  for (const name of Object.keys(managedNodeGroups).filter((each) => Object.hasOwn(nodeGroups, each))) {
    const message = "nodeGroups has a group of this name too, and commands take a group by its name. Rename one.";
    yield { path: ["managedNodeGroups", name], message };
  }
}

/** A role has one access entry, and EKS deletes that of a managed group or a profile along with it. */
function* kindsShareNoRole(spec: Spec): Iterable<Problem> {
  const kinds = Object.keys(SHARED_ROLES) as Kind[];
  const users = new Map<string | undefined, { kind?: Kind; key: string }>([
    [spec.iam.autoModeNodeRoleArn, { key: "iam.autoModeNodeRoleArn" }],
    ...kinds.map((kind) => [spec.iam[SHARED_ROLES[kind]], { kind, key: `iam.${SHARED_ROLES[kind]}` }] as const),
  ]);
  for (const kind of kinds) {
    for (const [name, { roleArn }] of Object.entries(spec[kind])) {
      if (!roleArn) continue;
      const path = [kind, name, "roleArn"];
      const first = users.get(roleArn) ?? { kind, key: `${kind}.${name}.roleArn` };
      users.set(roleArn, first);
      if (first.kind !== kind) {
        yield {
          path,
          message: `${first.key} is the same role, but each kind of node needs its own. Use another role.`,
        };
      } else if (kind === "nodeGroups" && roleArn === spec.iam.nodeRoleArn) {
        yield { path, message: "iam.nodeRoleArn already gives the group this role. Remove this." };
      }
    }
  }
}

function* policiesFit(spec: Spec): Iterable<Problem> {
  for (const kind of ["nodeGroups", "managedNodeGroups"] as const) {
    for (const [name, { policyArns }] of Object.entries(spec[kind])) {
      if (policyArns && new Set([...spec.iam.nodePolicyArns, ...policyArns]).size > MOST_POLICIES) {
        const message = `a node's role has room for ${MOST_POLICIES} more policies, iam.nodePolicyArns included. Merge some.`;
        yield { path: [kind, name, "policyArns"], message };
      }
    }
  }
}

export const computeChecks: readonly Check[] = [
  selfManagedFit,
  managedFit,
  fargateFits,
  namesDiffer,
  kindsShareNoRole,
  policiesFit,
];
