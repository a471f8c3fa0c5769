import { KmsAlias } from "@cdktf/provider-aws/lib/kms-alias";
import { KmsKey } from "@cdktf/provider-aws/lib/kms-key";
import { Construct } from "constructs";
import type { Owner } from "./interfaces";
import { physicalName } from "./names";
import { partitionOf, servicePrincipal } from "./partition";
import { policyDocument } from "./policy";
import { tagsOf } from "./tags";

export interface KeyProps {
  readonly owner: Owner;
  readonly purpose: string;
  readonly accountId: string;
  /** The one log group that CloudWatch Logs may encrypt with it. */
  readonly logGroupName: string;
  readonly preventDestroy?: boolean;
}

/** A rotating key that the account administers, so that no role's removal can orphan it. */
export class Key extends Construct {
  readonly resource: KmsKey;

  constructor(scope: Construct, id: string, { owner, purpose, accountId, logGroupName, preventDestroy }: KeyProps) {
    super(scope, id);
    const { name, region } = owner;
    const partition = partitionOf(region);
    const logGroupArn = `arn:${partition}:logs:${region}:${accountId}:log-group:${logGroupName}`;
    this.resource = new KmsKey(this, "Resource", {
      description: `EKS cluster ${name}: ${purpose}`,
      enableKeyRotation: true,
      deletionWindowInDays: 30,
      policy: policyDocument([
        {
          Sid: "Account",
          Principal: { AWS: `arn:${partition}:iam::${accountId}:root` },
          Action: "kms:*",
          Resource: "*",
        },
        {
          Sid: "Logs",
          Principal: { Service: servicePrincipal(region, `logs.${region}`) },
          Action: ["kms:Encrypt", "kms:Decrypt", "kms:ReEncrypt*", "kms:GenerateDataKey*"],
          Resource: "*",
          Condition: { ArnEquals: { "kms:EncryptionContext:aws:logs:arn": logGroupArn } },
        },
      ]),
      tags: tagsOf(owner),
      lifecycle: preventDestroy ? { preventDestroy } : undefined,
    });
    new KmsAlias(this, "alias", {
      name: `alias/${physicalName("keyAlias", owner, purpose)}`,
      targetKeyId: this.resource.keyId,
    });
  }
}
