import { distance } from "fastest-levenshtein";
import { z } from "zod";
import { type Problem, reporting, shown } from "../shared/problems";

/** The fields of KubeletConfiguration that Bottlerocket has a setting for, and its name for each. */
export const BOTTLEROCKET_NAMES: ReadonlyMap<string, string> = new Map([
  ["allowedUnsafeSysctls", "allowed-unsafe-sysctls"],
  ["clusterDomain", "cluster-domain"],
  ["containerLogMaxFiles", "container-log-max-files"],
  ["containerLogMaxSize", "container-log-max-size"],
  ["cpuCFSQuota", "cpu-cfs-quota-enforced"],
  ["cpuManagerPolicy", "cpu-manager-policy"],
  ["cpuManagerReconcilePeriod", "cpu-manager-reconcile-period"],
  ["eventBurst", "event-burst"],
  ["eventRecordQPS", "event-qps"],
  ["evictionHard", "eviction-hard"],
  ["evictionMaxPodGracePeriod", "eviction-max-pod-grace-period"],
  ["evictionSoft", "eviction-soft"],
  ["evictionSoftGracePeriod", "eviction-soft-grace-period"],
  ["imageGCHighThresholdPercent", "image-gc-high-threshold-percent"],
  ["imageGCLowThresholdPercent", "image-gc-low-threshold-percent"],
  ["kubeAPIBurst", "kube-api-burst"],
  ["kubeAPIQPS", "kube-api-qps"],
  ["kubeReserved", "kube-reserved"],
  ["maxPods", "max-pods"],
  ["podPidsLimit", "pod-pids-limit"],
  ["registryBurst", "registry-burst"],
  ["registryPullQPS", "registry-qps"],
  ["seccompDefault", "seccomp-default"],
  ["shutdownGracePeriod", "shutdown-grace-period"],
  ["shutdownGracePeriodCriticalPods", "shutdown-grace-period-for-critical-pods"],
  ["systemReserved", "system-reserved"],
  ["topologyManagerPolicy", "topology-manager-policy"],
  ["topologyManagerScope", "topology-manager-scope"],
]);

/** Fields that a setting of the group covers on both systems. */
const TWINS = new Map([
  ["clusterDNS", "clusterDns"],
  ["registerWithTaints", "taints"],
]);

// The kubelet wants text here, and does not start with a number such as "cpu: 1".
const quantities = z.record(z.string(), z.string()).optional();

/** Any field passes. The commonest have their type checked. */
export const kubeletSchema = z
  .looseObject({
    maxPods: z.int().min(1).optional().describe("By default as many as the instance has addresses for."),
    kubeReserved: quantities.describe("What is kept for the kubelet and containerd, by resource."),
    systemReserved: quantities.describe("What is kept for the system, by resource."),
    evictionHard: quantities.describe("When pods are evicted at once, by signal."),
    evictionSoft: quantities.describe("When pods are evicted after a grace period, by signal."),
  })
  .superRefine(reporting(fieldProblems));

function* fieldProblems(kubelet: object): Iterable<Problem> {
  for (const field of Object.keys(kubelet).filter((each) => !BOTTLEROCKET_NAMES.has(each))) {
    const path = [field];
    const meant = [...BOTTLEROCKET_NAMES.keys(), ...TWINS.keys()].find(
      (known) => distance(known.toLowerCase(), field.toLowerCase().replaceAll("-", "")) <= 1,
    );
    if (meant && TWINS.has(meant)) {
      yield { path, message: `the group has a setting for this. Use its ${TWINS.get(meant)}.` };
    } else if (meant) {
      yield { path, message: `the kubelet would ignore this. Did you mean ${shown(meant)}?` };
    } else if (!/^[a-z][A-Za-z0-9]*$/.test(field)) {
      yield { path, message: 'this is not a field of KubeletConfiguration. Use camel case, as in "maxPods".' };
    }
  }
}
