import type { Postcondition } from "cdktf";
import type { Construct } from "constructs";
import { fixedInputs } from "../config/fixed";
import { zonesOf } from "../config/network";
import { ownerOf, type Spec } from "../config/spec";
import { fixedRule, liveTag, rule } from "../modules/cluster/live-rules";
import { Preflight } from "../modules/cluster/preflight";
import { digest } from "../modules/shared/names";
import { STATE_TAG } from "../modules/shared/tags";
import { hasToken } from "../modules/shared/token";
import { subnetPlan } from "../modules/vpc/subnet-plan";
import { stateTagValue } from "./layout";

const FIXED_TAG = "ekstack:fixed:";

/**
 * For the stacks that run before the cluster's. Their guards are lifted by the same edit that turns deletion
 * protection off; the live cluster's tags are not.
 */
export function addPreflight(stack: Construct, spec: Spec): void {
  new Preflight(stack, "preflight", {
    owner: ownerOf(spec),
    kubernetesVersion: spec.kubernetesVersion,
    settings: spec.cluster,
    zones: zonesOf(spec).controlPlane,
    clusterRules: spec.adopted ? adoptedRules(spec) : taggedRules(spec),
    subnetRules: subnetRules(spec),
  });
}

/** What the cluster is tagged with, so that every stack can tell what it was made from. */
export function originTags(spec: Spec): Record<string, string> {
  if (spec.adopted) return {};
  const fixed = fixedValues(spec).map(([key, value]) => [FIXED_TAG + key, value]);
  return { [STATE_TAG]: stateTagValue(spec), ...Object.fromEntries(fixed) };
}

function fixedValues(spec: Spec): [key: string, value: string][] {
  return Object.values(fixedInputs(spec))
    .flatMap((inputs) => Object.entries(inputs))
    .filter(([, value]) => !hasToken(value))
    .map(([key, value]) => [key, /^[\w.:/=+@-]{1,256}$/.test(value) ? value : digest(value)]);
}

function* taggedRules(spec: Spec): Iterable<Postcondition> {
  for (const [key, value] of fixedValues(spec)) yield fixedRule(key, liveTag(FIXED_TAG + key, value), value);
  const wanted = stateTagValue(spec);
  const live = liveTag(STATE_TAG, wanted);
  yield rule(
    `${live} == "${wanted}"`,
    `state: the cluster's state is at "\${${live}}", not "${wanted}", so this run would build everything again. Put the setting back; "ekstack move-state" moves local state to a bucket.`,
  );
}

function* adoptedRules({ vpc, iam }: Spec): Iterable<Postcondition> {
  const facts = [
    ["vpc.id", "self.vpc_config[0].vpc_id", "id" in vpc ? vpc.id : "own"],
    ["iam.clusterRoleArn", "self.role_arn", iam.clusterRoleArn ?? "own"],
  ] as const;
  for (const [key, live, wanted] of facts) if (!/["\\{]/.test(wanted)) yield fixedRule(key, live, wanted);
}

function* subnetRules({ vpc }: Spec): Iterable<Postcondition> {
  if ("id" in vpc) return;
  yield rule(
    `contains(${JSON.stringify(subnetPlan(vpc).map(({ cidr }) => cidr))}, self.cidr_block)`,
    "vpc: this would delete the subnet ${self.cidr_block} in ${self.availability_zone}, which holds the control plane. Put back the vpc.cidr, zones, subnets or controlPlaneSubnets that gave it.",
  );
}
