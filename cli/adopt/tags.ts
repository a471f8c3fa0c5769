import { some } from "../../config/draft";
import type { Inventory } from "./inventory";

interface Tagged {
  readonly tags?: Readonly<Record<string, string>>;
}

/** Those that a config can set. Terraform leaves AWS's own alone. */
export function tagsOf(resource: Tagged | undefined): Record<string, string> | undefined {
  const tags = Object.entries(resource?.tags ?? {}).filter(([key]) => !key.startsWith("aws:"));
  return some(Object.fromEntries(tags.sort(([a], [b]) => (a < b ? -1 : 1))));
}

const TOOLS = /terraform|opentofu|terragrunt|pulumi|crossplane/i;
/** Keys whose value names the tool that made a resource. */
const MAKER_KEY = /managed|created|provision|owner|tool|iac/i;

/** What the tags say of the other tools that may still manage what is taken over, and how to make each let go. */
export function ownershipWarnings(inventory: Inventory): string[] {
  const { cluster, logGroup, entries, addons, associations, groups, profiles } = inventory;
  const resources: (Tagged | undefined)[] = [
    cluster,
    logGroup,
    ...entries,
    ...addons,
    ...associations,
    ...groups,
    ...profiles,
  ];
  const tags = resources.flatMap((resource) => Object.entries(resource?.tags ?? {}));
  const stacks = new Set(tags.filter(([key]) => key === "aws:cloudformation:stack-name").map(([, name]) => name));
  const tools = new Map<string, string>();
  for (const [key, value] of tags) {
    const tool = (TOOLS.exec(key) ?? (MAKER_KEY.test(key) ? TOOLS.exec(value) : undefined))?.[0].toLowerCase();
    if (tool && !tools.has(tool)) tools.set(tool, key);
  }

  const byEksctl = stacks.size === 0 && tags.some(([key]) => key.startsWith("alpha.eksctl.io/"));
  const owners = byEksctl ? [`eksctl-${cluster.name}-*`] : [...stacks].sort();
  return [
    ...owners.map(
      (stack) =>
        `The CloudFormation stack ${stack} still owns part of this cluster: deleting the stack deletes that part. Set "DeletionPolicy: Retain" on its resources first (docs/from-eksctl.md).`,
    ),
    ...[...tools].map(
      ([tool, key]) =>
        `The tag "${key}" says that ${tool} manages part of this cluster. Remove it from that state without destroying it, or the two will undo each other's changes (docs/from-terraform-modules.md).`,
    ),
  ];
}
