import type { Addon, PodIdentityAssociation } from "@aws-sdk/client-eks";
import { type Parts, some } from "../../config/draft";
import type { EksAddonSettings } from "../../modules/k8s-addons/schema";
import type { ServiceAccountSettings } from "../../modules/k8s-addons/workloads/schema";
import { tagsOf } from "./tags";

export function addonOf(addon: Addon, associations: readonly PodIdentityAssociation[]): Parts<EksAddonSettings> {
  const own = associations.filter(({ associationArn = "" }) => addon.podIdentityAssociations?.includes(associationArn));
  return {
    version: addon.addonVersion,
    configuration: addon.configurationValues || undefined,
    serviceAccountRoleArn: addon.serviceAccountRoleArn,
    podIdentity: some(Object.fromEntries(own.map(({ serviceAccount, roleArn }) => [serviceAccount, roleArn]))),
    tags: tagsOf(addon),
  };
}

/** The association alone: the ServiceAccount stays with whoever made it. */
export function serviceAccountOf(association: PodIdentityAssociation): Parts<ServiceAccountSettings> {
  return {
    roleArn: association.roleArn,
    create: false,
    irsa: false,
    targetRoleArn: association.targetRoleArn,
    disableSessionTags: association.disableSessionTags || undefined,
    tags: tagsOf(association),
  };
}
