import type { AsgNodeGroupConfig } from "../../modules/asg_nodegroup/schema";
import { nodePolicyArns } from "../../modules/shared/node-policies";
import { type Marked, type Parts, some } from "../draft";
import type { Context } from "./context";
import type { Field } from "./field";
import { permissionsOf } from "./permissions";

// What eksctl's two kinds of group have in common, outside the launch template.

type Settings<Key extends keyof AsgNodeGroupConfig> = Parts<Pick<AsgNodeGroupConfig, Key>>;

const DEFAULT_COUNT = 2;

/** A switch on the nodes' role that is there for a controller, which gets a role of its own instead. */
const CONTROLLERS = {
  ebs: "aws-ebs-csi-driver",
  efs: "aws-efs-csi-driver",
  fsx: "aws-fsx-csi-driver",
  albIngress: "aws-load-balancer-controller",
  awsLoadBalancerController: "aws-load-balancer-controller",
};

/** `leastMax` is what eksctl raises a `max` of its own choosing to. */
export function sizeOf({ remedies }: Context, group: Field, leastMax: number): Settings<"min" | "max"> {
  const desired = group.at("desiredCapacity");
  const most = group.at("maxSize").number();
  const least = group.at("minSize");
  const keep = remedies.keepDesired && least.number() === 0 && desired.number() && !group.at("taints").isSet;
  if (keep) least.leave("the add-ons need nodes that are always there, so the group's min is its desiredCapacity.");
  const min = (keep ? undefined : least.number()) ?? desired.number() ?? Math.min(DEFAULT_COUNT, most ?? DEFAULT_COUNT);
  const max = most ?? Math.max(desired.number() ?? min, min, leastMax);
  if ((desired.number() ?? min) !== min) {
    desired.leave(
      `ekstack never sets a desired size, so the group starts at its min, ${min}. Raise that if you need more.`,
    );
  }
  const origin = (key: string): Field => (group.at(key).isSet ? group.at(key) : desired);
  return { min: origin("minSize").gives(min), max: origin("maxSize").gives(max) };
}

export function nodeOf({ name }: Context, group: Field): Settings<"labels" | "taints" | "tags"> {
  // ekstack always writes the autoscaler's tags, from the group's labels and taints.
  group.at("propagateASGTags").needless();
  const labels = group.at("labels").asTextMap();
  const taints = taintsOf(group.at("taints"));
  const ours = new Set([
    ...["enabled", name].map((key) => `k8s.io/cluster-autoscaler/${key}`),
    ...Object.keys(labels).map((key) => `k8s.io/cluster-autoscaler/node-template/label/${key}`),
    ...Object.keys(taints).map((key) => `k8s.io/cluster-autoscaler/node-template/taint/${key}`),
  ]);
  const tags = group.at("tags").asTextMap((key) => ours.has(key));
  const [prefix, instanceName] = [group.at("instancePrefix"), group.at("instanceName")];
  if (prefix.isSet || instanceName.isSet) {
    const base = instanceName.text() ?? `${name}-${group.at("name").text()}-Node`;
    const text = [prefix.text() ?? [], base].flat().join("-");
    Object.assign(tags, { Name: (instanceName.isSet ? instanceName : prefix).gives(text) });
  }
  return { labels: some(labels), taints: some(taints), tags: group.at("tags").gives(some(tags)) };
}

/** eksctl takes a list, and a map like ours. */
function taintsOf(taints: Field): Record<string, Marked<string> | Marked<string>[]> {
  if (!taints.isList) return taints.asTextMap();
  const byKey = new Map<string, Marked<string>[]>();
  for (const taint of taints.items()) {
    const key = taint.at("key").text() ?? "";
    const text = taint.gives([taint.at("value").text() ?? [], taint.at("effect").text() ?? ""].flat().join(":"));
    byKey.set(key, [...(byKey.get(key) ?? []), ...(text ? [text] : [])]);
  }
  return Object.fromEntries([...byKey].map(([key, all]) => [key, all.length === 1 && all[0] ? all[0] : all]));
}

export function roleOf(context: Context, group: Field): Settings<"roleArn" | "policyArns" | "statements"> {
  const { region, addons, boundaries } = context;
  const iam = group.at("iam");
  const switches = iam.at("withAddonPolicies");
  boundaries.push(iam.at("instanceRolePermissionsBoundary"));
  for (const [name, addon] of Object.entries(CONTROLLERS)) {
    if (switches.at(name).flag()) addons.want(addon, switches.at(name));
  }
  const roleArn = iam.at("instanceRoleARN").asText();
  iam
    .at("instanceProfileARN")
    .leave(
      `ekstack makes an instance profile of its own, for ${roleArn ? "instanceRoleARN" : "a role that it makes"}.`,
    );

  const { policyArns, statements } = permissionsOf(region, {
    arns: iam.at("attachPolicyARNs"),
    document: iam.at("attachPolicy"),
    switches,
  });
  // eksctl has its users repeat what every node needs. The CNI has a role of its own.
  const given = new Set(nodePolicyArns(region));
  const more = policyArns.filter((arn) => arn && !given.has(arn.value) && !arn.value.endsWith("/AmazonEKS_CNI_Policy"));
  return { roleArn, policyArns: some(more), statements: some(statements) };
}
