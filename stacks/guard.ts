import { DataAwsCallerIdentity } from "@cdktf/provider-aws/lib/data-aws-caller-identity";
import { Construct } from "constructs";
import { fixedInputs } from "../config/fixed";
import type { Spec } from "../config/spec";
import { TerraformData } from "../modules/shared/terraform-data";
import type { StackName } from "./layout";

/**
 * Every stack has one, since `cdktf destroy '*'` removes add-ons and nodes before it reaches the cluster, and
 * `prevent_destroy` on a resource is gone as soon as an edit removes that resource's block.
 */
export class Guard extends Construct {
  readonly resource: TerraformData;

  constructor(scope: Construct, spec: Spec, stack: StackName) {
    super(scope, "guard");
    const { accountId } = new DataAwsCallerIdentity(this, "caller");
    const fixed: Partial<Record<StackName, Record<string, string>>> = fixedInputs(spec);
    this.resource = new TerraformData(this, "Resource", {
      input: { accountId },
      triggersReplace: fixed[stack],
      lifecycle: {
        preventDestroy: spec.cluster.deletionProtection,
        ignoreChanges: ["input"],
        // State is keyed by region and name, and a refresh in another account would empty it.
        postcondition: [
          {
            condition: `\${self.input.accountId == ${accountId}}`,
            errorMessage: `This state is of account \${self.input.accountId}, but the credentials are for ${accountId}. Use that account's, or give this cluster another name or a state bucket of its own.`,
          },
        ],
      },
    });
    // Terraform shows this address when it refuses, so the address says why.
    this.resource.overrideLogicalId("deletion_protection");
  }
}
