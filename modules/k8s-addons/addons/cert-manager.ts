import type { Statement } from "../../shared/policy";
import { SYSTEM_TOLERATIONS as tolerations } from "../installer";
import { CHARTS } from "../versions";
import type { BuiltIn } from "./built-in";

export function certManager(addon: BuiltIn<"cert-manager">): void {
  const { zoneIds = [], policyArns, statements, roleArn } = addon.settings;
  const callsAws = zoneIds.length > 0 || policyArns || statements || roleArn;
  addon.chart(CHARTS["cert-manager"], {
    imageRegistry: addon.image("quay.io"),
    serviceAccount: callsAws ? addon.role({ statements: challengeStatements(addon, zoneIds) }) : undefined,
    // As templates the CRDs are upgraded. They stay after an uninstall, and users' certificates with them.
    crds: { enabled: true, keep: true },
    tolerations,
    // On Fargate the kubelet shares the pod's address, and has the chart's own port.
    webhook: { securePort: 10260, tolerations },
    cainjector: { tolerations },
    startupapicheck: { tolerations },
  });
}

function challengeStatements(addon: BuiltIn<"cert-manager">, zoneIds: readonly string[]): Statement[] {
  if (zoneIds.length === 0) return [];
  const Resource = zoneIds.map((id) => addon.arn(`route53:::hostedzone/${id}`));
  return [
    {
      Action: "route53:ChangeResourceRecordSets",
      Resource,
      Condition: { "ForAllValues:StringEquals": { "route53:ChangeResourceRecordSetsRecordTypes": ["TXT"] } },
    },
    { Action: "route53:ListResourceRecordSets", Resource },
    { Action: "route53:GetChange", Resource: addon.arn("route53:::change/*") },
    { Action: "route53:ListHostedZonesByName", Resource: "*" },
  ];
}
