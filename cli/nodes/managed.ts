import type {
  Nodegroup,
  NodegroupScalingConfig,
  Taint,
  Update,
  UpdateNodegroupConfigRequest,
  UpdateNodegroupVersionRequest,
} from "@aws-sdk/client-eks";
import { DRAINED_TAINT } from "../../modules/node/marks";
import { all } from "../aws";
import { UserError } from "../errors";
import type { Connection } from "../kubernetes";
import type { Report } from "../ui";
import { isServing, membersOf, nodesOf } from "./asg";
import type { Deadline } from "./deadline";
import { each } from "./each";
import type { DrainOptions } from "./evict";
import { Fleet } from "./fleet";
import { asgNamesOf, findNodegroup, isDrained } from "./groups";
import { isRetiring, returnToService } from "./node";
import { closedBudgets, covers, fullName, podsOn } from "./pods";
import { allReady, awaitReady } from "./readiness";
import { shrink } from "./shrink";

const DRAINED: Taint = { key: DRAINED_TAINT, value: "true", effect: "NO_SCHEDULE" };

/** A managed group. Its settings change through EKS alone, one update at a time. */
export class ManagedGroup {
  private readonly fleet: Fleet;
  private readonly id: { readonly clusterName: string; readonly nodegroupName: string };

  constructor(
    private readonly connection: Connection,
    nodegroup: Nodegroup,
    private readonly deadline: Deadline,
    private readonly report: Report,
  ) {
    this.fleet = new Fleet(connection, asgNamesOf(nodegroup));
    this.id = { clusterName: connection.name, nodegroupName: nodegroup.nodegroupName ?? "" };
  }

  /** The group, once any update that is under way has ended. */
  private async settled(): Promise<Nodegroup> {
    let found: Nodegroup | undefined;
    await this.deadline.until(async () => {
      found = await findNodegroup(this.connection, this.id.nodegroupName);
      return found?.status === "UPDATING" || found?.status === "CREATING" ? await this.progress() : undefined;
    }, this.report);
    if (!found) throw new UserError(`The managed group ${this.id.nodegroupName} was deleted meanwhile.`);
    return found;
  }

  /** As `settled`, but throws if that update fails: EKS then goes back, and the group looks as if all were well. */
  async resume(): Promise<Nodegroup> {
    const { eks } = this.connection.aws;
    const query = { name: this.id.clusterName, nodegroupName: this.id.nodegroupName };
    if ((await findNodegroup(this.connection, query.nodegroupName))?.status === "UPDATING") {
      const ids = await all(eks.paginateListUpdates(query), (page) => page.updateIds);
      const updates = await each(ids, async (updateId) => (await eks.describeUpdate({ ...query, updateId })).update);
      for (const update of updates) if (update?.status === "InProgress") await this.finish(update);
    }
    return this.settled();
  }

  /** Has EKS replace the nodes. It is never forced, so it honours disruption budgets. */
  async update(
    target: Pick<UpdateNodegroupVersionRequest, "version" | "releaseVersion" | "launchTemplate">,
  ): Promise<void> {
    await this.finish((await this.connection.aws.eks.updateNodegroupVersion({ ...this.id, ...target })).update);
    await this.settled();
  }

  /** EKS would scale in without regard to disruption budgets, so the surplus is drained here first. */
  async lowerMax(max: number, options: DrainOptions): Promise<void> {
    const { minSize = 0 } = (await this.settled()).scalingConfig ?? {};
    if (minSize > max) await this.configure({ minSize: max });
    try {
      await shrink(this.fleet, () => max, options, this.report);
    } catch (error) {
      await this.uncordon();
      if (minSize > max) await this.request({ minSize });
      throw error;
    }
    await this.configure({ maxSize: max });
  }

  async drain(options: DrainOptions): Promise<void> {
    const group = await this.settled();
    if (!isDrained(group) || group.scalingConfig?.minSize !== 0) {
      await this.configure({ minSize: 0 }, { addOrUpdateTaints: [DRAINED] });
    }
    await shrink(this.fleet, () => 0, options, this.report);
    // EKS learns only slowly of the size that its ASG now has.
    if ((await this.settled()).scalingConfig?.desiredSize !== 0) await this.configure({ minSize: 0 });
    await this.fleet.awaitDepartures(this.deadline, this.report);
  }

  async undrain(minSize: number): Promise<void> {
    await this.uncordon();
    if (isDrained(await this.settled())) await this.configure({ minSize }, { removeTaints: [DRAINED] });
    await awaitReady(this.fleet, allReady(), this.deadline, this.report);
  }

  /** Lifts the cordons of a drain that did not finish. */
  async uncordon(): Promise<void> {
    const nodes = nodesOf(membersOf(await this.fleet.look())).filter(isRetiring);
    await each(nodes, (node) => returnToService(this.connection.kubernetes, node));
  }

  private async configure(
    bounds: NodegroupScalingConfig,
    taints?: UpdateNodegroupConfigRequest["taints"],
  ): Promise<void> {
    await this.finish(await this.request(bounds, taints));
    await this.settled();
  }

  /** With the ASG's own desired size, since the one that EKS remembers may be stale. */
  private async request(
    bounds: NodegroupScalingConfig,
    taints?: UpdateNodegroupConfigRequest["taints"],
  ): Promise<Update | undefined> {
    const desired = (await this.fleet.look()).reduce((sum, asg) => sum + asg.desired, 0);
    const desiredSize = Math.min(Math.max(desired, bounds.minSize ?? 0), bounds.maxSize ?? Infinity);
    const request = { ...this.id, scalingConfig: { ...bounds, desiredSize }, taints };
    return (await this.connection.aws.eks.updateNodegroupConfig(request)).update;
  }

  private finish(started: Update | undefined): Promise<void> {
    const { clusterName: name, nodegroupName } = this.id;
    return this.deadline.until(async () => {
      const { update } = await this.connection.aws.eks.describeUpdate({ name, nodegroupName, updateId: started?.id });
      if (update?.status === "InProgress") return this.progress();
      if (update?.status === "Successful") return undefined;
      const errors = (update?.errors ?? []).map(({ errorCode, errorMessage }) => `${errorCode}: ${errorMessage}`);
      throw new UserError(
        `EKS's update of ${nodegroupName} ended as ${update?.status} (${errors.join("; ")}).${await this.blockers()}`,
      );
    }, this.report);
  }

  private async progress(): Promise<string> {
    const members = membersOf(await this.fleet.look());
    const ready = `${members.filter(isServing).length} of ${members.length} nodes Ready`;
    return `EKS is still updating ${this.id.nodegroupName} (${ready}).${await this.blockers()}`;
  }

  /** EKS does not say which pod holds it up. */
  private async blockers(): Promise<string> {
    const { kubernetes } = this.connection;
    const budgets = await closedBudgets(kubernetes);
    if (budgets.length === 0) return "";
    const pods = await podsOn(kubernetes, nodesOf(membersOf(await this.fleet.look())));
    return budgets
      .flatMap((budget) => {
        const pod = pods.find((each) => covers(budget, each));
        return pod ? [` The disruption budget ${fullName(budget)} allows no eviction of pod ${fullName(pod)}.`] : [];
      })
      .join("");
  }
}
