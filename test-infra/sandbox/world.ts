/** What the sandbox's two halves know of each other: the account (moto, behind the gateway) and EKS (ours). */

export const ACCOUNT_ID = "123456789012";
export const ADMIN_ROLE = "platform-admin";

export interface Caller {
  /** As STS reports it: `arn:aws:sts::123456789012:assumed-role/platform-admin/session`. */
  readonly arn: string;
  /** The IAM role or user behind it, with its path. */
  readonly principalArn: string;
}

export interface AwsRequest {
  readonly method: string;
  readonly url: URL;
  readonly region: string;
  readonly caller: Caller;
  readonly body: Buffer;
}

export interface AwsResponse {
  readonly status: number;
  readonly headers: Readonly<Record<string, string>>;
  readonly body: string | Buffer;
}

/** A running EC2 instance, with what it would boot from. */
export interface Machine {
  readonly id: string;
  readonly region: string;
  readonly zone: string;
  readonly subnetId: string;
  readonly privateIp: string;
  readonly privateDnsName: string;
  readonly instanceType: string;
  readonly lifecycle: "spot" | "on-demand";
  /** Absent when the AMI is not one of the sandbox's EKS images. */
  readonly image?: MachineImage;
  /** The role in its instance profile. */
  readonly roleArn?: string;
  readonly securityGroupIds: readonly string[];
  readonly userData: Buffer;
  readonly tags: Readonly<Record<string, string>>;
  /** Set by the fault "a node that never joins". */
  readonly broken: boolean;
}

export interface MachineImage {
  readonly id: string;
  readonly os: "al2023" | "bottlerocket";
  readonly architecture: "x86_64" | "arm64";
  readonly kubernetesVersion: string;
  readonly nvidia: boolean;
}

export interface ClientSettings {
  readonly region: string;
  readonly endpoint: string;
  readonly credentials: { readonly accessKeyId: string; readonly secretAccessKey: string };
}

export interface Child {
  /** Settles when the process has ended, however it did. */
  readonly exited: Promise<void>;
  readonly logFile: string;
  stop(): Promise<void>;
}

/** The account, as EKS sees it. */
export interface World {
  /** The sandbox's own folder, removed when it stops. */
  readonly dir: string;
  /** Starts one of the sandbox's tools. It never outlives the sandbox. */
  start(tool: string, args: readonly string[], logName: string): Child;
  freePort(): Promise<number>;
  /** For SDK clients that act as AWS itself: their calls are never recorded, throttled or denied. */
  clientSettings(region: string): ClientSettings;
  /** Who holds an access key; undefined when it is unknown or has expired. */
  identify(accessKeyId: string): Caller | undefined;
  /** Every running instance in every region. Cheap enough to call a few times a second. */
  machines(): Promise<readonly Machine[]>;
  log(message: string): void;
}

/** EKS, as the gateway sees it. */
export interface EksService {
  /** The API action that a request is for, such as `CreateCluster`. */
  actionOf(method: string, url: URL): string | undefined;
  handle(request: AwsRequest): Promise<AwsResponse>;
  stop(): Promise<void>;
}
