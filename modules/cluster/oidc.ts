import { EksIdentityProviderConfig } from "@cdktf/provider-aws/lib/eks-identity-provider-config";
import { IamOpenidConnectProvider } from "@cdktf/provider-aws/lib/iam-openid-connect-provider";
import type { Construct } from "constructs";
import type { Owner } from "../shared/interfaces";
import { tagsOf } from "../shared/tags";
import { literal, literalMap } from "../shared/text";
import type { IdentityProviderSettings } from "./schema";

/** Lets IAM trust the cluster's service accounts. No thumbprint: IAM fills one in, and ours would fight it. */
export function addIrsaProvider(scope: Construct, owner: Owner, url: string): IamOpenidConnectProvider {
  return new IamOpenidConnectProvider(scope, "irsa", { url, clientIdList: ["sts.amazonaws.com"], tags: tagsOf(owner) });
}

/** Lets the cluster trust another provider's users. */
export function addIdentityProvider(
  scope: Construct,
  owner: Owner,
  clusterName: string,
  { name, issuerUrl, clientId, requiredClaims, ...claims }: IdentityProviderSettings,
): EksIdentityProviderConfig {
  const given = Object.entries(claims).filter(([, text]) => text !== undefined);
  return new EksIdentityProviderConfig(scope, "identity-provider", {
    clusterName,
    oidc: {
      ...literalMap(Object.fromEntries(given)),
      identityProviderConfigName: name,
      issuerUrl: literal(issuerUrl),
      clientId: literal(clientId),
      requiredClaims: requiredClaims && literalMap(requiredClaims),
    },
    tags: tagsOf(owner),
  });
}
