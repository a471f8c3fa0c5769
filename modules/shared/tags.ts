import type { Owner, Tags } from "./interfaces";
import { literalMap } from "./text";

/** Names the cluster on everything that ekstack makes for it. */
export const OWNER_TAG = "ekstack:cluster";

/** On the cluster: `local`, or `s3://<bucket>/<prefix>` and the bucket's region after a space. */
export const STATE_TAG = "ekstack:state";

/** The tags of one resource, ready for its `tags` attribute. Later ones win. */
export function tagsOf(owner: Owner, ...more: readonly (Tags | undefined)[]): Record<string, string> {
  const ours = owner.adopted ? {} : { [OWNER_TAG]: owner.name };
  return literalMap(Object.assign({}, owner.tags, ...more, ours));
}

/** `tagsOf` with a `Name`, for what EC2's console would otherwise show by its id alone. */
export function namedTags(owner: Owner, ...parts: readonly string[]): Record<string, string> {
  return tagsOf(owner, { Name: [owner.name, ...parts].join("-") });
}
