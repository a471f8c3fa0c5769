import { type Draft, noted, type Parts, settle, some } from "../../config/draft";
import { printConfig } from "../../config/print";
import { API_VERSION, type Config } from "../../config/spec";
import { examine } from "../../config/validate";
import { awsPolicyArn } from "../../modules/shared/partition";
import { type Problem, pathText } from "../../modules/shared/problems";
import { UserError } from "../errors";
import { accessOf, isForPeople } from "./access";
import { fargateProfileOf, managedGroupOf } from "./compute";
import { controlPlaneOf, vpcOf } from "./control-plane";
import type { Inventory } from "./inventory";
import { addonOf, serviceAccountOf } from "./workloads";

/** What the config says beside what AWS does: where the cluster is, as whom, and where its state goes. */
export type Location = Pick<Config, "name" | "region" | "aws" | "state">;

export interface Written {
  readonly text: string;
  /** Why each part that the config lacks could not go into it, by its key there or its principal's ARN. */
  readonly omitted: ReadonlyMap<string, string>;
}

const KEYED = ["managedNodeGroups", "fargateProfiles", "eksAddons", "serviceAccounts"];
const HEADER = [
  'Written by "ekstack adopt" from the running cluster. Its VPC, roles and key stay with whoever made them.',
  "ekstack's default add-ons are off while adopted is true: turn on those that you want under addons.",
];

/**
 * The config of a running cluster. AWS takes some things that our config does not: such a tag is ignored, and such
 * a group, add-on or entry is left as it is, unmanaged.
 */
export function writeConfig(inventory: Inventory, location: Location): Written {
  const omitted = new Map<string, string>();
  const ignoreTags = new Set<string>();
  for (;;) {
    const { value, comments } = settle(draftOf(inventory, location, omitted, ignoreTags));
    const config = withoutTags(value, ignoreTags) as Config;
    const { problems } = examine(config);
    if (problems.length === 0) return { text: printConfig(config, { header: HEADER, comments }), omitted };

    const known = omitted.size + ignoreTags.size;
    for (const problem of problems) {
      const [tags, key] = problem.path.slice(-2);
      const part = partOf(config, problem);
      if (TAG_MAPS.includes(String(tags))) ignoreTags.add(String(key));
      else if (part && !omitted.has(part)) omitted.set(part, `${pathText(problem.path)}: ${problem.message}`);
    }
    if (omitted.size + ignoreTags.size === known) {
      const lines = problems.map(({ path, message }) => `  ${pathText(path)}: ${message}`);
      throw new UserError(`No ekstack config describes this cluster, so nothing was changed:\n${lines.join("\n")}`);
    }
  }
}

const TAG_MAPS = ["tags", "clusterTags"];

function withoutTags(config: unknown, keys: ReadonlySet<string>): unknown {
  return JSON.parse(JSON.stringify(config), (name, value) =>
    TAG_MAPS.includes(name) && typeof value === "object"
      ? some(Object.fromEntries(Object.entries(value).filter(([key]) => !keys.has(key))))
      : value,
  );
}

/** The part that a problem is in, if the cluster can be adopted without it. */
function partOf({ access }: Config, { path }: Problem): string | undefined {
  const [top, key, index] = path;
  if (KEYED.includes(String(top)) && key !== undefined) return pathText(path.slice(0, 2));
  return top === "access" && key === "entries" ? access.entries?.[Number(index)]?.principalArn : undefined;
}

function draftOf(
  inventory: Inventory,
  { name, region, aws, state }: Location,
  omitted: ReadonlyMap<string, string>,
  ignoreTags: ReadonlySet<string>,
): Parts<Config> {
  const { cluster, entries, groups, profiles, addons, associations } = inventory;
  const keyed = <T>(top: string, parts: readonly (readonly [string | undefined, T])[]): Record<string, T> | undefined =>
    some(Object.fromEntries(parts.filter(([key = ""]) => !omitted.has(pathText([top, key])))));
  const eksAddons = keyed(
    "eksAddons",
    addons.map((addon) => [addon.addonName, addonOf(addon, associations)]),
  );
  const accounts = associations.filter(({ ownerArn }) => !ownerArn);
  return {
    apiVersion: API_VERSION,
    name,
    region,
    kubernetesVersion: cluster.version,
    adopted: true,
    aws: { ...aws, ignoreTags: some([...ignoreTags]) },
    state,
    vpc: vpcOf(inventory),
    iam: {
      clusterRoleArn: cluster.roleArn,
      autoModeNodeRoleArn: cluster.computeConfig?.nodeRoleArn,
      nodePolicyArns: cniPolicyOf(inventory, region),
    },
    cluster: controlPlaneOf(inventory),
    access: accessOf(entries.filter((entry) => isForPeople(entry) && !omitted.has(entry.principalArn ?? ""))),
    managedNodeGroups: keyed(
      "managedNodeGroups",
      groups.map((group) => [group.nodegroupName, managedGroupOf(group, cluster.version)]),
    ),
    fargateProfiles: keyed(
      "fargateProfiles",
      profiles.map((profile) => [profile.fargateProfileName, fargateProfileOf(profile)]),
    ),
    eksAddons:
      eksAddons &&
      noted(
        eksAddons,
        "An upgrade leaves each add-on at its version here. Without that line, it follows ekstack's table.",
      ),
    serviceAccounts: keyed(
      "serviceAccounts",
      accounts.map((each) => [`${each.namespace}/${each.serviceAccount}`, serviceAccountOf(each)]),
    ),
  };
}

/** The roles that ekstack makes for nodes lack the CNI's rights, since its own CNI has a role. */
function cniPolicyOf({ addons }: Inventory, region: string): Draft<string[]> {
  const cni = addons.find(({ addonName }) => addonName === "vpc-cni");
  if (cni?.serviceAccountRoleArn || cni?.podIdentityAssociations?.length) return undefined;
  const note = "For the nodes of groups that you add: this cluster's CNI has no role of its own.";
  return noted([awsPolicyArn(region, "AmazonEKS_CNI_Policy")], note);
}
