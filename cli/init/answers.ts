import { UserError } from "../errors";

export interface InitOptions extends Partial<Answers> {
  readonly file?: string;
  readonly createBucket?: boolean;
}

export interface Answers {
  readonly name: string;
  readonly region: string;
  readonly admin: string[];
  readonly publicAccessCidr?: string[];
  readonly privateAccessCidr?: string[];
  readonly kubernetesVersion?: string;
  readonly zones?: string[];
  readonly accountId?: string;
  readonly profile?: string;
  readonly stateBucket?: string;
}

/** The flag behind each key of the config, for messages. */
export const FLAGS: Readonly<Record<string, string>> = {
  name: "--name",
  region: "--region",
  kubernetesVersion: "--kubernetes-version",
  "access.admins": "--admin",
  "cluster.publicAccessCidrs": "--public-access-cidr",
  "cluster.privateAccessCidrs": "--private-access-cidr",
  "vpc.zones": "--zones",
  "aws.accountId": "--account-id",
  "aws.profile": "--profile",
  "state.bucket": "--state-bucket",
};

/** The flags, with what they leave out asked for on a terminal. */
export async function completeAnswers(options: InitOptions): Promise<Answers> {
  const { name, region, admin, publicAccessCidr, privateAccessCidr } = options;
  const reachable = publicAccessCidr ?? privateAccessCidr;
  if (name && region && admin?.length && reachable?.length) return { ...options, name, region, admin };
  if (process.stdin.isTTY) return (await import("./questions")).ask(options);
  const missing = [
    !name && "--name NAME",
    !region && "--region REGION",
    !admin?.length && "--admin ARN (the role or user that deploys)",
    !reachable?.length && "--public-access-cidr CIDR or --private-access-cidr CIDR (where it deploys from)",
  ];
  throw new UserError(`There is no terminal to ask on, so init needs:\n  ${missing.filter(Boolean).join("\n  ")}`);
}
