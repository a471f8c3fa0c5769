import type { Kubernetes } from "../kubernetes";
import type { AwsRequest, AwsResponse, EksService, World } from "../world";
import { accessActions } from "./access-entries";
import type { Account } from "./account";
import { addonActions } from "./addons";
import { clusterUpdateActions } from "./cluster-updates";
import { clusterActions } from "./clusters";
import { EksError } from "./errors";
import { fargateActions } from "./fargate-profiles";
import { identityProviderActions } from "./identity-providers";
import { insightActions } from "./insights";
import { nodegroupActions } from "./nodegroups";
import { podIdentityActions } from "./pod-identity";
import { answer, inputOf, refusal, routeOf } from "./protocol";
import type { Call, ClusterRecord } from "./state";
import { tagActions } from "./tags";
import { versionActions } from "./versions";
import { finished } from "./work";

const ACTIONS: Readonly<Record<string, (call: Call, input: never) => unknown>> = {
  ...accessActions,
  ...addonActions,
  ...clusterActions,
  ...clusterUpdateActions,
  ...fargateActions,
  ...identityProviderActions,
  ...insightActions,
  ...nodegroupActions,
  ...podIdentityActions,
  ...tagActions,
  ...versionActions,
};

export interface Surroundings {
  readonly log: World["log"];
  accountIn(region: string): Account;
  startKubernetes(record: ClusterRecord): Promise<Kubernetes>;
}

export class EksApi implements EksService {
  private readonly regions = new Map<string, Pick<Call, "account" | "clusters">>();
  /** By action and client token: a retried request gets the first one's answer. */
  private readonly answered = new Map<string, AwsResponse>();
  private changes: Promise<unknown> = Promise.resolve();

  constructor(private readonly surroundings: Surroundings) {}

  actionOf(method: string, url: URL): string | undefined {
    return routeOf(method, url)?.action;
  }

  handle(request: AwsRequest): Promise<AwsResponse> {
    if (/^(Describe|List)/.test(this.actionOf(request.method, request.url) ?? "")) return this.respond(request);
    // One at a time, so that what a change has checked still holds when it is made.
    const response = this.changes.then(() => this.respond(request));
    this.changes = response.catch(() => undefined);
    return response;
  }

  async stop(): Promise<void> {
    const records = [...this.regions.values()].flatMap(({ clusters }) => [...clusters.values()]);
    await Promise.all(records.map((record) => finished(record.cluster).then(() => record.kubernetes?.stop())));
  }

  private async respond({ method, url, body, region, caller }: AwsRequest): Promise<AwsResponse> {
    try {
      const route = routeOf(method, url);
      const action = ACTIONS[route?.action ?? ""];
      if (!route || !action) {
        throw new EksError("UnknownOperationException", `The sandbox has no ${route?.action ?? url.pathname}.`);
      }
      const input = inputOf(route, url, body);
      const key = `${route.action} ${input.clientRequestToken}`;
      const earlier = this.answered.get(key);
      if (earlier) return earlier;

      const { log, accountIn, startKubernetes } = this.surroundings;
      const regional = this.regions.get(region) ?? { account: accountIn(region), clusters: new Map() };
      this.regions.set(region, regional);
      const output = await action({ ...regional, region, caller, log, startKubernetes }, input as never);
      const response = answer(output as object | undefined);
      if (input.clientRequestToken) this.answered.set(key, response);
      return response;
    } catch (error) {
      if (error instanceof EksError) return refusal(error);
      throw error;
    }
  }
}
