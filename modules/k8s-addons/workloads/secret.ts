import { SecretV1 } from "@cdktf/provider-kubernetes/lib/secret-v1";
import { type ITerraformDependable, TerraformElement, TerraformVariable } from "cdktf";
import { Construct } from "constructs";
import { splitName } from "../../pod_role/schema";
import type { ControlPlane } from "../../shared/interfaces";
import { digest } from "../../shared/names";
import { partitionOf } from "../../shared/partition";
import { literal, literalMap } from "../../shared/text";
import { hasToken } from "../../shared/token";
import { once } from "../helm/source";
import type { SecretSettings, SecretSource } from "./schema";

/** An `ephemeral` block, which cdktf has no class for. Terraform keeps what it reads out of plans and state. */
class Ephemeral extends TerraformElement {
  constructor(
    scope: Construct,
    id: string,
    private readonly type: string,
    private readonly config: object,
  ) {
    super(scope, id, `ephemeral.${type}`);
  }

  get address(): string {
    return `ephemeral.${this.type}.${this.friendlyUniqueId}`;
  }

  override toTerraform(): object {
    return { ephemeral: { [this.type]: { [this.friendlyUniqueId]: this.config } } };
  }
}

/** A Secret whose values go from their source to the cluster through write-only attributes alone. */
export class Secret extends Construct {
  readonly resource: SecretV1;

  constructor(
    scope: Construct,
    key: string,
    { data, type, revision, labels = {}, annotations = {} }: SecretSettings,
    private readonly cluster: ControlPlane,
    dependsOn: readonly ITerraformDependable[],
  ) {
    super(scope, key);
    const sources = Object.entries(data).sort(([a], [b]) => (a < b ? -1 : 1));
    // A token's text differs from one synth to the next.
    const stable = JSON.stringify(sources, (_, value) => (typeof value === "string" && hasToken(value) ? "" : value));
    this.resource = new SecretV1(this, "Resource", {
      metadata: { ...splitName(key), labels: literalMap(labels), annotations: literalMap(annotations) },
      type: type && literal(type),
      dataWo: Object.fromEntries(sources.map(([name, source]) => [name, `\${${this.read(name, source)}}`])),
      // The provider writes the values whenever this differs from what it was.
      dataWoRevision: 1 + Number.parseInt(digest([stable, revision]).slice(1), 16),
      dependsOn: [...dependsOn],
    });
  }

  private read(name: string, source: SecretSource): string {
    const text = this.textOf(name, source);
    if (source.key === undefined) return text;
    return `jsondecode(${text})[base64decode("${Buffer.from(source.key).toString("base64")}")]`;
  }

  private textOf(name: string, { variable, ssm, secretsManager }: SecretSource): string {
    const id = `source-${name}`;
    if (variable) {
      once(this, `secret-${variable}`, (stack) => {
        const declared = new TerraformVariable(stack, `secret-${variable}`, { type: "string", sensitive: true });
        declared.overrideLogicalId(variable);
        declared.addOverride("ephemeral", true);
        return declared;
      });
      return `var.${variable}`;
    }
    if (ssm) return `${new Ephemeral(this, id, "aws_ssm_parameter", { arn: this.parameterArn(ssm) }).address}.value`;
    const version = new Ephemeral(this, id, "aws_secretsmanager_secret_version", { secret_id: secretsManager });
    return `${version.address}.secret_string`;
  }

  /** A token must stand for an ARN. */
  private parameterArn(name: string): string {
    if (name.startsWith("arn:") || hasToken(name)) return name;
    const { region, accountId } = this.cluster;
    return `arn:${partitionOf(region)}:ssm:${region}:${accountId}:parameter/${name.replace(/^\//, "")}`;
  }
}
