/** The sandbox's own API, by which a test breaks things and counts calls. Its address is `EKSTACK_SANDBOX`. */

/** Faults of one scope's calls. `adminKey` gives the credentials of a scope. */
export interface Faults {
  /** Throttles every nth call. */
  readonly throttleEvery?: number;
  /** The credentials expire after this many more calls; 0 is at once. */
  readonly expireAfter?: number;
  /** Calls that are refused with AccessDenied, such as `ec2:CreateVpc`. */
  readonly deny?: readonly string[];
}

/** How often each `service:Action` was called. */
export type CallCounts = Record<string, number>;

export interface ControlApi {
  /** Replaces the scope's faults; `{}` ends them. */
  setFaults(scope: string, faults: Faults): Promise<void>;
  /** The calls of one scope, or of all whose names start with what stands before a final `*`. */
  calls(scope: string): Promise<CallCounts>;
  /** While on, the instances that are launched for this cluster never join it. */
  breakNewNodes(cluster: string, on: boolean): Promise<void>;
  /** AWS releases new EKS AMIs. That holds for a whole region, so use one of your own, or a version of your own. */
  publishImages(region: string, kubernetesVersion: string): Promise<void>;
  /** Stops a cluster's control plane and nodes at once, whatever protects them. Its network and roles stay. */
  discardCluster(region: string, name: string): Promise<void>;
  stop(): Promise<void>;
}

export class Controls implements ControlApi {
  constructor(private readonly url: string = process.env.EKSTACK_SANDBOX ?? "") {}

  setFaults = this.remote("setFaults");
  calls = this.remote("calls");
  breakNewNodes = this.remote("breakNewNodes");
  publishImages = this.remote("publishImages");
  discardCluster = this.remote("discardCluster");
  stop = this.remote("stop");

  isUp(): Promise<boolean> {
    return this.calls("").then(
      () => true,
      () => false,
    );
  }

  private remote<Name extends keyof ControlApi>(name: Name): ControlApi[Name] {
    return (async (...args: unknown[]): Promise<unknown> => {
      // No keep-alive: a test that blocks on a child process would come back to a closed connection.
      const headers = { connection: "close" };
      const response = await fetch(`${this.url}/${name}`, { method: "POST", headers, body: JSON.stringify(args) });
      if (!response.ok) throw new Error(`The sandbox refused ${name}: ${await response.text()}`);
      return response.json();
    }) as ControlApi[Name];
  }
}
