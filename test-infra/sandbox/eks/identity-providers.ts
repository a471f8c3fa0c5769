/** OIDC identity providers. They are recorded, but the API server accepts no token of theirs. */
import { randomUUID } from "node:crypto";
import type * as Eks from "@aws-sdk/client-eks";
import { idleCluster } from "./cluster-updates";
import { check, found, invalidRequest } from "./errors";
import { arnOf, type Call, clusterNamed, type Input } from "./state";
import { checkedTags } from "./tags";
import { startUpdate } from "./work";

type Named = Input<Eks.DescribeIdentityProviderConfigRequest>;

const providerNamed = (call: Call, { clusterName, identityProviderConfig }: Named): Eks.OidcIdentityProviderConfig =>
  found(
    clusterNamed(call, clusterName).identityProviders.get(identityProviderConfig.name ?? ""),
    `No identity provider config found for name: ${identityProviderConfig.name}`,
  );

export const identityProviderActions = {
  AssociateIdentityProviderConfig(
    call: Call,
    { clusterName, oidc, tags }: Input<Eks.AssociateIdentityProviderConfigRequest>,
  ): Eks.AssociateIdentityProviderConfigResponse {
    const record = idleCluster(call, clusterName);
    const { identityProviderConfigName: name, issuerUrl = "", clientId, usernamePrefix, groupsPrefix } = oidc;
    check(name && clientId, "identityProviderConfigName and clientId are required");
    check(/^https:\/\/[^?#]+$/.test(issuerUrl), "issuerUrl must begin with https:// and have no query");
    check(
      ![usernamePrefix, groupsPrefix].some((each) => each?.startsWith("system:")),
      "The prefix system: is reserved",
    );
    if (record.identityProviders.size > 0) throw invalidRequest("A cluster can have one OIDC identity provider");
    const provider: Eks.OidcIdentityProviderConfig = {
      ...oidc,
      clusterName,
      identityProviderConfigArn: arnOf(call.region, "identityproviderconfig", clusterName, "oidc", name, randomUUID()),
      tags: checkedTags(tags),
      status: "CREATING",
    };
    record.identityProviders.set(name, provider);
    const props = { params: { IdentityProviderConfig: oidc }, subject: record.cluster };
    const apply = (): unknown => Object.assign(provider, { status: "ACTIVE" });
    return { tags, update: startUpdate(record, { ...props, type: "AssociateIdentityProviderConfig" }, apply) };
  },

  DescribeIdentityProviderConfig(call: Call, input: Named): Eks.DescribeIdentityProviderConfigResponse {
    return { identityProviderConfig: { oidc: providerNamed(call, input) } };
  },

  ListIdentityProviderConfigs(
    call: Call,
    { clusterName }: Input<Eks.ListIdentityProviderConfigsRequest>,
  ): Eks.ListIdentityProviderConfigsResponse {
    const names = [...clusterNamed(call, clusterName).identityProviders.keys()];
    return { identityProviderConfigs: names.map((name) => ({ type: "oidc", name })) };
  },

  DisassociateIdentityProviderConfig(call: Call, input: Named): Eks.DisassociateIdentityProviderConfigResponse {
    const record = idleCluster(call, input.clusterName);
    providerNamed(call, input).status = "DELETING";
    const props = { params: { IdentityProviderConfig: input.identityProviderConfig }, subject: record.cluster };
    const apply = (): void => record.identityProviders.clear();
    return { update: startUpdate(record, { ...props, type: "DisassociateIdentityProviderConfig" }, apply) };
  },
};
