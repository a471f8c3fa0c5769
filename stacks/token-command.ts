import type { Spec } from "../config/spec";

/** The exec plugin that gets a cluster's tokens, as the identity that the aws provider has. */
export function tokenCommand(
  { name, region }: Pick<Spec, "name" | "region">,
  { profile, assumeRoleArn }: Pick<Spec["aws"], "profile" | "assumeRoleArn">,
): { apiVersion: string; command: string; args: string[] } {
  const args = [
    ...["eks", "get-token", "--cluster-name", name, "--region", region, "--output", "json"],
    ...(profile ? ["--profile", profile] : []),
    ...(assumeRoleArn ? ["--role-arn", assumeRoleArn] : []),
  ];
  return { apiVersion: "client.authentication.k8s.io/v1beta1", command: "aws", args };
}
