import { autoModePools } from "../modules/cluster/schema";
import {
  CATALOG,
  commonSettings,
  hasAgent,
  installed,
  otherAddons,
  runsOnFargate,
  type Situation,
  settingsOf,
  usesIrsa,
} from "../modules/k8s-addons/catalog";
import { ADDON_CHECKS, versionProblems } from "../modules/k8s-addons/checks";
import { type Compute, fargateTakes } from "../modules/k8s-addons/compute";
import {
  eksAddonsOf,
  type InstalledEksAddon,
  type InstalledRelease,
  releasesOf,
} from "../modules/k8s-addons/inventory";
import { type K8sAddonsSettings, k8sAddonsShape } from "../modules/k8s-addons/schema";
import { WORKLOAD_CHECKS } from "../modules/k8s-addons/workloads/checks";
import { type PodRoleSettings, splitName } from "../modules/pod_role/schema";
import type { Problem } from "../modules/shared/problems";
import type { Check } from "./check";
import { zonesOf } from "./network";
import type { Spec } from "./spec";

export const workloadShape = k8sAddonsShape;

export function computeOf(spec: Spec): Compute {
  const { nodeGroups, managedNodeGroups, fargateProfiles, vpc } = spec;
  const isolated = !("id" in vpc) && vpc.nat === "none";
  return { nodeGroups, managedNodeGroups, fargateProfiles, autoModePools: autoModePools(spec.cluster), isolated };
}

/** All that `CoreAddons` takes but the cluster. */
export function coreAddonsProps(spec: Spec): Pick<Spec, "addons" | "eksAddons"> & { compute: Compute } {
  return { addons: spec.addons, eksAddons: spec.eksAddons, compute: computeOf(spec) };
}

/** The keys that `K8sAddons` takes from a config. */
export function addonSettingsOf(spec: Spec): K8sAddonsSettings {
  const keys = Object.keys(workloadShape) as (keyof K8sAddonsSettings)[];
  return Object.fromEntries(keys.map((key) => [key, spec[key]])) as K8sAddonsSettings;
}

/** The spec itself stands behind it, so that a check stops only at a broken key that it really reads. */
function situationOf(spec: Spec): Situation & K8sAddonsSettings {
  const { kubernetesVersion, adopted } = spec;
  const cluster = { kubernetesVersion, adopted, ipFamily: spec.cluster.ipFamily };
  return Object.create(spec, { cluster: { value: cluster }, compute: { value: computeOf(spec) } });
}

/** The EKS add-ons and the Helm releases that a config installs. */
export function installedAddons(spec: Spec): { eksAddons: InstalledEksAddon[]; releases: InstalledRelease[] } {
  const situation = situationOf(spec);
  return { eksAddons: eksAddonsOf(situation), releases: releasesOf(situation) };
}

/** Each role for pods: where it is in the config, its settings, and whether its pods may run on Fargate. */
function* podRoles(it: Situation & K8sAddonsSettings): Iterable<[string[], PodRoleSettings, boolean]> {
  for (const name of installed(it)) {
    const callsAws = CATALOG[name].hasRole || (name === "cert-manager" && settingsOf(it, name).zoneIds?.length);
    if (callsAws) yield [["addons", name], commonSettings(it, name), runsOnFargate(it, name)];
  }
  for (const [name, addon] of otherAddons(it)) {
    if (!addon.serviceAccount) continue;
    yield [["eksAddons", name], addon, runsOnFargate(it, name, splitName(addon.serviceAccount).namespace)];
  }
  for (const [key, account] of Object.entries(it.serviceAccounts)) {
    yield [["serviceAccounts", key], account, fargateTakes(it.compute, splitName(key).namespace)];
  }
}

function* rolesReachPods(spec: Spec): Iterable<Problem> {
  const it = situationOf(spec);
  for (const [path, role, onFargate] of podRoles(it)) {
    const irsa = usesIrsa(it, role, onFargate);
    // An adopted cluster may have a provider or an agent that the config does not know of.
    if (spec.adopted && (irsa || role.roleArn || role.irsa === false)) continue;
    if (irsa && !spec.cluster.irsa) {
      yield { path, message: "its role is bound by IRSA, which needs the OIDC provider. Set cluster.irsa to true." };
    } else if (!irsa && !hasAgent(it)) {
      const message = 'its pods would get no credentials. Turn on addons.eks-pod-identity-agent, or set "irsa: true".';
      yield { path, message };
    }
  }
}

function* nodePoolsFit(spec: Spec): Iterable<Problem> {
  const zones = zonesOf(spec).private;
  for (const [name, pool] of Object.entries(settingsOf(situationOf(spec), "karpenter").nodePools ?? {})) {
    for (const [index, zone] of (pool.zones ?? []).entries()) {
      const message = `the VPC has no private subnet in ${zone}. Use some of: ${zones.join(", ")}.`;
      if (!zones.includes(zone)) yield { path: ["addons", "karpenter", "nodePools", name, "zones", index], message };
    }
  }
}

export const workloadChecks: readonly Check[] = [
  (spec) => versionProblems(situationOf(spec), true),
  ...[...ADDON_CHECKS, ...WORKLOAD_CHECKS].map(
    (find): Check =>
      (spec) =>
        find(situationOf(spec)),
  ),
  rolesReachPods,
  nodePoolsFit,
];
