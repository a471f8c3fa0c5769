import { resourcesOf, StateStore } from "../state";
import { blocksIn } from "../terraform";
import { type Change, changesOf, destroys, type Plan } from "./changes";
import { pathName } from "./fields";
import { GUARD } from "./merge";
import { ASG, groupOf } from "./nodes";
import { describeResource } from "./words";

/** The config key behind each attribute whose change would replace something that must stay. */
const KEYS: Readonly<Record<string, Readonly<Record<string, string>>>> = {
  aws_vpc: { cidr_block: "vpc.cidr" },
  aws_iam_role: { name: "iam.clusterRoleName", path: "iam.path" },
  aws_eks_cluster: {
    name: "name",
    role_arn: "iam.clusterRoleArn",
    service_ipv4_cidr: "cluster.serviceCidr",
    ip_family: "cluster.ipFamily",
    encryption_config: "cluster.kmsKeyArn",
    vpc_config: "cluster.zones",
    compute_config: "cluster.autoMode",
  },
};

/** Why this plan may not be applied, whatever the user agrees to. Each reason starts with its config key. */
export function refusalsOf(plan: Plan): string[] {
  const { spec, live } = plan;
  if (live.connection && changesOf(plan, "aws_eks_cluster").some(({ action }) => action === "create")) {
    return [
      spec.adopted
        ? `adopted: the adoption has not finished. Run "ekstack adopt --name ${spec.name} --region ${spec.region}" again.`
        : `state: the cluster exists, but ${StateStore.for(spec).files.where("cluster.tfstate")} does not have it, so this would build all of it again. Run this where its state is, or set EKSTACK_STATE_DIR.`,
    ];
  }
  const doomed = changesOf(plan).filter((change) => destroys(change) && !change.leftover);
  const vital = doomed.filter((change) => isVital(change, plan));
  const guarded = doomed.filter(
    (change) => isGuarded(change, plan) && !vital.some(({ stack }) => stack === change.stack),
  );
  // Once the VPC or the role goes the cluster follows, and to say so too would hide the cause.
  const causes = vital.filter(({ stack }) => stack !== "cluster");
  return [
    ...(causes.length > 0 ? causes : vital).map(
      (change) =>
        `${keysBehind(change, doomed)}: this would ${change.action} the ${describeResource(change)}, which the cluster cannot survive. Put the setting back, or make a new cluster under another name.`,
    ),
    ...guarded.map(
      (change) =>
        `${keysBehind(change, doomed)}: this cannot change while cluster.deletionProtection is on. Put the setting back.`,
    ),
    ...(vital.length > 0 ? [] : doomed.flatMap((change) => [...subnetInUse(change, plan), ...undrained(change)])),
  ];
}

function isVital({ stack, type, before }: Change, { states }: Plan): boolean {
  if (type === "aws_iam_role") {
    return resourcesOf(states.cluster, "aws_eks_cluster").some(({ attributes }) => attributes.role_arn === before?.arn);
  }
  return type === "aws_vpc" || type === "aws_eks_cluster" || (type === "aws_kms_key" && stack === "cluster");
}

function isGuarded({ stack, address }: Change, { documents }: Plan): boolean {
  const found = blocksIn(documents[stack].resource).find((each) => each.address === address);
  return (found?.block.lifecycle as { prevent_destroy?: boolean } | undefined)?.prevent_destroy === true;
}

function keysBehind({ stack, type, fields }: Change, doomed: readonly Change[]): string {
  const guard = doomed.find((each) => each.stack === stack && each.address === GUARD);
  const fixed = guard?.fields.filter(({ path }) => path[0] === "triggers_replace").map(({ path }) => path[1]) ?? [];
  const forcing = fields
    .filter(({ forcesReplacement }) => forcesReplacement)
    .map(({ path }) => path.map((key) => KEYS[type]?.[key]).findLast(Boolean) ?? `${stack} (${pathName(path)})`);
  return [...new Set(fixed.length > 0 ? fixed : forcing)].join(", ") || stack;
}

/** Terraform makes a replacement in one step, which leaves no moment to drain the old nodes. */
function undrained(change: Change): string[] {
  if (change.type !== ASG || change.action !== "replace") return [];
  return [
    `nodeGroups.${groupOf(change.before)}: this would replace the ${describeResource(change)} without draining it. Rename the group, and the new one is Ready before the old one is drained.`,
  ];
}

/** AWS cannot delete a subnet with nodes in it, and they cannot move to one that does not exist yet. */
function subnetInUse(change: Change, { states }: Plan): string[] {
  if (change.type !== "aws_subnet" || change.action !== "replace") return [];
  if (!JSON.stringify(resourcesOf(states.asg_nodegroup)).includes(`"${change.before?.id}"`)) return [];
  return [
    `vpc.subnets: this would replace the ${describeResource(change)}, which nodes use. Take ${change.before?.availability_zone} out of the groups' zones and apply that first.`,
  ];
}
