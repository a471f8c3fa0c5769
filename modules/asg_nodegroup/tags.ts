import { identityOf } from "../node/identity";
import { AUTOSCALING_TAG, REVISION_TAG } from "../node/marks";
import { nodeTags } from "../node/tags";
import { DEFAULT_VOLUME } from "../node/volume";
import type { Owner } from "../shared/interfaces";
import { autoscalerTag, terminationHandlerTag } from "../shared/node-tags";
import type { Problem } from "../shared/problems";
import type { AsgNodeGroupSettings } from "./schema";

const HINT = "k8s.io/cluster-autoscaler/node-template";
const LONGEST_KEY = 128;
/** Of the 50 that AWS allows, three are kept for the group's state: in service, drained, being rolled. */
const MOST_TAGS = 47;

export interface AsgTag {
  readonly key: string;
  readonly value: string;
  readonly propagateAtLaunch: boolean;
}

/** All but the tags that depend on whether the group is in service. */
export function asgTags(cluster: Owner, name: string, group: AsgNodeGroupSettings, revision: string): AsgTag[] {
  const onInstances = { ...nodeTags(cluster, name, group.tags), [terminationHandlerTag(cluster)]: "true" };
  const onGroup = { [REVISION_TAG]: revision, ...(group.autoscaling && autoscalerTags(cluster, name, group)) };
  return Object.entries({ ...onInstances, ...onGroup })
    .filter(([key]) => key !== AUTOSCALING_TAG)
    .map(([key, value]) => ({ key, value, propagateAtLaunch: !Object.hasOwn(onGroup, key) }));
}

/** The tag that gives the group to this cluster's autoscaler, and those that describe a node while there is none. */
function autoscalerTags(cluster: Owner, name: string, group: AsgNodeGroupSettings): Record<string, string> {
  const { labels, taints } = identityOf(name, group);
  const tags: Record<string, string> = { [autoscalerTag(cluster)]: "owned" };
  for (const [key, value] of Object.entries(labels)) tags[`${HINT}/label/${key}`] = value;
  for (const { key, value, effect } of taints) {
    // A tag holds one effect of a key: prefer one that keeps pods off.
    if (effect !== "PreferNoSchedule" || !tags[`${HINT}/taint/${key}`])
      tags[`${HINT}/taint/${key}`] = `${value}:${effect}`;
  }
  if (!group.instanceStorage) {
    tags[`${HINT}/resources/ephemeral-storage`] = `${group.volume?.size ?? DEFAULT_VOLUME.size}Gi`;
  }
  return tags;
}

export function* tagProblems(cluster: Owner, name: string, group: AsgNodeGroupSettings): Iterable<Problem> {
  const { length } = asgTags(cluster, name, group, "");
  if (length > MOST_TAGS) {
    const message = `its ASGs would have ${length} tags, and there is room for ${MOST_TAGS}. Use fewer tags, labels or taints: the autoscaler needs a tag for each.`;
    yield { path: [], message };
  }
  if (!group.autoscaling) {
    const message = "this would turn the autoscaler on, and autoscaling turns it off. Keep one of the two.";
    if (AUTOSCALING_TAG in group.tags) yield { path: ["tags", AUTOSCALING_TAG], message };
    return;
  }
  const room = LONGEST_KEY - `${HINT}/label/`.length;
  for (const kind of ["labels", "taints"] as const) {
    for (const key of Object.keys(group[kind]).filter((each) => each.length > room)) {
      yield {
        path: [kind, key],
        message: `this key does not fit in the autoscaler's tag. Use at most ${room} characters.`,
      };
    }
  }
}
