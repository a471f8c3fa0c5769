import { randomUUID } from "node:crypto";
import type { Activity, AutoScalingGroup, Instance, LifecycleHook } from "@aws-sdk/client-auto-scaling";
import { type Blueprint, type Launcher, templateOf } from "./launcher";

export const LAUNCHING = "autoscaling:EC2_INSTANCE_LAUNCHING";
export const TERMINATING = "autoscaling:EC2_INSTANCE_TERMINATING";

/** No termination handler runs here to answer a hook, so its usual 300 s pass in 10. */
const MS_PER_HOOK_SECOND = 1000 / 30;

export interface Member {
  readonly instance: Instance;
  readonly spot: boolean;
  /** The hooks that it waits for, each with its timeout. */
  readonly waits: Map<string, NodeJS.Timeout>;
}

export function isLeaving({ instance }: Member): boolean {
  return instance.LifecycleState?.startsWith("Terminating") ?? false;
}

/** One Auto Scaling group. The API changes its settings; `converge` makes its instances follow. */
export class Group {
  /** Oldest first. */
  readonly members = new Map<string, Member>();
  readonly hooks = new Map<string, LifecycleHook>();
  /** Newest first. */
  readonly activities: Activity[] = [];
  private work: Promise<void> = Promise.resolve();

  constructor(
    public settings: Blueprint,
    readonly launcher: Launcher,
  ) {}

  describe(): AutoScalingGroup {
    const Instances = [...this.members.values()].map((member) => member.instance);
    return { ...(this.settings as AutoScalingGroup), Instances };
  }

  /** Passes run one after another, behind the API's back, as on AWS. */
  converge(): Promise<void> {
    this.work = this.work
      .then(() => this.pass())
      .catch(
        (error: Error) => void this.record(`Launching a new EC2 instance. Status Reason: ${error.message}`, error),
      );
    return this.work;
  }

  /** Starts an instance on its way out, through the group's hooks. */
  retire(member: Member): Activity {
    this.wait(member, TERMINATING);
    return this.record(`Terminating EC2 instance: ${member.instance.InstanceId}`);
  }

  /** Lets an instance go without waiting for any hook. */
  abandon(member: Member): void {
    for (const timeout of member.waits.values()) clearTimeout(timeout);
    member.waits.clear();
    member.instance.LifecycleState = "Terminating";
  }

  completeAction(member: Member, hook: string, result: string | undefined): void {
    clearTimeout(member.waits.get(hook));
    member.waits.delete(hook);
    if (result === "ABANDON") {
      if (isLeaving(member)) this.abandon(member);
      else this.retire(member);
    } else if (member.waits.size === 0) {
      member.instance.LifecycleState = isLeaving(member) ? "Terminating" : "InService";
    }
    void this.converge();
  }

  record(Description: string, error?: Error): Activity {
    const activity: Activity = {
      ActivityId: randomUUID(),
      AutoScalingGroupName: this.settings.AutoScalingGroupName,
      Description,
      Cause: Description,
      StartTime: new Date(),
      EndTime: new Date(),
      Progress: 100,
      StatusCode: error ? "Failed" : "Successful",
      StatusMessage: error?.message,
    };
    this.activities.unshift(activity);
    return activity;
  }

  private wait(member: Member, transition: string): void {
    this.abandon(member);
    for (const [name, hook] of this.hooks) {
      if (hook.LifecycleTransition !== transition) continue;
      const timeout = (hook.HeartbeatTimeout ?? 0) * MS_PER_HOOK_SECOND;
      member.waits.set(name, setTimeout(() => this.completeAction(member, name, hook.DefaultResult), timeout).unref());
    }
    const [waiting, through] =
      transition === LAUNCHING
        ? (["Pending:Wait", "InService"] as const)
        : (["Terminating:Wait", "Terminating"] as const);
    member.instance.LifecycleState = member.waits.size > 0 ? waiting : through;
  }

  private runs(process: string): boolean {
    return !this.settings.SuspendedProcesses?.some(({ ProcessName }) => ProcessName === process);
  }

  private staying(): Member[] {
    return [...this.members.values()].filter((member) => !isLeaving(member));
  }

  private shortfall(): number {
    return (this.settings.DesiredCapacity ?? 0) - this.staying().length;
  }

  private async pass(): Promise<void> {
    if (this.runs("Terminate")) {
      const unhealthy = this.staying().filter(({ instance }) => instance.HealthStatus === "Unhealthy");
      if (this.runs("ReplaceUnhealthy")) for (const member of unhealthy) this.retire(member);
      for (let victim = this.victim(); victim; victim = this.victim()) this.retire(victim);
    }
    const done = [...this.members].filter(([, { instance }]) => instance.LifecycleState === "Terminating");
    if (done.length > 0) await this.launcher.terminate(done.map(([id]) => id));
    for (const [id] of done) this.members.delete(id);
    while (this.runs("Launch") && this.shortfall() > 0) await this.launch();
  }

  /** The next to go when there are too many: from the fullest zone, then by the group's termination policy. */
  private victim(): Member | undefined {
    if (this.shortfall() >= 0) return undefined;
    const candidates = this.staying().filter(({ instance }) => !instance.ProtectedFromScaleIn);
    const [policy] = this.settings.TerminationPolicies ?? [];
    if (policy === "NewestInstance") candidates.reverse();
    const byTemplate = policy !== "NewestInstance" && policy !== "OldestInstance";
    const version = ({ instance }: Member): number => (byTemplate ? Number(instance.LaunchTemplate?.Version) : 0);
    const sizes = this.zoneSizes();
    const size = ({ instance }: Member): number => sizes.get(instance.AvailabilityZone) ?? 0;
    return candidates.sort((a, b) => size(b) - size(a) || version(a) - version(b))[0];
  }

  private zoneSizes(): Map<string | undefined, number> {
    const sizes = new Map<string | undefined, number>();
    for (const { instance } of this.staying()) {
      sizes.set(instance.AvailabilityZone, (sizes.get(instance.AvailabilityZone) ?? 0) + 1);
    }
    return sizes;
  }

  private onDemandShortfall(): number {
    const { DesiredCapacity = 0, MixedInstancesPolicy } = this.settings;
    const { OnDemandBaseCapacity: base = 0, OnDemandPercentageAboveBaseCapacity: percent = 100 } =
      MixedInstancesPolicy?.InstancesDistribution ?? {};
    const wanted = Math.min(base, DesiredCapacity) + Math.ceil((Math.max(DesiredCapacity - base, 0) * percent) / 100);
    return wanted - this.staying().filter((member) => !member.spot).length;
  }

  /** Launches one batch, into the emptiest zone. */
  private async launch(): Promise<void> {
    const settings = this.settings;
    const [template, subnets] = await Promise.all([
      this.launcher.resolve(templateOf(settings)),
      this.launcher.subnetsByZone(settings),
    ]);
    const sizes = this.zoneSizes();
    const [emptiest] = [...subnets].sort(([a], [b]) => (sizes.get(a) ?? 0) - (sizes.get(b) ?? 0));
    if (!emptiest || this.shortfall() <= 0) return;
    const [zone, subnetId] = emptiest;
    const spot = this.onDemandShortfall() <= 0;
    const share = Math.max(Math.floor((settings.DesiredCapacity ?? 0) / subnets.size) - (sizes.get(zone) ?? 0), 1);
    const count = Math.min(share, this.shortfall(), spot ? Infinity : this.onDemandShortfall());
    for (const { InstanceId = "", InstanceType, ImageId } of await this.launcher.launch(
      settings,
      subnetId,
      count,
      spot,
    )) {
      const instance: Instance = {
        InstanceId,
        InstanceType,
        ImageId,
        AvailabilityZone: zone,
        LifecycleState: "Pending",
        HealthStatus: "Healthy",
        LaunchTemplate: template,
        ProtectedFromScaleIn: settings.NewInstancesProtectedFromScaleIn,
      };
      const member = { instance, spot, waits: new Map() };
      this.members.set(InstanceId, member);
      this.wait(member, LAUNCHING);
      this.record(`Launching a new EC2 instance: ${InstanceId}`);
    }
  }
}
