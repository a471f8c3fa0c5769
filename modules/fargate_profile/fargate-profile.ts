import { EksFargateProfile } from "@cdktf/provider-aws/lib/eks-fargate-profile";
import { TerraformLocal } from "cdktf";
import { Construct } from "constructs";
import { placementProblems, subnetIdsOf, zonesByTier } from "../node/placement";
import { parseName } from "../node/schema";
import { parseProps, refuse } from "../shared/problems";
import { Role } from "../shared/role";
import { tagsOf } from "../shared/tags";
import { literal } from "../shared/text";
import type { FargateProfileProps } from "./props";
import { podExecutionRole } from "./role";
import { fargateProfileSchema } from "./schema";

/** Says which pods run on Fargate. */
export class FargateProfile extends Construct {
  readonly resource: EksFargateProfile;
  /** The profile's own role, unless it uses a shared or an existing one. */
  readonly role?: Role;

  constructor(scope: Construct, id: string, { cluster, network, roles, name, ...settings }: FargateProfileProps) {
    super(scope, id);
    parseName(this, name);
    const profile = parseProps(this, fargateProfileSchema, settings);
    refuse(this, placementProblems(profile, zonesByTier(network)));

    const role =
      profile.roleArn ??
      roles?.fargateRoleArn ??
      new Role(this, "role", {
        owner: cluster,
        purpose: ["fargate", name],
        ...podExecutionRole(cluster, cluster.accountId),
      });
    this.role = typeof role === "string" ? undefined : role;

    const fixed = {
      podExecutionRoleArn: typeof role === "string" ? literal(role) : role.arn,
      subnetIds: subnetIdsOf(profile, network),
      selector: profile.selectors.map(({ namespace, labels }) => ({
        namespace,
        labels: Object.keys(labels).length > 0 ? labels : undefined,
      })),
    };
    this.resource = new EksFargateProfile(this, "Resource", {
      ...fixed,
      clusterName: cluster.id,
      fargateProfileName: profile.physicalName ?? `${name}-${this.digestOf(fixed)}`,
      tags: tagsOf({ ...cluster, adopted: Boolean(cluster.adopted && profile.physicalName) }, profile.tags),
      dependsOn: [...(cluster.dependencies ?? []), ...(this.role?.dependencies ?? roles?.dependencies ?? [])],
      // A profile cannot change, and deleting one ends its pods: their replacements need the new one to be there.
      lifecycle: { createBeforeDestroy: !profile.physicalName },
    });
  }

  /** Equal where EKS would see no difference, so that reordering a list replaces no pod. */
  private digestOf(fixed: object): string {
    const local = new TerraformLocal(this, "settings", fixed);
    const selectors = `sort([for selector in ${local}.selector : jsonencode(selector)])`;
    return `\${substr(sha256(jsonencode([${local}.podExecutionRoleArn, sort(${local}.subnetIds), ${selectors}])), 0, 8)}`;
  }
}
