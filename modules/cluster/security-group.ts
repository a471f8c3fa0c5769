import { Ec2Tag } from "@cdktf/provider-aws/lib/ec2-tag";
import { VpcSecurityGroupIngressRule } from "@cdktf/provider-aws/lib/vpc-security-group-ingress-rule";
import { Construct } from "constructs";
import type { Owner } from "../shared/interfaces";
import { tagsOf } from "../shared/tags";
import type { ClusterSettings } from "./schema";

interface ClusterSecurityGroupProps {
  readonly owner: Owner;
  readonly id: string;
  readonly settings: ClusterSettings;
}

/** What we add to the security group that EKS makes: our tags, and the way in to the private endpoint. */
export class ClusterSecurityGroup extends Construct {
  readonly rules: readonly VpcSecurityGroupIngressRule[];

  constructor(scope: Construct, id: string, { owner, id: groupId, settings }: ClusterSecurityGroupProps) {
    super(scope, id);
    this.rules = settings.privateAccessCidrs.map(
      (cidr) =>
        new VpcSecurityGroupIngressRule(this, `api-${cidr.replace(/[.:/]/g, "-")}`, {
          securityGroupId: groupId,
          description: "The private endpoint",
          ipProtocol: "tcp",
          fromPort: 443,
          toPort: 443,
          [cidr.includes(":") ? "cidrIpv6" : "cidrIpv4"]: cidr,
          tags: tagsOf(owner),
        }),
    );
    // EKS sets the group's Name itself.
    const { Name: _, ...tags } = tagsOf(owner);
    if (Object.keys(tags).length === 0) return;
    const tag = new Ec2Tag(this, "tags", { resourceId: groupId, key: "${each.key}", value: "${each.value}" });
    tag.addOverride("for_each", tags);
  }
}
