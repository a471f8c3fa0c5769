import type { Spec } from "../../config/spec";
import { logGroupName } from "../../modules/cluster/schema";
import { all } from "../aws";
import type { Resource } from "../state";
import type { Leftover, Site, Thing } from "./leftover";

/** Whether the config, or the last deploy, asks for this log group to outlive the cluster. */
export function isKeptLogGroup({ type, attributes }: Resource, spec: Spec): boolean {
  if (type !== "aws_cloudwatch_log_group") return false;
  return attributes.skip_destroy === true || (keepsLogs(spec) && attributes.name === logGroupName(spec));
}

const keepsLogs = ({ cluster: { logs } }: Spec): boolean => logs !== false && logs.keepOnDestroy;

/**
 * The control plane's log group, once Terraform is done with it. EKS can make it again as it shuts down: such a
 * group is younger than the cluster and its roles. An older one holds another cluster's logs.
 */
export async function findLogGroup(
  { aws: { logs } }: Site,
  spec: Spec,
  resources: readonly Resource[],
): Promise<{ leftovers: Leftover[]; kept: Thing[] }> {
  const id = logGroupName(spec);
  const groups = await all(logs.paginateDescribeLogGroups({ logGroupNamePrefix: id }), (page) => page.logGroups);
  const group = groups.find(({ logGroupName }) => logGroupName === id);
  if (!group) return { leftovers: [], kept: [] };

  const births = resources.map(({ attributes }) => Date.parse(`${attributes.create_date ?? attributes.created_at}`));
  const wanted = keepsLogs(spec) || resources.some((each) => each.attributes.name === id && isKeptLogGroup(each, spec));
  // One with a retention or a key was made on purpose.
  const madeByEks =
    !group.retentionInDays && !group.kmsKeyId && births.some((birth) => birth <= (group.creationTime ?? 0));
  const thing = { kind: "log group", id };
  return spec.cluster.logs && !wanted && madeByEks
    ? { leftovers: [{ ...thing, remove: () => logs.deleteLogGroup({ logGroupName: id }) }], kept: [] }
    : { leftovers: [], kept: [thing] };
}
