import { TERMINATION_HOOK } from "../../modules/node/marks";
import { isAwsError, unless } from "../aws";
import type { Connection } from "../kubernetes";
import type { Report } from "../ui";
import { type Asg, describeNamedAsgs, inCalls, type Member, membersOf, type Sizes, withNodes } from "./asg";
import { type Deadline, unlessTimedOut } from "./deadline";
import { each } from "./each";
import { instanceIdOf, isRetiring, listNodes, type Node } from "./node";
import { workloadPods } from "./pods";

/** Users' own hooks can hold an instance for hours, and nothing depends on its end. */
const DEPARTURE_MS = 5 * 60_000;
const LAUNCH_UNDER_WAY = /^(PreInService|InProgress|WaitingFor(InstanceId|SpotInstanceId|SpotInstanceRequestId))$/;

/** The ASGs that a command works on. It keeps nothing that a later run would need. */
export class Fleet {
  private readonly departing = new Set<string>();
  private readonly unhooked = new Set<string>();
  private nodes: readonly Node[] = [];

  constructor(
    readonly connection: Connection,
    private readonly names: readonly string[],
  ) {}

  static of(connection: Connection, asgs: readonly Asg[]): Fleet {
    const names = asgs.map(({ name }) => name);
    return new Fleet(connection, names);
  }

  /** Reads the ASGs and their nodes: two calls, whatever their size. */
  async look(): Promise<Asg[]> {
    const { aws, kubernetes } = this.connection;
    // In this order, so that an instance without a node had none after it was listed.
    const described = await describeNamedAsgs(aws, this.names);
    this.nodes = await listNodes(kubernetes);
    const asgs = withNodes(described, this.nodes);
    await each(
      asgs.flatMap((asg) => asg.leaving),
      (member) => this.seeOff(member),
    );
    return asgs;
  }

  async resize(name: string, { min, max, desired }: Partial<Sizes>): Promise<void> {
    const sizes = { MinSize: min, MaxSize: max, DesiredCapacity: desired };
    await this.connection.aws.autoScaling.updateAutoScalingGroup({ AutoScalingGroupName: name, ...sizes });
  }

  async tag(name: string, Key: string, Value: string): Promise<void> {
    const tag = { ResourceType: "auto-scaling-group", ResourceId: name, Key, Value, PropagateAtLaunch: false };
    await this.connection.aws.autoScaling.createOrUpdateTags({ Tags: [tag] });
  }

  async untag(name: string, Key: string): Promise<void> {
    const tag = { ResourceType: "auto-scaling-group", ResourceId: name, Key };
    await this.connection.aws.autoScaling.deleteTags({ Tags: [tag] });
  }

  async protect(name: string, members: readonly Member[], ProtectedFromScaleIn: boolean): Promise<void> {
    for (const InstanceIds of inCalls(members.map(({ id }) => id))) {
      const request = { AutoScalingGroupName: name, InstanceIds, ProtectedFromScaleIn };
      await this.connection.aws.autoScaling.setInstanceProtection(request);
    }
  }

  /**
   * Terminates these instances, lowering each ASG's desired size with them as far as `floor`. Lowering it any
   * other way would let Auto Scaling choose who goes. Returns the ASGs once they show it.
   */
  async terminate(members: readonly Member[], floor: (asg: Asg) => number, deadline: Deadline): Promise<Asg[]> {
    const unasked = new Set(members.map(({ id }) => id));
    for (const id of unasked) this.departing.add(id);
    let asgs: Asg[] = [];
    await deadline.until(async () => {
      asgs = await this.look();
      const asked = unasked.size;
      for (const asg of asgs) {
        let { desired } = asg;
        for (const { id } of asg.members.filter((member) => unasked.has(member.id))) {
          const lower = desired > floor(asg);
          const refusal = await this.askToTerminate(id, lower);
          if (refusal) return refusal;
          unasked.delete(id);
          if (lower) desired--;
        }
      }
      if (unasked.size < asked) asgs = await this.look();
      const staying = membersOf(asgs).find(({ id }) => members.some((member) => member.id === id));
      return staying && `Auto Scaling has not yet begun to terminate ${staying.id}.`;
    });
    return asgs;
  }

  /** Withdraws the request for instances that Auto Scaling has not launched, as far as `floor`. */
  async cancelLaunches(floor: (asg: Asg) => number, deadline: Deadline): Promise<void> {
    await deadline.until(async () => {
      for (const asg of await this.look()) {
        const desired = Math.max(asg.members.length, floor(asg));
        if (desired >= asg.desired) continue;
        // An instance that appeared after the size was lowered would cost the group an undrained one.
        const launching = (await recentLaunches(this.connection, asg.name)).some(({ underWay }) => underWay);
        const [now] = withNodes(await describeNamedAsgs(this.connection.aws, [asg.name]), []);
        if (launching || now?.members.length !== asg.members.length) return `${asg.name} is launching an instance.`;
        await this.resize(asg.name, { desired });
      }
      return undefined;
    });
  }

  /** Waits a while for terminated instances to leave their ASGs, and their nodes the cluster. */
  async awaitDepartures(deadline: Deadline, report?: Report): Promise<void> {
    const lingering = async (): Promise<string | undefined> => {
      const leaving = (await this.look()).flatMap((asg) => asg.leaving.map(({ id }) => id));
      const present = [...leaving, ...this.nodes.map(instanceIdOf)];
      return present.some((id) => id && this.departing.has(id)) ? "waiting for the old instances to end" : undefined;
    };
    await unlessTimedOut(deadline.within(DEPARTURE_MS).until(lingering, report));
  }

  /** Returns Auto Scaling's refusal, where a later try may succeed. */
  private async askToTerminate(InstanceId: string, lower: boolean): Promise<string | undefined> {
    const request = { InstanceId, ShouldDecrementDesiredCapacity: lower };
    try {
      await this.connection.aws.autoScaling.terminateInstanceInAutoScalingGroup(request);
      return undefined;
    } catch (error) {
      const { message } = error as Error;
      const vanished = isAwsError(error, "ValidationError") && /not found/i.test(message);
      if (vanished || isAwsError(error, "ScalingActivityInProgress", "ScalingActivityInProgressFault")) return message;
      throw error;
    }
  }

  /** An instance that we have emptied need not wait in the hook for the termination handler, which may not be there. */
  private async seeOff({ id, asgName, instance, node }: Member): Promise<void> {
    if (isRetiring(node)) this.departing.add(id);
    if (instance.LifecycleState !== "Terminating:Wait" || !this.departing.has(id) || this.unhooked.has(id)) return;
    const { aws, kubernetes } = this.connection;
    if (!node || (await workloadPods(kubernetes, node)).length === 0) {
      const action = { AutoScalingGroupName: asgName, LifecycleHookName: TERMINATION_HOOK, InstanceId: id };
      // Refused where the handler was first, or where the ASG has no such hook.
      const call = aws.autoScaling.completeLifecycleAction({ ...action, LifecycleActionResult: "CONTINUE" });
      await unless(call, "ValidationError");
    }
    this.unhooked.add(id);
  }
}

/** An ASG's latest attempts to launch an instance, newest first. */
export async function recentLaunches(
  { aws }: Connection,
  AutoScalingGroupName: string,
): Promise<{ readonly underWay: boolean; readonly failure?: string }[]> {
  const { Activities = [] } = await aws.autoScaling.describeScalingActivities({ AutoScalingGroupName, MaxRecords: 20 });
  return Activities.filter(({ Description }) => Description?.startsWith("Launching")).map((activity) => ({
    // Once it names its instance, the ASG lists it.
    underWay: LAUNCH_UNDER_WAY.test(activity.StatusCode ?? "") && !/\bi-[0-9a-f]+/.test(activity.Description ?? ""),
    failure: activity.StatusCode === "Failed" ? activity.StatusMessage : undefined,
  }));
}
