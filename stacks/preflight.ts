import type { Postcondition } from "cdktf";
import type { Construct } from "constructs";
import { fixedEntries, UNSET } from "../config/fixed";
import { zonesOf } from "../config/network";
import { ownerOf, type Spec } from "../config/spec";
import { fixedRule, liveTag, rule } from "../modules/cluster/live-rules";
import { Preflight } from "../modules/cluster/preflight";
import { ROLE_PURPOSES } from "../modules/iam/schema";
import { digest, physicalName } from "../modules/shared/names";
import { roleNameOf } from "../modules/shared/role";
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
    clusterRules: [...(spec.adopted ? adoptedRules(spec) : taggedRules(spec)), ...autoModeRules(spec)],
    subnetRules: subnetRules(spec),
  });
}

/** What the cluster is tagged with, so that every stack can tell what it was made from. */
export function originTags(spec: Spec): Record<string, string> {
  if (spec.adopted) return {};
  const fixed = fixedValues(spec).flatMap(([key, value]) => (value === UNSET ? [] : [[FIXED_TAG + key, value]]));
  return { [STATE_TAG]: stateTagValue(spec), ...Object.fromEntries(fixed) };
}

function fixedValues(spec: Spec): [key: string, value: string][] {
  return fixedEntries(spec)
    .filter(([, value]) => !hasToken(value))
    .map(([key, value]) => [key, /^[\w.:/=+@-]{1,256}$/.test(value) ? value : digest(value)]);
}

function* taggedRules(spec: Spec): Iterable<Postcondition> {
  for (const [key, value] of fixedValues(spec)) {
    const other = /(node|fargate)RoleArn/i.test(key) ? "give a new group or profile a roleArn of its own" : undefined;
    yield fixedRule(key, liveTag(FIXED_TAG + key, UNSET), value, other);
  }
  const wanted = stateTagValue(spec);
  const live = liveTag(STATE_TAG, wanted);
  yield rule(
    `${live} == "${wanted}"`,
    `state: the cluster's state is at "\${${live}}", not "${wanted}", so this run would build everything again. Put the setting back; "ekstack move-state" moves local state to a bucket.`,
  );
}

function* adoptedRules({ vpc, iam }: Spec): Iterable<Postcondition> {
  const facts = [
    ["vpc.id", "self.vpc_config[0].vpc_id", "id" in vpc ? vpc.id : UNSET],
    ["iam.clusterRoleArn", "self.role_arn", iam.clusterRoleArn ?? UNSET],
  ] as const;
  for (const [key, live, wanted] of facts) if (!/["\\{]/.test(wanted)) yield fixedRule(key, live, wanted);
}

function* autoModeRules(spec: Spec): Iterable<Postcondition> {
  const given = spec.iam.autoModeNodeRoleArn;
  if (spec.cluster.autoMode === undefined || hasToken(given ?? "")) return;
  const name = given ? roleNameOf(given) : physicalName("role", spec, ROLE_PURPOSES.autoModeNodeRoleArn);
  const live = 'try(coalesce(self.compute_config[0].node_role_arn), "")';
  yield rule(
    `${live} == "" || endswith(${live}, "/${name}")`,
    `iam.autoModeNodeRoleArn: Auto Mode's nodes have the role \${${live}}, which EKS cannot change. Put the setting back.`,
  );
}

function* subnetRules({ vpc }: Spec): Iterable<Postcondition> {
  if ("id" in vpc) return;
  yield rule(
    `contains(${JSON.stringify(subnetPlan(vpc).map(({ cidr }) => cidr))}, self.cidr_block)`,
    "vpc: this would delete the subnet ${self.cidr_block} in ${self.availability_zone}, which holds the control plane. Put back the vpc.cidr, zones, subnets or controlPlaneSubnets that gave it.",
  );
}
