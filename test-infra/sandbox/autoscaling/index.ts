/** Auto Scaling. moto's has no lifecycle, ignores suspended processes, and cannot launch from a mixed policy. */
import { EC2Client } from "@aws-sdk/client-ec2";
import type { Call } from "../account/call";
import { AwsError, type FieldTypes, parseQuery, queryResponse } from "../account/protocol";
import type { AwsResponse, World } from "../world";
import { groupActions } from "./group-actions";
import { hookActions } from "./hook-actions";
import { instanceActions } from "./instance-actions";
import { Launcher } from "./launcher";
import { Region } from "./region";

type Action = (region: Region, input: never) => unknown;

const ACTIONS = new Map<string, Action>(Object.entries({ ...groupActions, ...hookActions, ...instanceActions }));

const FIELD_TYPES: FieldTypes = {
  numbers: /^((Min|Max)Size|DesiredCapacity|MaxRecords|HeartbeatTimeout|SpotInstancePools|OnDemand\w*BaseCapacity)$/,
  booleans: /^(ForceDelete|PropagateAtLaunch|ShouldDecrementDesiredCapacity|\w*ProtectedFromScaleIn)$/,
  lists: /^(\w+Names|InstanceIds|Filters|Values|Tags|Overrides|Metrics|ScalingProcesses|\w+ARNs|\w+List|\w+Policies)$/,
};

export class AutoScaling {
  private readonly regions = new Map<string, Region>();

  constructor(private readonly world: World) {}

  async handle({ action, region: name, parameters }: Call): Promise<AwsResponse> {
    const act = ACTIONS.get(action);
    if (!act) throw new AwsError("InvalidAction", `The sandbox has no autoscaling:${action}.`);
    const region =
      this.regions.get(name) ?? new Region(name, new Launcher(new EC2Client(this.world.clientSettings(name))));
    this.regions.set(name, region);
    const result = await act(region, parseQuery(parameters, FIELD_TYPES) as never);
    const response = queryResponse(action, result as object | undefined);
    if (!action.startsWith("Describe")) for (const group of region.groups.values()) void group.converge();
    return response;
  }

  /** The health check: EC2 was asked to stop or terminate these, so their groups replace them. */
  noticeEnded(region: string, instanceIds: readonly string[]): void {
    for (const group of this.regions.get(region)?.groups.values() ?? []) {
      const ended = instanceIds.flatMap((id) => group.members.get(id) ?? []);
      for (const { instance } of ended) instance.HealthStatus = "Unhealthy";
      if (ended.length > 0) void group.converge();
    }
  }
}
