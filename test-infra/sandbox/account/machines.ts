import type { AwsResponse, Machine } from "../world";
import type { Call } from "./call";
import type { Moto } from "./moto";

type Described = Omit<Machine, "userData" | "broken"> & { readonly userData: string };

const CHANGES_MACHINES = /^(\w+Instances|CreateTags|DeleteTags|\w+Fleets?|Modify\w*Attribute|\w+InstanceProfile\w*)$/;

/** EC2, with a view of its running instances that is read again only after a call that may have changed it. */
export class Machines {
  private view?: Promise<readonly Machine[]>;
  private readonly broken = new Map<string, boolean>();
  private readonly brokenClusters = new Set<string>();

  constructor(
    private readonly moto: Moto,
    private readonly onEnded: (region: string, instanceIds: string[]) => void,
  ) {}

  async handle(call: Call): Promise<AwsResponse> {
    const response = await this.moto.handle(call);
    if (CHANGES_MACHINES.test(call.action) && !call.action.startsWith("Describe")) this.view = undefined;
    if (/^(Terminate|Stop)Instances$/.test(call.action) && response.status === 200) {
      this.onEnded(
        call.region,
        [...call.parameters].filter(([name]) => name.startsWith("InstanceId.")).map(([, id]) => id),
      );
    }
    return response;
  }

  running(): Promise<readonly Machine[]> {
    this.view ??= this.moto.ask<Described[]>("machines").then((all) => all.map((machine) => this.complete(machine)));
    return this.view;
  }

  async breakNewNodes(cluster: string, on: boolean): Promise<void> {
    // Settles the fate of those that were launched before.
    await this.running();
    if (on) this.brokenClusters.add(cluster);
    else this.brokenClusters.delete(cluster);
  }

  private complete(machine: Described): Machine {
    const ofBrokenCluster = [...this.brokenClusters].some((name) => `kubernetes.io/cluster/${name}` in machine.tags);
    const broken = this.broken.get(machine.id) ?? ofBrokenCluster;
    this.broken.set(machine.id, broken);
    return { ...machine, broken, userData: Buffer.from(machine.userData, "base64") };
  }
}
