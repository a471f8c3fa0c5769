import { AwsProvider } from "@cdktf/provider-aws/lib/provider";
import {
  LocalBackend,
  S3Backend,
  type TerraformBackend,
  TerraformOutput,
  type TerraformRemoteState,
  TerraformStack,
} from "cdktf";
import type { Construct } from "constructs";
import type { Spec } from "../config/spec";
import { literal } from "../modules/shared/text";
import { Guard } from "./guard";
import { LEAST_TERRAFORM_VERSION, type StackName, type StateHome, statePath } from "./layout";

export interface StackProps {
  readonly spec: Spec;
  readonly home: StateHome;
  /** Put before each stack's name, where one app holds several clusters. */
  readonly prefix: string;
}

/** What the five stacks share: a state of its own, the aws provider, a guard, and named outputs. */
export abstract class BaseStack extends TerraformStack {
  readonly guard: Guard;
  private readonly home: StateHome;
  private readonly backend: TerraformBackend;
  private readonly upstream = new Map<BaseStack, TerraformRemoteState>();

  constructor(
    scope: Construct,
    readonly stackName: StackName,
    { spec, home, prefix }: StackProps,
  ) {
    super(scope, prefix + stackName);
    this.addOverride("terraform.required_version", `>= ${LEAST_TERRAFORM_VERSION}`);
    this.home = home;
    this.backend = backendOf(this, spec, home);
    const { accountId, assumeRoleArn, profile, ignoreTags } = spec.aws;
    new AwsProvider(this, "aws", {
      region: spec.region,
      profile: profile && literal(profile),
      allowedAccountIds: accountId ? [accountId] : undefined,
      assumeRole: assumeRoleArn ? [{ roleArn: assumeRoleArn }] : undefined,
      ignoreTags: ignoreTags.length > 0 ? [{ keys: ignoreTags.map(literal) }] : undefined,
    });
    this.guard = new Guard(this, spec, stackName);
  }

  /** The applied outputs of an earlier stack. */
  read(stack: BaseStack): TerraformRemoteState {
    const known = this.upstream.get(stack);
    if (known) return known;
    const state = stack.backend.getRemoteStateDataSource(this, stack.stackName, stack.stackName);
    // A backend's settings are plain text, but a data source's are templates.
    if (this.home.kind === "local") state.addOverride("config.path", literal(statePath(this.home, stack.stackName)));
    this.upstream.set(stack, state);
    return state;
  }

  /** Outputs under fixed names, where cdktf's own would come and go with their users. */
  protected publish(outputs: Readonly<Record<string, unknown>>): void {
    for (const [name, value] of Object.entries(outputs)) {
      new TerraformOutput(this, `output-${name}`, { value, staticId: true }).overrideLogicalId(name);
    }
  }
}

function backendOf(stack: BaseStack, { aws }: Spec, home: StateHome): TerraformBackend {
  const path = statePath(home, stack.stackName);
  if (home.kind === "local") return new LocalBackend(stack, { path });
  const backend = new S3Backend(stack, {
    bucket: home.bucket,
    key: path,
    region: home.region,
    encrypt: true,
    profile: aws.profile,
    allowedAccountIds: aws.accountId ? [aws.accountId] : undefined,
    assumeRole: aws.assumeRoleArn ? { roleArn: aws.assumeRoleArn } : undefined,
  });
  backend.addOverride("use_lockfile", true);
  return backend;
}
