import type { Owner, Tags } from "../shared/interfaces";
import { kubernetesClusterTag } from "../shared/node-tags";
import { tagsOf } from "../shared/tags";
import { GROUP_TAG } from "./marks";

/** The tags of a group's instances, volumes and interfaces, escaped for Terraform. */
export function nodeTags(cluster: Owner, name: string, own: Tags): Record<string, string> {
  // The group is ours even where the cluster was adopted, and its tags are the proof.
  const ours = { [GROUP_TAG]: name, [kubernetesClusterTag(cluster)]: "owned" };
  return tagsOf({ ...cluster, adopted: false }, { Name: `${cluster.name}-${name}` }, own, ours);
}
