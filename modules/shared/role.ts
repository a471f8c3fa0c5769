import { IamInstanceProfile } from "@cdktf/provider-aws/lib/iam-instance-profile";
import { IamRole } from "@cdktf/provider-aws/lib/iam-role";
import { IamRolePolicy } from "@cdktf/provider-aws/lib/iam-role-policy";
import { IamRolePolicyAttachment } from "@cdktf/provider-aws/lib/iam-role-policy-attachment";
import { Fn, type ITerraformDependable } from "cdktf";
import { Construct } from "constructs";
import type { Owner } from "./interfaces";
import { physicalName } from "./names";
import { policyDocument, type Statement } from "./policy";
import { tagsOf } from "./tags";
import { literal } from "./text";
import { hasToken } from "./token";

export interface RoleProps {
  readonly owner: Owner;
  /** What the role is for, such as `["addon", "vpc-cni"]`. Part of its name, so unique in the cluster. */
  readonly purpose: readonly string[];
  readonly trust: readonly Statement[];
  /** @default made from the cluster's name and the purpose */
  readonly name?: string;
  /** @default none */
  readonly policyArns?: readonly string[];
  /** @default no inline policy */
  readonly statements?: readonly Statement[];
}

/** Every role of every module is one of these, so each gets the cluster's path, boundary and tags. */
export class Role extends Construct {
  readonly resource: IamRole;
  /** Its policies: what uses the role waits for them, and lets go of it before they are removed. */
  readonly dependencies: ITerraformDependable[] = [];

  constructor(
    scope: Construct,
    id: string,
    private readonly props: RoleProps,
  ) {
    super(scope, id);
    const { owner } = props;
    const path = owner.roleSettings?.path;
    this.resource = new IamRole(this, "Resource", {
      name: props.name ?? physicalName("role", owner, ...props.purpose),
      path: path && literal(path),
      permissionsBoundary: owner.roleSettings?.permissionsBoundaryArn,
      assumeRolePolicy: policyDocument(props.trust),
      tags: tagsOf(owner),
    });

    const role = this.resource.name;
    const arns = [...new Set(props.policyArns)];
    const unknown = arns.filter(hasToken);
    for (const arn of arns) {
      // Only an ARN that is unknown at synth has to be keyed by its position.
      const key = hasToken(arn) ? `policy-${unknown.indexOf(arn)}` : arn.replace(/^.*?::(\w+):policy\//, "$1-");
      this.dependencies.push(new IamRolePolicyAttachment(this, key, { role, policyArn: literal(arn) }));
    }
    if (props.statements?.length) {
      const policy = policyDocument(props.statements);
      this.dependencies.push(new IamRolePolicy(this, "inline", { role, name: "ekstack", policy }));
    }
  }

  get arn(): string {
    return this.resource.arn;
  }

  /** An instance profile of the same name, which is ready once the role has its policies. */
  addInstanceProfile(): IamInstanceProfile {
    return new IamInstanceProfile(this, "profile", {
      name: this.resource.name,
      path: this.resource.pathInput,
      role: this.resource.name,
      tags: tagsOf(this.props.owner),
      dependsOn: [...this.dependencies],
    });
  }
}

/** The name in a role's ARN, which may be a token. */
export function roleNameOf(arn: string): string {
  return hasToken(arn) ? Fn.element(Fn.reverse(Fn.split("/", arn)), 0) : arn.slice(arn.lastIndexOf("/") + 1);
}
