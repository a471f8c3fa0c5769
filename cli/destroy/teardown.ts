import type { StackName } from "../../stacks/layout";
import { destroyStack } from "../apply";
import { all } from "../aws";
import { findCluster, type Kubernetes } from "../kubernetes";
import type { Deadline } from "../nodes/deadline";
import { isInCluster, type Lease, type Resource, resourcesOf } from "../state";
import type { Terraform } from "../terraform";
import { step, stopIfInterrupted, warn } from "../ui";
import { findKarpenterNodes } from "./karpenter";
import { awaitClaims, deleteBudgets, deleteClaims, KARPENTER, LOAD_BALANCERS, retainVolumes } from "./kubernetes";
import type { Leftover, Thing } from "./leftover";
import { findLogGroup, isKeptLogGroup } from "./log-group";
import { type NetworkSurvey, surveyNetwork } from "./network";
import { CONTROLLERS_WORK, keptOf, type Survey } from "./survey";
import { Sweeper } from "./sweep";
import { findVolumes } from "./volumes";

/** What a teardown did, or would do, outside the stacks. */
export interface Outcome {
  readonly removed: readonly Thing[];
  readonly kept: readonly Thing[];
  /** With any of these, the vpc stack stays. */
  readonly blockers: readonly Thing[];
}

/** Every step starts from what it finds, so a run that was killed anywhere is finished by the next. */
export class Teardown {
  private readonly sweeper: Sweeper;

  constructor(
    private readonly survey: Survey,
    private readonly terraform: Terraform,
    private readonly lease: Lease,
    private readonly deadline: Deadline,
  ) {
    this.sweeper = new Sweeper(deadline);
  }

  async run(): Promise<Outcome> {
    const { spec, site, kubernetes, resources, volumes, stray, ownVpc } = this.survey;
    if (kubernetes) await this.emptyCluster(kubernetes);
    await this.destroyAddons();
    await this.sweep("Terminate the self-managed nodes", () => this.autoScalingGroups());
    await this.destroy("asg_nodegroup");
    if (stray) await this.sweep("Delete the control plane", () => this.strayCluster());
    await this.destroy("cluster");

    // Only now can no controller make any more of them.
    const network = site.vpcId ? await this.sweepNetwork() : undefined;
    // Before the roles go, whose age is the proof that it is this cluster's.
    const logs = await findLogGroup(site, spec, resources);
    await this.sweep(
      "Delete the log group that EKS made again",
      async () => (await findLogGroup(site, spec, resources)).leftovers,
    );

    const blockers = (ownVpc && network?.foreign) || [];
    await this.destroy("iam");
    if (blockers.length === 0) await this.destroy("vpc");

    const kept = [
      ...(await findVolumes(site, volumes)),
      ...keptOf(resources, spec),
      ...logs.kept,
      ...(network?.held ?? []),
    ];
    return { removed: this.sweeper.removed, kept: [...new Map(kept.map((it) => [it.id, it])).values()], blockers };
  }

  /** While the controllers and their nodes still run, has them remove what they made. */
  private async emptyCluster(kubernetes: Kubernetes): Promise<void> {
    const { deadline, sweeper, survey } = this;
    await retainVolumes(kubernetes);
    await step("Remove the load balancers", async (report) => {
      const deleted = await deleteClaims(kubernetes, LOAD_BALANCERS);
      await awaitClaims(kubernetes, LOAD_BALANCERS, deleted, deadline, report);
      sweeper.record(deleted);
    });
    await deleteBudgets(kubernetes);

    const deleted = await deleteClaims(kubernetes, KARPENTER);
    // Karpenter's own way is to drain them, which one pod can hold up for ever.
    await this.sweep("Terminate Karpenter's nodes", () => findKarpenterNodes(survey.site));
    if (deleted.length > 0) {
      await step("Remove Karpenter's node pools", (report) =>
        awaitClaims(kubernetes, KARPENTER, deleted, deadline, report),
      );
      sweeper.record(deleted);
    }
  }

  /** Charts are uninstalled where they can be, since their objects may stand for things outside the cluster. */
  private async destroyAddons(): Promise<void> {
    if (this.survey.kubernetes) {
      try {
        return await this.destroy("k8s-addons");
      } catch (error) {
        stopIfInterrupted();
        const left = resourcesOf(await this.lease.store.readState("k8s-addons"));
        if (this.deadline.remaining === 0 || !left.some(isInCluster)) throw error;
        warn(`${(error as Error).message}\nWhat is still in the cluster goes with it.`);
      }
    }
    await this.destroy("k8s-addons", isInCluster);
  }

  private async destroy(stack: StackName, forget?: (resource: Resource) => boolean): Promise<void> {
    const { terraform, lease, survey, deadline } = this;
    deadline.check(`the stack ${stack} is still to be destroyed.`);
    await destroyStack(terraform, lease, survey.spec, stack, {
      forget: forget ?? ((resource) => isKeptLogGroup(resource, survey.spec)),
      deadline,
    });
  }

  /** A step that shows only when it has something to do. */
  private async sweep(title: string, find: () => Promise<readonly (Leftover | Thing)[]>): Promise<void> {
    stopIfInterrupted();
    if ((await find()).length > 0) await step(title, (report) => this.sweeper.sweep(find, report));
  }

  private async sweepNetwork(): Promise<NetworkSurvey> {
    const { site, resources, ownVpc } = this.survey;
    return step("Sweep up after the cluster", async (report) => {
      for (const find of CONTROLLERS_WORK) await this.sweeper.sweep(() => find(site), report);
      await this.sweeper.sweep(async () => {
        const { leftovers, going } = await surveyNetwork(site, resources);
        // An interface that is on its way out holds up only a VPC that is to be deleted.
        return [...leftovers, ...(ownVpc ? going : [])];
      }, report);
      return surveyNetwork(site, resources);
    });
  }

  /** Terraform would scale each to nothing, and wait for lifecycle hooks that nobody is left to answer. */
  private async autoScalingGroups(): Promise<(Leftover | Thing)[]> {
    const { site, resources } = this.survey;
    const ours = new Set(
      resources.filter(({ type }) => type === "aws_autoscaling_group").map((it) => it.attributes.arn),
    );
    if (ours.size === 0) return [];
    const { autoScaling } = site.aws;
    const groups = await all(autoScaling.paginateDescribeAutoScalingGroups({}), (page) => page.AutoScalingGroups);
    return groups
      .filter(({ AutoScalingGroupARN }) => ours.has(AutoScalingGroupARN))
      .map(({ AutoScalingGroupName: id = "", Status }) => ({
        kind: "Auto Scaling group",
        id,
        // A group has a status only while it is being deleted.
        ...(!Status && {
          remove: () => autoScaling.deleteAutoScalingGroup({ AutoScalingGroupName: id, ForceDelete: true }),
        }),
      }));
  }

  private async strayCluster(): Promise<(Leftover | Thing)[]> {
    const { aws, name } = this.survey.site;
    const cluster = await findCluster(aws, name);
    const remove = cluster?.status === "DELETING" ? {} : { remove: () => aws.eks.deleteCluster({ name }) };
    return cluster ? [{ kind: "cluster", id: name, ...remove }] : [];
  }
}
