import type { AutoScaling } from "@aws-sdk/client-auto-scaling";
import type { CloudWatchLogs } from "@aws-sdk/client-cloudwatch-logs";
import type { EC2 } from "@aws-sdk/client-ec2";
import type { EKS } from "@aws-sdk/client-eks";
import type { ElasticLoadBalancing } from "@aws-sdk/client-elastic-load-balancing";
import type { ElasticLoadBalancingV2 } from "@aws-sdk/client-elastic-load-balancing-v2";
import type { IAM } from "@aws-sdk/client-iam";
import type { KMS } from "@aws-sdk/client-kms";
import type { S3 } from "@aws-sdk/client-s3";
import type { SSM } from "@aws-sdk/client-ssm";
import type { STS, STSClientConfig } from "@aws-sdk/client-sts";
import { type AwsTarget, type Credentials, credentialsFor } from "./credentials";
import { explainAwsError } from "./errors";

type Settings = Pick<STSClientConfig, "region" | "profile" | "credentials" | "retryMode" | "maxAttempts"> & {
  requestHandler: { connectionTimeout: number; socketTimeout: number };
};
type Client = { readonly middlewareStack: object };

// On Node 20, which we support, the SDK would open every command with a notice about its own future releases.
process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED ??= "true";

/**
 * The AWS services, under one region and one identity. Each package is loaded on first use, since
 * loading them all would cost every command most of a second.
 */
export class Aws {
  private readonly clients = new Map<string, Client>();

  constructor(
    readonly target: AwsTarget,
    private readonly credentials: Credentials = credentialsFor(target),
  ) {}

  /** The clients for a config: its region, under its profile and role. */
  static for(spec: { readonly region: string; readonly aws?: Omit<AwsTarget, "region"> }): Aws {
    return new Aws({ ...spec.aws, region: spec.region });
  }

  /** The same identity in another region, such as the state bucket's. */
  inRegion(region: string): Aws {
    return region === this.target.region ? this : new Aws({ ...this.target, region }, this.credentials);
  }

  get autoScaling(): AutoScaling {
    return this.client("Auto Scaling", () => require("@aws-sdk/client-auto-scaling").AutoScaling);
  }

  get ec2(): EC2 {
    return this.client("EC2", () => require("@aws-sdk/client-ec2").EC2);
  }

  get eks(): EKS {
    return this.client("EKS", () => require("@aws-sdk/client-eks").EKS);
  }

  get elb(): ElasticLoadBalancing {
    return this.client("ELB", () => require("@aws-sdk/client-elastic-load-balancing").ElasticLoadBalancing);
  }

  get elbv2(): ElasticLoadBalancingV2 {
    return this.client("ELBv2", () => require("@aws-sdk/client-elastic-load-balancing-v2").ElasticLoadBalancingV2);
  }

  get iam(): IAM {
    return this.client("IAM", () => require("@aws-sdk/client-iam").IAM);
  }

  get kms(): KMS {
    return this.client("KMS", () => require("@aws-sdk/client-kms").KMS);
  }

  get logs(): CloudWatchLogs {
    return this.client("CloudWatch Logs", () => require("@aws-sdk/client-cloudwatch-logs").CloudWatchLogs);
  }

  get s3(): S3 {
    return this.client("S3", () => require("@aws-sdk/client-s3").S3);
  }

  get ssm(): SSM {
    return this.client("SSM", () => require("@aws-sdk/client-ssm").SSM);
  }

  get sts(): STS {
    return this.client("STS", () => require("@aws-sdk/client-sts").STS);
  }

  private client<T extends Client>(service: string, load: () => new (settings: Settings) => T): T {
    const existing = this.clients.get(service);
    if (existing) return existing as T;

    const client = new (load())({
      region: this.target.region,
      profile: this.target.profile,
      credentials: this.credentials,
      // Adaptive mode slows the whole client down once AWS throttles it, which a large roll will cause.
      retryMode: "adaptive",
      maxAttempts: 8,
      requestHandler: { connectionTimeout: 5_000, socketTimeout: 60_000 },
    });
    (client.middlewareStack as STS["middlewareStack"]).add(
      (next, context) => (call) =>
        next(call).catch((error: unknown) => {
          throw explainAwsError(error, `${service} ${context.commandName?.replace(/Command$/, "")}`, this.target);
        }),
      { step: "initialize", priority: "high" },
    );
    this.clients.set(service, client);
    return client;
  }
}

/** Every item of every page: `await all(aws.eks.paginateListAddons({ clusterName }), (page) => page.addons)`. */
export async function all<Page, Item>(
  pages: AsyncIterable<Page>,
  itemsOf: (page: Page) => readonly Item[] | undefined,
): Promise<Item[]> {
  const items: Item[] = [];
  for await (const page of pages) items.push(...(itemsOf(page) ?? []));
  return items;
}

/** AWS's list of keys and values as an object. */
export function tagMap(tags: readonly { Key?: string; Value?: string }[] | undefined): Record<string, string> {
  return Object.fromEntries((tags ?? []).map((tag) => [tag.Key, tag.Value ?? ""]));
}
