import type { fromEnv } from "@aws-sdk/credential-providers";

/** Where, and as whom, AWS is called. */
export interface AwsTarget {
  readonly region: string;
  readonly profile?: string;
  readonly assumeRoleArn?: string;
  /** The account that the credentials must belong to. */
  readonly accountId?: string;
}

export type Credentials = ReturnType<typeof fromEnv>;

/** The identity that Terraform's AWS provider takes for the same settings. */
export function credentialsFor({ region, profile, assumeRoleArn }: AwsTarget): Credentials {
  const providers: typeof import("@aws-sdk/credential-providers") = require("@aws-sdk/credential-providers");
  const clientConfig = { region };
  // Given both keys and AWS_PROFILE in the environment, Terraform and the aws CLI take the keys; this SDK would
  // take the profile, and we would check one account and change another.
  const base =
    profile === undefined && process.env.AWS_ACCESS_KEY_ID
      ? providers.fromEnv()
      : providers.fromNodeProviderChain({ profile, clientConfig });
  if (assumeRoleArn === undefined) return base;
  return providers.fromTemporaryCredentials({
    masterCredentials: base,
    params: { RoleArn: assumeRoleArn, RoleSessionName: "ekstack" },
    clientConfig,
  });
}
