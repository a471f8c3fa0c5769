import { awsPolicyArn } from "../../shared/partition";
import type { Statement } from "../../shared/policy";
import { accountOf } from "../catalog";
import type { BuiltIn } from "./built-in";

/** It tolerates the system group's taint by itself. */
export function awsEbsCsiDriver(addon: BuiltIn<"aws-ebs-csi-driver">): void {
  const { region, tags = {} } = addon.cluster;
  const keys = Object.values(addon.site.storageClasses ?? {}).flatMap((each) =>
    typeof each === "object" && each.kmsKeyArn ? [each.kmsKeyArn] : [],
  );
  addon.eksAddon(Object.keys(tags).length > 0 ? { controller: { extraVolumeTags: tags } } : {}, {
    serviceAccount: accountOf(addon.name),
    policyArns: [awsPolicyArn(region, "service-role/AmazonEBSCSIDriverPolicy")],
    statements: keys.length > 0 ? useOfKeys([...new Set(keys)]) : [],
  });
}

function useOfKeys(Resource: readonly string[]): Statement[] {
  return [
    { Action: "kms:CreateGrant", Resource, Condition: { Bool: { "kms:GrantIsForAWSResource": "true" } } },
    {
      Action: ["kms:Decrypt", "kms:DescribeKey", "kms:GenerateDataKeyWithoutPlaintext", "kms:ReEncrypt*"],
      Resource,
    },
  ];
}
