import type * as Eks from "@aws-sdk/client-eks";
import { check, EksError } from "./errors";
import type { Call, Input } from "./state";

type Tags = Record<string, string>;
type Tagged = [arn: string | undefined, resource: { tags?: Tags }];

const TEXT = /^[\p{L}\p{Z}\p{N}_.:/=+@-]*$/u;

export function checkedTags(tags: Tags = {}): Tags {
  check(Object.keys(tags).length <= 50, "A resource can have at most 50 tags.");
  for (const [key, value] of Object.entries(tags)) {
    check(key.length >= 1 && key.length <= 128 && value.length <= 256, `The tag "${key}" is empty or too long.`);
    check(TEXT.test(key + value), `The tag "${key}" has characters that tags cannot have.`);
    check(!/^aws:/i.test(key), `The tag "${key}" has the reserved prefix aws:.`);
  }
  return tags;
}

function resourceAt({ clusters }: Call, arn: string): Tagged[1] {
  const record = clusters.get(arn.split("/")[1] ?? "");
  const all: Tagged[] = record
    ? [
        [record.cluster.arn, record.cluster],
        ...[...record.accessEntries.values()].map(({ entry }): Tagged => [entry.accessEntryArn, entry]),
        ...[...record.addons.values()].map((addon): Tagged => [addon.addonArn, addon]),
        ...[...record.associations.values()].map((each): Tagged => [each.associationArn, each]),
        ...[...record.fargateProfiles.values()].map(({ profile }): Tagged => [profile.fargateProfileArn, profile]),
        ...[...record.identityProviders.values()].map((each): Tagged => [each.identityProviderConfigArn, each]),
        ...[...record.nodegroups.values()].map(({ nodegroup }): Tagged => [nodegroup.nodegroupArn, nodegroup]),
      ]
    : [];
  const resource = all.find(([each]) => each === arn)?.[1];
  if (!resource) throw new EksError("NotFoundException", `No resource found for ${arn}.`, 404);
  return resource;
}

export const tagActions = {
  ListTagsForResource(call: Call, input: Input<Eks.ListTagsForResourceRequest>): Eks.ListTagsForResourceResponse {
    return { tags: resourceAt(call, input.resourceArn).tags };
  },

  TagResource(call: Call, { resourceArn, tags }: Input<Eks.TagResourceRequest>): void {
    const resource = resourceAt(call, resourceArn);
    resource.tags = checkedTags({ ...resource.tags, ...tags });
  },

  UntagResource(call: Call, { resourceArn, tagKeys }: Input<Eks.UntagResourceRequest>): void {
    const { tags = {} } = resourceAt(call, resourceArn);
    for (const key of tagKeys) delete tags[key];
  },
};
