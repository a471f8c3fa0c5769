import { ROLE_PURPOSES } from "../modules/iam/schema";
import { physicalName } from "../modules/shared/names";
import { partitionOf } from "../modules/shared/partition";
import type { Problem } from "../modules/shared/problems";
import type { Check } from "./check";
import { fixedEntries, UNSET } from "./fixed";
import type { Spec } from "./spec";

/** Keys under which a config names something of AWS's. Free-form parts, such as Helm values, are not looked into. */
const ARN_KEY = /Arns?$|^admins$|^viewers$/;
const FREE_FORM: ReadonlySet<PropertyKey> = new Set(["values", "manifests", "tags", "labels", "configuration"]);

function* arnsIn(value: unknown, path: readonly PropertyKey[]): Iterable<[string, readonly PropertyKey[]]> {
  if (typeof value === "string") {
    const key = path.findLast((part) => typeof part === "string");
    if (value.startsWith("arn:") && ARN_KEY.test(String(key))) yield [value, path];
  } else if (typeof value === "object" && value !== null) {
    for (const [key, { value: child }] of Object.entries(Object.getOwnPropertyDescriptors(value))) {
      if (!FREE_FORM.has(key)) yield* arnsIn(child, [...path, Array.isArray(value) ? Number(key) : key]);
    }
  }
}

function* arnsAreLocal(spec: Spec): Iterable<Problem> {
  const partition = partitionOf(spec.region);
  for (const [arn, path] of arnsIn(spec, [])) {
    const [, itsPartition, service, itsRegion] = arn.split(":");
    if (itsPartition !== partition) {
      yield {
        path,
        message: `${spec.region} is in another partition than this ARN. Start it with "arn:${partition}:".`,
      };
    } else if (service === "kms" && itsRegion !== spec.region) {
      yield {
        path,
        message: `a key in ${itsRegion} cannot be used from ${spec.region}. Use one in the cluster's region.`,
      };
    }
  }
}

function* oneAccount({ aws, state, region }: Spec): Iterable<Problem> {
  const assumed = /::(\d{12}):/.exec(aws.assumeRoleArn ?? "")?.[1];
  if (aws.accountId && assumed && assumed !== aws.accountId) {
    const message = `this role is in account ${assumed}, but aws.accountId is ${aws.accountId}. Make them agree.`;
    yield { path: ["aws", "assumeRoleArn"], message };
  }
  if (state?.region && partitionOf(state.region) !== partitionOf(region)) {
    yield {
      path: ["state", "region"],
      message: `credentials for ${region} do not work there. Use a bucket in its partition.`,
    };
  }
}

function* existingRolesAreNotOurs({ iam, name, region }: Spec): Iterable<Problem> {
  for (const [key, purpose] of Object.entries(ROLE_PURPOSES) as [keyof typeof ROLE_PURPOSES, string][]) {
    if (iam[key]?.endsWith(`/${physicalName("role", { name, region }, purpose)}`)) {
      yield {
        path: ["iam", key],
        message: "ekstack made this role, and would delete it as no longer its own. Remove this line.",
      };
    }
  }
}

function* clusterTagIsLeftToEks({ tags }: Spec): Iterable<Problem> {
  for (const key of Object.keys(tags).filter((each) => each.startsWith("kubernetes.io/cluster/"))) {
    const message =
      "on a second security group of a node, this tag stops load balancers from finding it. Remove it: ekstack sets it where it belongs.";
    yield { path: ["tags", key], message };
  }
}

/** EKS takes 50 tags on a cluster. Ours are its owner, its state's place and each fixed setting. */
function* clusterTagsFit(spec: Spec): Iterable<Problem> {
  const room = spec.adopted ? 50 : 48 - fixedEntries(spec).filter(([, value]) => value !== UNSET).length;
  if (Object.keys({ ...spec.tags, ...spec.cluster.clusterTags }).length > room) {
    const message = `the cluster has room for ${room} tags of yours, those under tags included. Remove some.`;
    yield { path: ["cluster", "clusterTags"], message };
  }
}

export const accountChecks: readonly Check[] = [
  arnsAreLocal,
  oneAccount,
  existingRolesAreNotOurs,
  clusterTagIsLeftToEks,
  clusterTagsFit,
];
