import { EksFargateProfile } from "@cdktf/provider-aws/lib/eks-fargate-profile";
import { TerraformLocal } from "cdktf";
import { Construct } from "constructs";
import { placementProblems, subnetIdsOf, zonesByTier } from "../node/placement";
import type { ComputeProps } from "../node/props";
import { sharedRole } from "../node/role";
import { parseName } from "../node/schema";
import type { Roles } from "../shared/interfaces";
import { parseProps, refuse } from "../shared/problems";
import { tagsOf } from "../shared/tags";
import { literal } from "../shared/text";
import { fargateProfileSchema } from "./schema";

export interface FargateSelector {
  /** `*` and `?` are wildcards, here and in labels. */
  readonly namespace: string;
  /** @default every pod of the namespace */
  readonly labels?: Readonly<Record<string, string>>;
}

export interface FargateProfileProps extends ComputeProps {
  /** A pod that matches any of these, up to five, runs on Fargate. */
  readonly selectors: readonly FargateSelector[];
  /**
   * The pod execution role that profiles share.
   * @default none: the profile needs `roleArn`
   */
  readonly roles?: Pick<Roles, "fargateRoleArn" | "dependencies">;
  /**
   * Its exact name in EKS. A change to such a profile deletes it before the new one is made.
   * @default a new name for each change
   */
  readonly physicalName?: string;
}

/** Says which pods run on Fargate. */
export class FargateProfile extends Construct {
  readonly resource: EksFargateProfile;

  constructor(scope: Construct, id: string, { cluster, network, roles, name, ...settings }: FargateProfileProps) {
    super(scope, id);
    parseName(this, name);
    const profile = parseProps(this, fargateProfileSchema, settings);
    refuse(this, placementProblems(profile, zonesByTier(network)));

    const fixed = {
      podExecutionRoleArn: literal(profile.roleArn ?? sharedRole(this, roles, "fargateRoleArn")),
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
      dependsOn: [...(cluster.dependencies ?? []), ...(roles?.dependencies ?? [])],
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
