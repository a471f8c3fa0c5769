/** EKS's rules for the settings of a managed node group that can change in place. */
import { type Nodegroup, TaintEffect, type UpdateNodegroupConfigRequest } from "@aws-sdk/client-eks";
import { isLabel } from "../kubernetes/join";
import { check, checkOneOf } from "./errors";

export function checkSettings({
  scalingConfig,
  labels = {},
  taints = [],
  updateConfig,
  nodeRepairConfig,
}: Nodegroup): void {
  const { minSize, maxSize, desiredSize } = scalingConfig ?? {};
  check(
    minSize !== undefined && maxSize !== undefined && desiredSize !== undefined,
    "scalingConfig must have all of minSize, maxSize and desiredSize, or none",
  );
  check(minSize >= 0 && maxSize >= 1 && maxSize <= 450, "minSize must be at least 0, and maxSize from 1 to 450");
  check(minSize <= desiredSize, `Minimum capacity ${minSize} can't be greater than desired size ${desiredSize}`);
  check(desiredSize <= maxSize, `Desired capacity ${desiredSize} can't be greater than max size ${maxSize}`);

  for (const [key, value] of Object.entries(labels)) {
    check(key.length <= 63 && value && isLabel(key, value), `The label ${key}=${value} is not valid`);
    check(!/^(kubernetes\.io|k8s\.io|eks\.amazonaws\.com)\//.test(key), `The label ${key} has a reserved prefix`);
  }
  check(taints.length <= 50, "A node group can have at most 50 taints");
  for (const { key = "", value, effect } of taints) {
    check(key.length <= 63 && isLabel(key, value), `The taint ${key} is not valid`);
    checkOneOf("A taint's effect", effect ?? "", TaintEffect);
  }

  const { maxUnavailable, maxUnavailablePercentage } = updateConfig ?? {};
  const limit = maxUnavailable ?? maxUnavailablePercentage ?? 0;
  check(
    !(maxUnavailable && maxUnavailablePercentage) && limit >= 1 && limit <= 100,
    "updateConfig must have one of maxUnavailable and maxUnavailablePercentage, from 1 to 100",
  );
  const repair = nodeRepairConfig ?? {};
  check(
    !(repair.maxUnhealthyNodeThresholdCount && repair.maxUnhealthyNodeThresholdPercentage) &&
      !(repair.maxParallelNodesRepairedCount && repair.maxParallelNodesRepairedPercentage),
    "nodeRepairConfig cannot have a limit both as a count and as a percentage",
  );
}

/** The settings after an update. */
export function changedSettings(nodegroup: Nodegroup, input: UpdateNodegroupConfigRequest): Nodegroup {
  const { addOrUpdateLabels = {}, removeLabels = [] } = input.labels ?? {};
  const { addOrUpdateTaints = [], removeTaints = [] } = input.taints ?? {};
  check(!removeLabels.some((key) => key in addOrUpdateLabels), "A label cannot be both added and removed");
  const labels = Object.entries({ ...nodegroup.labels, ...addOrUpdateLabels });
  const kept = (nodegroup.taints ?? []).filter(
    (a) => ![...removeTaints, ...addOrUpdateTaints].some((b) => a.key === b.key && a.effect === b.effect),
  );
  return {
    labels: Object.fromEntries(labels.filter(([key]) => !removeLabels.includes(key))),
    taints: [...kept, ...addOrUpdateTaints],
    scalingConfig: { ...nodegroup.scalingConfig, ...input.scalingConfig },
    updateConfig: input.updateConfig ?? nodegroup.updateConfig,
    nodeRepairConfig: input.nodeRepairConfig ?? nodegroup.nodeRepairConfig,
  };
}
