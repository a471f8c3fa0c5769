import { createHash } from "node:crypto";
import { ConfigMapV1 } from "@cdktf/provider-kubernetes/lib/config-map-v1";
import { NamespaceV1 } from "@cdktf/provider-kubernetes/lib/namespace-v1";
import { SecretV1, type SecretV1Config } from "@cdktf/provider-kubernetes/lib/secret-v1";
import {
  DefaultTokenResolver,
  Fn,
  Lazy,
  StringConcat,
  TerraformLocal,
  TerraformResource,
  TerraformStack,
  Tokenization,
} from "cdktf";
import { Construct } from "constructs";
import type { Spec } from "../config/spec";
import { literal } from "../modules/shared/text";
import type { BaseStack } from "./base";
import { SECRET_KEYS, STORED, STORED_ID, type StoredSummary, withoutFreeForm } from "./stored-format";
import { VERSION } from "./version";

export interface StoredConfigProps {
  readonly spec: Spec;
  /** The stacks to keep a checksum of, this one included. */
  readonly stacks: readonly BaseStack[];
}

/** A Secret holds at most 1 MiB. */
const LARGEST_PLAIN = 900_000;

/** Keeps the config in the cluster. Make it last in its stack: it is written once all before it are in place. */
export class StoredConfig extends Construct {
  constructor(scope: Construct, id: string, { spec, stacks }: StoredConfigProps) {
    super(scope, id);
    const earlier = TerraformStack.of(this).node.findAll().filter(TerraformResource.isTerraformResource);
    const labels = { "app.kubernetes.io/managed-by": "ekstack" };

    const namespace = new NamespaceV1(this, "namespace", { metadata: { name: STORED.namespace, labels } });
    namespace.overrideLogicalId(STORED_ID);
    const metadata = { name: STORED.name, namespace: STORED.namespace, labels };

    const secret = new SecretV1(this, "secret", {
      metadata,
      ...this.secretData(spec),
      dependsOn: [namespace, ...earlier],
    });
    secret.overrideLogicalId(STORED_ID);

    const checksums = (): string =>
      JSON.stringify(Object.fromEntries(stacks.map((stack) => [stack.stackName, this.checksumOf(stack)])), null, 1);
    const data: StoredSummary = {
      format: STORED.format,
      ekstackVersion: VERSION,
      "config.json": literal(withoutFreeForm(spec)),
      // Late, so that it counts what a library user adds or overrides. cdktf's first pass only looks for references.
      "checksums.json": Lazy.stringValue({ produce: ({ preparing }) => (preparing ? "" : checksums()) }),
    };
    new ConfigMapV1(this, "summary", { metadata, data, dependsOn: [secret] }).overrideLogicalId(STORED_ID);
  }

  private secretData(spec: Spec): Pick<SecretV1Config, "data" | "binaryData"> {
    // Terraform would normalize accented text, which must come back as it was written.
    const toEscape = (unit: string): string => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`;
    const json = literal(JSON.stringify(spec).replace(/[^ -~]/g, toEscape));
    if (json.length <= LARGEST_PLAIN) return { data: { [SECRET_KEYS.plain]: json } };
    return { binaryData: { [SECRET_KEYS.gzipped]: Fn.base64gzip(new TerraformLocal(this, "text", json).asString) } };
  }

  /** Of resources and locals alone: backends and providers differ from one machine to the next. */
  private checksumOf(stack: BaseStack): string {
    const blocks = stack.node
      .findAll()
      .filter((each) => TerraformResource.isTerraformResource(each) || each instanceof TerraformLocal)
      .filter((each) => each.node.scope !== this)
      .map((each) => each.toTerraform());
    const resolver = new DefaultTokenResolver(new StringConcat());
    const resolved = Tokenization.resolve(blocks, { scope: stack, resolver, preparing: false });
    const text = JSON.stringify(resolved, (key, value) => (key === "//" ? undefined : value));
    return createHash("sha256").update(text).digest("hex");
  }
}
