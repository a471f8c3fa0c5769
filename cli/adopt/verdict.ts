import { UserError } from "../errors";
import { type Change, describeResource, type Field, pathName } from "../plan";
import { count } from "../ui";

/** Arguments that only steer Terraform's later calls. AWS does not hold them, so an import finds them unset. */
const NOT_IN_AWS: Readonly<Record<string, readonly string[]>> = {
  aws_cloudwatch_log_group: ["skip_destroy"],
  aws_eks_addon: ["preserve", "resolve_conflicts_on_create", "resolve_conflicts_on_update"],
  aws_eks_cluster: ["force_update_version"],
  aws_eks_node_group: ["force_update_version"],
};

/** Throws, saying what differs, if any of the changes would do more than write to a state. */
export function requireImportsOnly(changes: readonly Change[], file: string): void {
  const others = changes.filter((change) => !staysInState(change));
  if (others.length === 0) return;
  const lines = others.flatMap((change) => [
    `  ${change.action} ${describeResource(change)}`,
    ...(change.action === "create" ? [] : telling(change.fields).map(describeField)),
  ]);
  const first = `Adoption only imports, but the plan also holds ${count(others.length, "change")}:`;
  const last = `Nothing in AWS was changed. Make ${file} and the cluster agree, and run adopt again.`;
  throw new UserError([first, ...lines, last].join("\n"));
}

/** What is not yet known mostly follows from the rest, so it is shown only where it is all that differs. */
function telling(fields: readonly Field[]): readonly Field[] {
  const known = fields.filter(({ unknown }) => !unknown);
  return known.length > 0 ? known : fields;
}

function describeField({ path, before, after, sensitive, unknown }: Field): string {
  const shown = (value: unknown): string => JSON.stringify(value) ?? "not set";
  return `    ${pathName(path)}: ${sensitive || unknown ? "differs" : `${shown(before)} in AWS, ${shown(after)} by the config`}`;
}

function staysInState({ type, action, fields }: Change): boolean {
  if (action === "none") return true;
  if (type === "terraform_data") return action === "create";
  return action === "update" && fields.every(({ path }) => NOT_IN_AWS[type]?.includes(pathName(path)));
}
