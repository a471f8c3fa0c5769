import { DataAwsSsmParameter } from "@cdktf/provider-aws/lib/data-aws-ssm-parameter";
import type { Construct } from "constructs";
import { onePerStack } from "../node/one-per-stack";
import { TerraformData } from "../shared/terraform-data";

/**
 * The image that was AWS's newest when this was made. It is made again, and so moves on, when the group's
 * version, system or architecture changes, or when it is replaced on request.
 */
export class HeldImage extends TerraformData {
  constructor(
    scope: Construct,
    id: string,
    readonly groupName: string,
    parameter: string,
  ) {
    super(scope, id, { triggersReplace: { parameter }, lifecycle: { ignoreChanges: ["input"] } });
    const newest = onePerStack(
      scope,
      ["newest-image", parameter],
      (stack, lookupId) => new DataAwsSsmParameter(stack, lookupId, { name: parameter }),
    );
    this.addOverride("input", `\${nonsensitive(${newest.value})}`);
  }

  /** From `input`, which a plan knows where it would not know `output`. */
  get imageId(): string {
    return this.getStringAttribute("input");
  }
}
