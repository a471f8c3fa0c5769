/** The instances behind a managed node group: how EKS makes, replaces and removes them. */
import type { AutoScalingGroup, MixedInstancesPolicy } from "@aws-sdk/client-auto-scaling";
import type { RequestLaunchTemplateData } from "@aws-sdk/client-ec2";
import type { V1Node } from "@kubernetes/client-node";
import { ignoreRace, KubeError, keyOf, nameOf, pathOf } from "../kubernetes/client";
import { instanceIdOf } from "../kubernetes/instance-nodes";
import { readinessOf } from "../kubernetes/node-object";
import { hasEnded, isOwnedBy } from "../kubernetes/view";
import { ignoreMissing, lastPart, tagList } from "./account";
import { Failure } from "./errors";
import type { NodegroupRecord, RunningCluster } from "./state";
import { testSettings, until } from "./work";

/** EKS gives each of these about 15 minutes. An instance that is known not to join is given up on sooner. */
const JOIN_MS = 120_000;
const REFUSED_MS = 10_000;
const EVICTION_SECONDS = 30;

export class Fleet {
  private readonly named: { AutoScalingGroupName: string };

  constructor(
    private readonly record: RunningCluster,
    private readonly group: NodegroupRecord,
  ) {
    this.named = { AutoScalingGroupName: group.groupName };
  }

  async create(data: RequestLaunchTemplateData): Promise<void> {
    const { account, name } = this.record;
    const { nodegroup, ownName } = this.group;
    const { nodeRole = "", nodegroupName = "", subnets = [], scalingConfig } = nodegroup;
    const owner = { "eks:cluster-name": name, "eks:nodegroup-name": nodegroupName };
    await account.iam.createInstanceProfile({ InstanceProfileName: ownName });
    await account.iam.addRoleToInstanceProfile({ InstanceProfileName: ownName, RoleName: lastPart(nodeRole) });
    await account.ec2.createLaunchTemplate({
      LaunchTemplateName: ownName,
      LaunchTemplateData: data,
      TagSpecifications: [{ ResourceType: "launch-template", Tags: tagList(owner) }],
    });
    const tags = tagList({
      ...owner,
      [`kubernetes.io/cluster/${name}`]: "owned",
      [`k8s.io/cluster-autoscaler/${name}`]: "owned",
      "k8s.io/cluster-autoscaler/enabled": "true",
    });
    await account.autoscaling.createAutoScalingGroup({
      ...this.named,
      MinSize: scalingConfig?.minSize,
      MaxSize: scalingConfig?.maxSize,
      DesiredCapacity: scalingConfig?.desiredSize,
      VPCZoneIdentifier: subnets.join(),
      MixedInstancesPolicy: this.policy("1"),
      Tags: tags.map((tag) => ({ ...tag, PropagateAtLaunch: true })),
    });
    nodegroup.resources = { autoScalingGroups: [{ name: this.group.groupName }] };
    await this.awaitNodes(scalingConfig?.desiredSize ?? 0);
  }

  async describe(): Promise<AutoScalingGroup | undefined> {
    const request = { AutoScalingGroupNames: [this.group.groupName] };
    return (await this.record.account.autoscaling.describeAutoScalingGroups(request)).AutoScalingGroups?.[0];
  }

  async resize(sizes: Partial<Pick<AutoScalingGroup, "MinSize" | "MaxSize" | "DesiredCapacity">>): Promise<void> {
    await this.record.account.autoscaling.updateAutoScalingGroup({ ...this.named, ...sizes });
  }

  nodes(): V1Node[] {
    return [...this.record.kubernetes.nodes.values()].filter(
      (node) => node.metadata?.labels?.["eks.amazonaws.com/nodegroup"] === this.group.nodegroup.nodegroupName,
    );
  }

  /** Replaces every instance, a batch at a time, new ones first. A failure puts the template and the sizes back. */
  async roll(data: RequestLaunchTemplateData, force: boolean): Promise<void> {
    const { autoscaling, ec2 } = this.record.account;
    const { MaxSize = 0, DesiredCapacity = 0, Instances = [], MixedInstancesPolicy } = (await this.describe()) ?? {};
    const { LaunchTemplateVersion: made } = await ec2.createLaunchTemplateVersion({
      LaunchTemplateName: this.group.ownName,
      LaunchTemplateData: data,
    });
    const { maxUnavailable, maxUnavailablePercentage = 0, updateStrategy } = this.group.nodegroup.updateConfig ?? {};
    const size = maxUnavailable ?? Math.max(Math.ceil((DesiredCapacity * maxUnavailablePercentage) / 100), 1);
    const surges = updateStrategy !== "MINIMAL";
    const old = Instances.filter((each) => each.LifecycleState === "InService").map(
      ({ InstanceId = "" }) => InstanceId,
    );
    const policy = this.policy(String(made?.VersionNumber));
    await autoscaling.updateAutoScalingGroup({ ...this.named, MixedInstancesPolicy: policy, MaxSize: MaxSize + size });
    try {
      for (let start = 0; start < old.length; start += size) {
        const batch = old.slice(start, start + size);
        const replaced = start + batch.length;
        if (surges) {
          await this.resize({ DesiredCapacity: DesiredCapacity + batch.length });
          await this.awaitNodes(replaced, old);
        }
        await this.drain(batch, force);
        for (const InstanceId of batch) {
          await autoscaling.terminateInstanceInAutoScalingGroup({ InstanceId, ShouldDecrementDesiredCapacity: surges });
        }
        await this.awaitNodes(replaced, old);
      }
      await this.resize({ MaxSize });
      await until(() => !this.nodes().some((node) => old.includes(instanceIdOf(node))), JOIN_MS);
    } catch (error) {
      await this.undo(old, DesiredCapacity);
      const restored = this.policy(MixedInstancesPolicy?.LaunchTemplate?.LaunchTemplateSpecification?.Version);
      await autoscaling.updateAutoScalingGroup({
        ...this.named,
        MixedInstancesPolicy: restored,
        MaxSize,
        DesiredCapacity,
      });
      throw error;
    }
  }

  /** Disruption budgets do not hold up a deletion. */
  async delete(): Promise<void> {
    const { autoscaling, ec2, iam } = this.record.account;
    const { ownName, nodegroup } = this.group;
    if (await this.describe()) await autoscaling.deleteAutoScalingGroup({ ...this.named, ForceDelete: true });
    await until(async () => this.nodes().length === 0 && !(await this.describe()), JOIN_MS);
    await ec2.deleteLaunchTemplate({ LaunchTemplateName: ownName }).catch(ignoreMissing);
    const profile = { InstanceProfileName: ownName };
    const RoleName = lastPart(nodegroup.nodeRole ?? "");
    await iam.removeRoleFromInstanceProfile({ ...profile, RoleName }).catch(ignoreMissing);
    await iam.deleteInstanceProfile(profile).catch(ignoreMissing);
  }

  private policy(Version: string | undefined): MixedInstancesPolicy {
    const { instanceTypes, capacityType } = this.group.nodegroup;
    return {
      LaunchTemplate: {
        LaunchTemplateSpecification: { LaunchTemplateName: this.group.ownName, Version },
        Overrides: instanceTypes?.map((InstanceType) => ({ InstanceType })),
      },
      InstancesDistribution: { OnDemandPercentageAboveBaseCapacity: capacityType === "SPOT" ? 0 : 100 },
    };
  }

  /** Waits for this many Ready nodes, beside those of the old instances. */
  private async awaitNodes(count: number, old: readonly string[] = []): Promise<void> {
    const { refusals } = this.record.kubernetes.machines;
    const hasEnough = (): boolean =>
      this.nodes().filter((node) => readinessOf(node) === "True" && !old.includes(instanceIdOf(node))).length >= count;
    const deadline = Date.now() + JOIN_MS;
    while (!(await until(hasEnough, REFUSED_MS))) {
      const ids = (await this.describe())?.Instances?.map(({ InstanceId = "" }) => InstanceId) ?? [];
      const refused = ids.filter((id) => refusals.has(id));
      if (refused.length > 0 || Date.now() > deadline) {
        const reason = refusals.get(refused[0] ?? "") ?? "the nodes are not Ready";
        throw new Failure("NodeCreationFailure", `Instances failed to join the kubernetes cluster: ${reason}`, refused);
      }
    }
  }

  private async drain(instanceIds: readonly string[], force: boolean): Promise<void> {
    const { client, pods } = this.record.kubernetes;
    const nodes = this.nodes().filter((node) => instanceIds.includes(instanceIdOf(node)));
    for (const node of nodes) await client.patch(pathOf(node), { spec: { unschedulable: true } });
    const names = nodes.map(nameOf);
    let left: string[] = [];
    const evictAll = async (): Promise<boolean> => {
      const staying = [...pods.values()].filter(
        (pod) => names.includes(pod.spec?.nodeName ?? "") && !isOwnedBy(pod, "DaemonSet") && !hasEnded(pod),
      );
      for (const pod of staying.filter((each) => !each.metadata?.deletionTimestamp)) {
        const eviction = { apiVersion: "policy/v1", kind: "Eviction", metadata: { name: nameOf(pod) } };
        await client.call("POST", `${pathOf(pod)}/eviction`, eviction).catch((error: unknown) => {
          if (!(error instanceof KubeError && error.status === 429)) ignoreRace(error);
        });
      }
      left = staying.map(keyOf);
      return left.length === 0;
    };
    const seconds = Number((await testSettings(this.record))["eviction-seconds"] ?? EVICTION_SECONDS);
    if (!(await until(evictAll, 1000 * seconds)) && !force) {
      throw new Failure("PodEvictionFailure", `Reached max retries while trying to evict ${left.join(", ")}`, names);
    }
  }

  /** Uncordons the old nodes, and ends the newest instances until there are as many as before. */
  private async undo(old: readonly string[], size: number): Promise<void> {
    const { account, kubernetes } = this.record;
    for (const node of this.nodes().filter((each) => old.includes(instanceIdOf(each)))) {
      await kubernetes.client.patch(pathOf(node), { spec: { unschedulable: null } });
    }
    const serving = (await this.describe())?.Instances?.filter((each) => each.LifecycleState === "InService") ?? [];
    for (const { InstanceId } of serving.slice(size)) {
      await account.autoscaling.terminateInstanceInAutoScalingGroup({
        InstanceId,
        ShouldDecrementDesiredCapacity: true,
      });
    }
  }
}
