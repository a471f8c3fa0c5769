import { awsPolicyArn } from "../../shared/partition";
import { accountOf } from "../catalog";
import type { Permissions } from "../installer";
import type { CoreBuiltIn } from "./built-in";

export function vpcCni(addon: CoreBuiltIn<"vpc-cni">): void {
  const { cluster, settings } = addon;
  const ipv6 = cluster.ipFamily === "ipv6";
  const tagged = Object.keys(cluster.tags ?? {}).length > 0;
  // The add-on's schema wants all of these as text. IPv6 always uses prefixes.
  const values = {
    enableNetworkPolicy: String(settings.networkPolicy ?? false),
    env: {
      ENABLE_PREFIX_DELEGATION: String(ipv6 || (settings.prefixDelegation ?? false)),
      ADDITIONAL_ENI_TAGS: tagged ? JSON.stringify(cluster.tags) : undefined,
    },
  };
  const permissions = ipv6 ? forIpv6(addon) : { policyArns: [awsPolicyArn(cluster.region, "AmazonEKS_CNI_Policy")] };
  addon.eksAddon(values, { serviceAccount: accountOf(addon.name), ...permissions });
}

/** AWS manages no policy for this. */
function forIpv6(addon: CoreBuiltIn<"vpc-cni">): Permissions {
  const reads = ["Instances", "InstanceTypes", "NetworkInterfaces", "Subnets", "Tags"];
  return {
    statements: [
      { Action: reads.map((what) => `ec2:Describe${what}`), Resource: "*" },
      {
        Action: ["ec2:AssignIpv6Addresses", "ec2:CreateTags"],
        Resource: addon.arn(`ec2:${addon.cluster.region}:*:network-interface/*`),
      },
    ],
  };
}
