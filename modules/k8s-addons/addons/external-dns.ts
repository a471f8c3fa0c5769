import { SYSTEM_TOLERATIONS } from "../installer";
import { CHARTS } from "../versions";
import type { BuiltIn } from "./built-in";

export function externalDns(addon: BuiltIn<"external-dns">): void {
  const { name, region } = addon.cluster;
  const { zoneIds = [] } = addon.settings;
  const serviceAccount = addon.role({
    statements: [
      {
        Action: ["route53:ChangeResourceRecordSets", "route53:ListResourceRecordSets", "route53:ListTagsForResources"],
        Resource: zoneIds.map((id) => addon.arn(`route53:::hostedzone/${id}`)),
      },
      { Action: "route53:ListHostedZones", Resource: "*" },
    ],
  });
  addon.chart(CHARTS["external-dns"], {
    image: { repository: addon.image("registry.k8s.io/external-dns/external-dns") },
    serviceAccount,
    provider: { name: "aws" },
    env: [{ name: "AWS_DEFAULT_REGION", value: region }],
    extraArgs: { "zone-id-filter": zoneIds },
    // It changes only records that carry this id, and deletes none.
    txtOwnerId: `${region}.${name}`,
    policy: "upsert-only",
    // Later releases change the default, which would make it ignore every existing annotation.
    annotationPrefix: "external-dns.alpha.kubernetes.io/",
    resources: { requests: { cpu: "10m", memory: "64Mi" } },
    tolerations: SYSTEM_TOLERATIONS,
  });
}
