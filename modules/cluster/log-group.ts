import { CloudwatchLogGroup } from "@cdktf/provider-aws/lib/cloudwatch-log-group";
import { DataAwsCloudwatchLogGroup } from "@cdktf/provider-aws/lib/data-aws-cloudwatch-log-group";
import { DataAwsCloudwatchLogGroups } from "@cdktf/provider-aws/lib/data-aws-cloudwatch-log-groups";
import { TerraformElement } from "cdktf";
import { Construct } from "constructs";
import type { Owner, Tags } from "../shared/interfaces";
import { OWNER_TAG, tagsOf } from "../shared/tags";
import { logGroupName } from "./schema";

interface LogGroupProps {
  readonly owner: Owner;
  readonly retentionDays: number;
  readonly keepOnDestroy: boolean;
  readonly kmsKeyArn?: string;
  readonly tags?: Tags;
}

/** The control plane's log group. It comes before the cluster, or EKS would make one that keeps logs for ever. */
export class LogGroup extends Construct {
  readonly resource: CloudwatchLogGroup;

  constructor(scope: Construct, id: string, { owner, retentionDays, keepOnDestroy, kmsKeyArn, tags }: LogGroupProps) {
    super(scope, id);
    this.resource = new CloudwatchLogGroup(this, "Resource", {
      name: logGroupName(owner),
      retentionInDays: retentionDays,
      kmsKeyId: kmsKeyArn,
      skipDestroy: keepOnDestroy,
      tags: tagsOf(owner, tags),
    });
    if (!owner.adopted) this.takeOverLeftover(owner, retentionDays);
  }

  /**
   * EKS can bring the group back while it shuts down, and `keepOnDestroy` leaves it. Either would fail the next
   * cluster of this name. A group that we did not tag is taken only if our retention would expire none of its logs.
   */
  private takeOverLeftover(owner: Owner, retentionDays: number): void {
    const name = logGroupName(owner);
    const all = new DataAwsCloudwatchLogGroups(this, "names", { logGroupNamePrefix: name });
    const found = new DataAwsCloudwatchLogGroup(this, "found", { name });
    found.addOverride("for_each", `\${setintersection(${all.fqn}.log_group_names, ["${name}"])}`);
    const created = 'timeadd("1970-01-01T00:00:00Z", format("%dms", group.creation_time))';
    const young = retentionDays
      ? `timecmp(timeadd(${created}, "${retentionDays * 24}h"), plantimestamp()) > 0`
      : "true";
    const ours = `try(group.tags["${OWNER_TAG}"], "") == "${owner.name}"`;
    new Import(this, "leftover", {
      for_each: `\${toset([for name, group in ${found.fqn} : name if ${ours} || ${young}])}`,
      to: `${this.resource.terraformResourceType}.${this.resource.friendlyUniqueId}`,
      id: name,
    });
  }
}

/** cdktf's own `importFrom` has no `for_each`, and runs Terraform at synth. */
class Import extends TerraformElement {
  constructor(
    scope: Construct,
    id: string,
    private readonly block: Readonly<Record<"for_each" | "to" | "id", string>>,
  ) {
    super(scope, id);
  }

  override toTerraform(): object {
    return { import: [this.block] };
  }
}
