import { type Precondition, TerraformLocal } from "cdktf";
import type { Construct } from "constructs";
import { REVISION_TAG } from "../node/marks";
import type { ManagedNodeGroupSettings } from "./schema";

interface Held {
  readonly name: string;
  readonly group: ManagedNodeGroupSettings;
  readonly found: TerraformLocal;
  /** Of the template, if ekstack makes it. */
  readonly revision?: string;
}

/** EKS gives the cluster's version to a new group, and to one that gets a new template but no new version. */
export function holdIsKept(scope: Construct, { name, group, found, revision }: Held): Precondition[] {
  const { kubernetesVersion: version, launchTemplate } = group;
  let sameTemplate = "true";
  if (revision) sameTemplate = `lookup(group.tags, "${REVISION_TAG}", "") == ${revision}`;
  if (launchTemplate) {
    const wanted = new TerraformLocal(scope, "wanted-template-version", String(launchTemplate.version));
    sameTemplate = `contains(group.launch_template[*].version, tostring(${wanted}))`;
  }
  return [
    {
      condition: `\${length(${found}) > 0}`,
      errorMessage: `Node group ${name}: EKS creates a group only at the cluster's version, not at ${version}. Remove its kubernetesVersion, or move it to nodeGroups.`,
    },
    {
      condition: `\${alltrue([for group in ${found} : group.version != "${version}" || ${sameTemplate}])}`,
      errorMessage: `Node group ${name} is held at ${version}, and EKS would upgrade it along with this change to its launch template. Make the change when it moves to the cluster's version.`,
    },
  ];
}
