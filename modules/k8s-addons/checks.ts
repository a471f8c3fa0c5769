import { KUBERNETES_VERSIONS } from "../shared/kubernetes-versions";
import type { Problem } from "../shared/problems";
import {
  ADDON_NAMES,
  CATALOG,
  commonSettings,
  hasCompute,
  installed,
  isOn,
  namespaceOf,
  runsOnFargate,
  type Situation,
  settingsOf,
} from "./catalog";
import { admitsAddons, groupsOf, SYSTEM_TAINT, steadyNodes } from "./compute";
import type { AddonName, K8sAddonsSettings } from "./schema";
import { provisionerOf, storageClassesOf } from "./storage";
import { isChart } from "./versions";

export type AddonCheck = (it: Situation & K8sAddonsSettings) => Iterable<Problem>;

/** A Kubernetes version that is newer than the table needs from the config what the table would give. */
export function* versionProblems(it: Situation, beforeNodes: boolean): Iterable<Problem> {
  const { kubernetesVersion } = it.cluster;
  if (KUBERNETES_VERSIONS[kubernetesVersion]) return;
  const unknown = `ekstack does not know which one fits Kubernetes ${kubernetesVersion}`;
  for (const name of installed(it).filter((each) => Boolean(CATALOG[each].beforeNodes) === beforeNodes)) {
    if (name === "cluster-autoscaler" && !settingsOf(it, name).imageTag) {
      const message = `${unknown}. Give the autoscaler's release for it, such as "v${kubernetesVersion}.0".`;
      yield { path: ["addons", name, "imageTag"], message };
    } else if ((name === "karpenter" || !isChart(name)) && !commonSettings(it, name).version) {
      const lookup = `aws eks describe-addon-versions --addon-name ${name} --kubernetes-version ${kubernetesVersion}`;
      const source = name === "karpenter" ? "Karpenter's compatibility table" : `"${lookup}"`;
      yield { path: ["addons", name, "version"], message: `${unknown}. Give one that ${source} lists.` };
    }
  }
}

function* givenOnce({ addons, eksAddons }: Situation): Iterable<Problem> {
  for (const name of ADDON_NAMES.filter((each) => addons[each] && eksAddons[each])) {
    yield { path: ["eksAddons", name], message: `addons.${name} installs it too. Keep one of the two.` };
  }
}

/** With tolerations of the user's own, only the scheduler can tell. */
function placedByUser(it: Situation, name: AddonName): boolean {
  return JSON.stringify(commonSettings(it, name).values ?? {}).includes('"tolerations"');
}

function* schedulable(it: Situation): Iterable<Problem> {
  const { compute } = it;
  // An adopted cluster may have nodes that the config does not know of.
  if (it.cluster.adopted || steadyNodes(compute) > 0 || compute.autoModePools?.length) return;
  const pools = isOn(it, "karpenter") ? Object.values(settingsOf(it, "karpenter").nodePools ?? {}) : [];
  const hasSteadyGroup = groupsOf(compute).some((group) => group.min);
  const homeless = installed(it).filter((name) => {
    if (CATALOG[name].perNode || runsOnFargate(it, name) || (hasSteadyGroup && placedByUser(it, name))) return false;
    return name === "karpenter" || name === "coredns" || !pools.some(admitsAddons);
  });
  const [first] = homeless;
  if (!first) return;

  const namespaces = [...new Set(homeless.map(namespaceOf))].join(", ");
  const fix = `Give a node group a min of 1 or more and no taint but ${SYSTEM_TAINT}, or a Fargate profile that selects ${namespaces}.`;
  const [kind] = (["nodeGroups", "managedNodeGroups", "fargateProfiles"] as const).filter(
    (each) => Object.keys(compute[each] ?? {}).length > 0,
  );
  const path = hasCompute(it) && kind ? [kind] : ["addons", first];
  yield { path, message: `nothing can run ${homeless.join(", ")}. ${fix}` };
}

function* meaningful(it: Situation): Iterable<Problem> {
  const { compute, cluster } = it;
  if (isOn(it, "aws-node-termination-handler") && Object.keys(compute.nodeGroups ?? {}).length === 0) {
    const message = "only self-managed groups need this, and nodeGroups has none. Remove it.";
    yield { path: ["addons", "aws-node-termination-handler"], message };
  }
  if (it.addons["external-dns"] === true) {
    const message = "it may change only the hosted zones that are listed. Give their ids in zoneIds.";
    yield { path: ["addons", "external-dns"], message };
  }
  if (isOn(it, "node-local-dns") && cluster.ipFamily === "ipv6") {
    yield { path: ["addons", "node-local-dns"], message: "its chart works only on an IPv4 cluster. Remove it." };
  }
  if (isOn(it, "karpenter") && compute.autoModePools) {
    const message = "Auto Mode runs a Karpenter of its own, on the same CRDs. Put NodePools for it in manifests.";
    yield { path: ["addons", "karpenter"], message };
  }
}

function* imagesReachable(it: Situation & K8sAddonsSettings): Iterable<Problem> {
  const { compute } = it;
  if (!compute.isolated || it.imageRegistry) return;
  const groups = groupsOf(compute);
  const allPublic = groups.length > 0 && groups.every((group) => group.subnets === "public");
  const elsewhere = compute.autoModePools || isOn(it, "karpenter");
  const charts = installed(it).filter((name) => isChart(name) && (!allPublic || elsewhere || runsOnFargate(it, name)));
  if (charts.length === 0) return;
  const message = `with no NAT, private nodes can never pull the images of ${charts.join(", ")}. Set imageRegistry to a registry that they reach, or turn these off under addons.`;
  yield { path: ["imageRegistry"], message };
}

function* storageFits(it: Situation & K8sAddonsSettings): Iterable<Problem> {
  const classes = [...storageClassesOf(it)];
  const [, second] = classes.filter(([, each]) => each.default);
  if (second)
    yield { path: ["storageClasses", second[0], "default"], message: "only one class is the default. Keep one." };
  for (const [name, { type, parameters = {} }] of classes) {
    const path = ["storageClasses", name];
    if (!provisionerOf(it))
      yield { path, message: "nothing would make its volumes. Turn on addons.aws-ebs-csi-driver." };
    if (type?.startsWith("io") && !Object.keys(parameters).some((key) => /^iops(PerGB)?$/i.test(key))) {
      yield { path, message: `${type} has no default speed. Give iops or iopsPerGB under parameters.` };
    }
  }
}

export const ADDON_CHECKS: readonly AddonCheck[] = [
  (it) => versionProblems(it, false),
  givenOnce,
  schedulable,
  meaningful,
  imagesReachable,
  storageFits,
];
