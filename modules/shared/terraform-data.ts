import { type TerraformMetaArguments, TerraformResource } from "cdktf";
import type { Construct } from "constructs";

export interface TerraformDataConfig extends TerraformMetaArguments {
  readonly input?: Readonly<Record<string, unknown>>;
  readonly triggersReplace?: Readonly<Record<string, unknown>>;
}

/** A `terraform_data`. cdktf's own `DataResource` runs Terraform at synth, once for each, to ask its version. */
export class TerraformData extends TerraformResource {
  constructor(
    scope: Construct,
    id: string,
    private readonly config: TerraformDataConfig,
  ) {
    super(scope, id, { ...config, terraformResourceType: "terraform_data" });
  }

  /** A text of `input`, as it was last applied. */
  output(key: string): string {
    return this.getStringAttribute(`output.${key}`);
  }

  protected override synthesizeAttributes(): Record<string, unknown> {
    return { input: this.config.input, triggers_replace: this.config.triggersReplace };
  }
}
