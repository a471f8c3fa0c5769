import { randomUUID } from "node:crypto";
import * as Eks from "@aws-sdk/client-eks";
import { pathOf } from "../kubernetes/client";
import { nodeTaint, sameTaint } from "../kubernetes/instance-nodes";
import { checkRole } from "./account";
import { isPublic, subnetsOf } from "./cluster-network";
import { check, checkName, checkOneOf, Failure, found, inUse, overLimit } from "./errors";
import { admitManagedRoles, dismissManagedRole } from "./managed-roles";
import { Fleet } from "./nodegroup-fleet";
import { changedSettings, checkSettings } from "./nodegroup-settings";
import {
  checkInstanceTypes,
  eksImage,
  type Image,
  ownTemplateData,
  readTemplate,
  type Template,
} from "./nodegroup-template";
import { page } from "./page";
import {
  arnOf,
  type Call,
  clusterNamed,
  type Input,
  type NodegroupRecord,
  type RunningCluster,
  runningCluster,
} from "./state";
import { checkedTags } from "./tags";
import { minorOf } from "./versions";
import { begin, finished, nearlyFinished, startUpdate } from "./work";

type Named = Input<Eks.DescribeNodegroupRequest>;
type Request = Input<Eks.CreateNodegroupRequest>;

interface Found {
  readonly record: RunningCluster;
  readonly group: NodegroupRecord;
  readonly nodegroup: Eks.Nodegroup;
  readonly fleet: Fleet;
}

/** Whoever scales the Auto Scaling group, as the autoscaler does, changes the sizes that EKS reports. */
async function groupNamed(call: Call, { clusterName, nodegroupName }: Named): Promise<Found> {
  const { nodegroups } = clusterNamed(call, clusterName);
  const group = found(nodegroups.get(nodegroupName), `No node group found for name: ${nodegroupName}.`);
  const record = runningCluster(call, clusterName);
  const fleet = new Fleet(record, group);
  const { nodegroup } = group;
  const live = nodegroup.status === "ACTIVE" ? await fleet.describe() : undefined;
  if (live && nodegroup.status === "ACTIVE") {
    nodegroup.scalingConfig = { minSize: live.MinSize, maxSize: live.MaxSize, desiredSize: live.DesiredCapacity };
  }
  return { record, group, nodegroup, fleet };
}

async function idleGroup(call: Call, input: Named): Promise<Found> {
  const result = await groupNamed(call, input);
  const { status } = result.nodegroup;
  if (status !== "ACTIVE") throw inUse(`Nodegroup cannot be updated as it is currently in ${status} state`);
  return result;
}

async function imageFor(
  { account, cluster }: RunningCluster,
  amiType: string,
  { data: { ImageId } }: Template,
  { version, releaseVersion }: { version?: string; releaseVersion?: string },
): Promise<Image> {
  check(
    !!ImageId === (amiType === "CUSTOM"),
    "The AMI type is CUSTOM if, and only if, the launch template has an image",
  );
  if (!ImageId) return eksImage(account, amiType, version ?? cluster.version ?? "", releaseVersion);
  check(
    !version && !releaseVersion,
    "You cannot specify version or releaseVersion with an image in the launch template",
  );
  return { id: ImageId, version: cluster.version, releaseVersion: ImageId };
}

function checkRequest({ cluster }: RunningCluster, input: Request, { specification, data }: Template): void {
  const { instanceTypes = [], version = cluster.version } = input;
  checkName("nodegroupName", input.nodegroupName, 63);
  checkOneOf("amiType", input.amiType, Eks.AMITypes);
  checkOneOf("capacityType", input.capacityType, Eks.CapacityTypes);
  check(version === cluster.version, `Nodegroup Kubernetes version must be the cluster's, ${cluster.version}`);
  check(
    !specification || (!input.diskSize && !input.remoteAccess),
    "Set disk size and remote access in the launch template",
  );
  check(instanceTypes.length <= 20, "A node group can have at most 20 instance types");
  check(
    !data.InstanceType || instanceTypes.length === 0,
    "Instance types cannot be in both the request and the launch template",
  );
}

/** Nodes in a public subnet reach nothing without a public address. */
async function checkPublicAddresses({ account }: RunningCluster, ids: string[], { data }: Template): Promise<void> {
  if (data.NetworkInterfaces?.[0]?.AssociatePublicIpAddress) return;
  for (const subnet of await subnetsOf(account, ids)) {
    if (!subnet.MapPublicIpOnLaunch && (await isPublic(account, subnet))) {
      const message = `Subnet ${subnet.SubnetId} does not automatically assign public IP addresses to instances`;
      throw new Failure("Ec2SubnetInvalidConfiguration", message);
    }
  }
}

const markFailed =
  (nodegroup: Eks.Nodegroup, status: Eks.NodegroupStatus) =>
  ({ code, message, resourceIds }: Failure): void => {
    if (status === "CREATE_FAILED" && nodegroup.status === "DELETING") return;
    nodegroup.status = status;
    nodegroup.health = { issues: [{ code: code as Eks.NodegroupIssueCode, message, resourceIds }] };
  };

async function relabel({ record, nodegroup, fleet }: Found, next: Eks.Nodegroup): Promise<void> {
  const gone = Object.fromEntries(Object.keys(nodegroup.labels ?? {}).map((key) => [key, null]));
  const [before, after] = [(nodegroup.taints ?? []).map(nodeTaint), (next.taints ?? []).map(nodeTaint)];
  for (const node of fleet.nodes()) {
    const others = node.spec?.taints?.filter((a) => ![...before, ...after].some((b) => sameTaint(a, b))) ?? [];
    const patch = { metadata: { labels: { ...gone, ...next.labels } }, spec: { taints: [...others, ...after] } };
    await record.kubernetes.client.patch(pathOf(node), patch);
  }
}

export const nodegroupActions = {
  async CreateNodegroup(call: Call, input: Request): Promise<Eks.CreateNodegroupResponse> {
    const {
      clusterName,
      nodegroupName,
      nodeRole,
      subnets,
      labels = {},
      taints,
      remoteAccess,
      nodeRepairConfig,
    } = input;
    const record = runningCluster(call, clusterName);
    if (record.nodegroups.has(nodegroupName)) throw inUse(`NodeGroup already exists with name ${nodegroupName}`);
    if (record.nodegroups.size >= 30) throw overLimit("A cluster can have at most 30 managed node groups");
    const template = await readTemplate(call.account, input.launchTemplate);
    checkRequest(record, input, template);
    await checkRole(call.account, nodeRole, "ec2.amazonaws.com");
    await subnetsOf(call.account, subnets, record.cluster.resourcesVpcConfig?.vpcId);
    const amiType = input.amiType ?? (template.data.ImageId ? "CUSTOM" : "AL2023_x86_64_STANDARD");
    const image = await imageFor(record, amiType, template, input);
    const { InstanceType: fromTemplate } = template.data;
    const instanceTypes = input.instanceTypes?.length ? input.instanceTypes : [fromTemplate ?? "t3.medium"];
    await checkInstanceTypes(call.account, instanceTypes, amiType);

    const id = randomUUID();
    const nodegroup: Eks.Nodegroup = {
      ...{ clusterName, nodegroupName, nodeRole, subnets, labels, taints, remoteAccess, nodeRepairConfig, amiType },
      nodegroupArn: arnOf(call.region, "nodegroup", clusterName, nodegroupName, id),
      version: image.version,
      releaseVersion: image.releaseVersion,
      instanceTypes: fromTemplate ? undefined : instanceTypes,
      capacityType: input.capacityType ?? "ON_DEMAND",
      diskSize: template.specification ? undefined : (input.diskSize ?? 20),
      launchTemplate: template.specification,
      scalingConfig: input.scalingConfig ?? { minSize: 1, maxSize: 2, desiredSize: 2 },
      updateConfig: input.updateConfig ?? { maxUnavailable: 1 },
      status: "CREATING",
      health: { issues: [] },
      createdAt: new Date(),
      modifiedAt: new Date(),
      tags: checkedTags(input.tags),
    };
    checkSettings(nodegroup);
    const group = { nodegroup, ownName: `eks-${id}`, groupName: `eks-${nodegroupName}-${id}` };
    record.nodegroups.set(nodegroupName, group);
    const job = async (): Promise<void> => {
      await checkPublicAddresses(record, subnets, template);
      await admitManagedRoles(record);
      await new Fleet(record, group).create(await ownTemplateData(record, group, template, image));
      if (nodegroup.status === "CREATING") nodegroup.status = "ACTIVE";
    };
    begin(nodegroup, job, markFailed(nodegroup, "CREATE_FAILED"));
    return { nodegroup };
  },

  async DescribeNodegroup(call: Call, input: Named): Promise<Eks.DescribeNodegroupResponse> {
    await nearlyFinished(call.clusters.get(input.clusterName)?.nodegroups.get(input.nodegroupName)?.nodegroup);
    return { nodegroup: (await groupNamed(call, input)).nodegroup };
  },

  ListNodegroups(call: Call, input: Input<Eks.ListNodegroupsRequest>): Eks.ListNodegroupsResponse {
    const [nodegroups, nextToken] = page([...clusterNamed(call, input.clusterName).nodegroups.keys()].sort(), input);
    return { nodegroups, nextToken };
  },

  async UpdateNodegroupConfig(
    call: Call,
    input: Input<Eks.UpdateNodegroupConfigRequest>,
  ): Promise<Eks.UpdateNodegroupConfigResponse> {
    const target = await idleGroup(call, input);
    const { record, nodegroup, fleet } = target;
    const next = changedSettings(nodegroup, input);
    checkSettings(next);
    const { minSize: MinSize, maxSize: MaxSize, desiredSize: DesiredSize } = input.scalingConfig ?? {};
    const params = { MinSize, MaxSize, DesiredSize, LabelsToAdd: input.labels?.addOrUpdateLabels };
    const props = { type: "ConfigUpdate", params, subject: nodegroup, nodegroupName: input.nodegroupName } as const;
    const update = startUpdate(record, props, async () => {
      if (input.labels || input.taints) await relabel(target, next);
      Object.assign(nodegroup, next, { modifiedAt: new Date() });
      if (input.scalingConfig) await fleet.resize({ MinSize, MaxSize, DesiredCapacity: DesiredSize });
    });
    return { update };
  },

  async UpdateNodegroupVersion(
    call: Call,
    input: Input<Eks.UpdateNodegroupVersionRequest>,
  ): Promise<Eks.UpdateNodegroupVersionResponse> {
    const { record, group, nodegroup, fleet } = await idleGroup(call, input);
    const current = nodegroup.launchTemplate;
    const template = await readTemplate(
      call.account,
      input.launchTemplate ?? (current && { ...current, name: undefined }),
    );
    const launchTemplate = template.specification;
    check(
      launchTemplate?.id === current?.id,
      "The launch template must be the one that the node group was created with",
    );
    const image = await imageFor(record, nodegroup.amiType ?? "", template, input);
    const { version, releaseVersion } = image;
    check(
      minorOf(version) <= minorOf(record.cluster.version),
      `Nodegroup Kubernetes version ${version} cannot be newer than the cluster's, ${record.cluster.version}`,
    );
    check(
      minorOf(version) >= Math.min(minorOf(nodegroup.version), minorOf(record.upgradedFrom ?? record.cluster.version)),
      `A node group cannot go back to Kubernetes ${version}`,
    );

    const params = { Version: version, ReleaseVersion: releaseVersion, LaunchTemplateVersion: launchTemplate?.version };
    const props = { type: "VersionUpdate", params, subject: nodegroup, nodegroupName: input.nodegroupName } as const;
    const isCurrent =
      version === nodegroup.version &&
      releaseVersion === nodegroup.releaseVersion &&
      launchTemplate?.version === current?.version;
    const update = startUpdate(record, props, async () => {
      if (!isCurrent) await fleet.roll(await ownTemplateData(record, group, template, image), input.force ?? false);
      Object.assign(nodegroup, { version, releaseVersion, launchTemplate, modifiedAt: new Date() });
    });
    return { update };
  },

  async DeleteNodegroup(call: Call, input: Named): Promise<Eks.DeleteNodegroupResponse> {
    const { record, nodegroup, fleet } = await groupNamed(call, input);
    if (nodegroup.status === "UPDATING") throw inUse("Nodegroup cannot be deleted while it has an update in progress");
    if (nodegroup.status === "DELETING") return { nodegroup };
    nodegroup.status = "DELETING";
    const creation = finished(nodegroup);
    const job = async (): Promise<void> => {
      await creation;
      await fleet.delete();
      record.nodegroups.delete(input.nodegroupName);
      await dismissManagedRole(record, nodegroup.nodeRole ?? "");
    };
    begin(nodegroup, job, markFailed(nodegroup, "DELETE_FAILED"));
    return { nodegroup };
  },
};
