import { DataAwsCallerIdentity } from "@cdktf/provider-aws/lib/data-aws-caller-identity";
import { IamInstanceProfile } from "@cdktf/provider-aws/lib/iam-instance-profile";
import type { ITerraformDependable } from "cdktf";
import { Construct } from "constructs";
import { podExecutionRole } from "../fargate_profile/role";
import type { Owner, Roles } from "../shared/interfaces";
import { physicalName } from "../shared/names";
import { nodePolicyArns } from "../shared/node-policies";
import { takeOwner } from "../shared/owner";
import { awsPolicyArn } from "../shared/partition";
import { trustService } from "../shared/policy";
import { parseProps } from "../shared/problems";
import { Role, type RoleProps, roleNameOf } from "../shared/role";
import { tagsOf } from "../shared/tags";
import { literal } from "../shared/text";
import type { IamProps } from "./props";
import { type IamSettings, iamSchema, ROLE_PURPOSES } from "./schema";

type RoleKey = keyof typeof ROLE_PURPOSES;

const AUTO_MODE_POLICIES = ["Compute", "BlockStorage", "LoadBalancing", "Networking"].map(
  (part) => `AmazonEKS${part}Policy`,
);

/** The roles of one cluster: one for its control plane, and one for each kind of node. */
export class Iam extends Construct implements Roles {
  /** The roles that were made, by the prop that would name an existing one. */
  readonly roles: Partial<Record<RoleKey, Role>> = {};
  readonly clusterRoleArn: string;
  readonly nodeRoleArn?: string;
  readonly nodeInstanceProfile?: string;
  readonly managedNodeRoleArn?: string;
  readonly fargateRoleArn?: string;
  readonly autoModeNodeRoleArn?: string;
  readonly dependencies: ITerraformDependable[] = [];
  private readonly owner: Owner;
  private readonly settings: IamSettings;

  constructor(scope: Construct, id: string, props: IamProps) {
    super(scope, id);
    const [owner, { nodeKinds = ["self-managed", "managed", "fargate"], ...rest }] = takeOwner(this, props);
    this.owner = owner;
    this.settings = parseProps(this, iamSchema, rest);
    const { region } = owner;
    const managed = (...names: string[]): string[] => names.map((name) => awsPolicyArn(region, name));
    const autoMode = nodeKinds.includes("auto-mode");

    this.clusterRoleArn = this.roleArn("clusterRoleArn", () => ({
      name: this.settings.clusterRoleName,
      trust: [trustService(region, "eks", { Action: ["sts:AssumeRole", "sts:TagSession"] })],
      policyArns: [
        ...managed("AmazonEKSClusterPolicy", ...(autoMode ? AUTO_MODE_POLICIES : [])),
        ...this.settings.clusterPolicyArns,
      ],
    }));
    const node = {
      trust: [trustService(region, "ec2")],
      policyArns: [...nodePolicyArns(region), ...this.settings.nodePolicyArns],
    };
    if (nodeKinds.includes("self-managed")) {
      this.nodeRoleArn = this.roleArn("nodeRoleArn", () => node);
      this.nodeInstanceProfile = this.settings.nodeInstanceProfile ?? this.addInstanceProfile(this.nodeRoleArn).name;
    }
    if (nodeKinds.includes("managed")) this.managedNodeRoleArn = this.roleArn("managedNodeRoleArn", () => node);
    if (nodeKinds.includes("fargate")) {
      this.fargateRoleArn = this.roleArn("fargateRoleArn", () =>
        podExecutionRole(owner, new DataAwsCallerIdentity(this, "account").accountId),
      );
    }
    if (autoMode) {
      this.autoModeNodeRoleArn = this.roleArn("autoModeNodeRoleArn", () => ({
        trust: node.trust,
        policyArns: managed("AmazonEKSWorkerNodeMinimalPolicy", "AmazonEC2ContainerRegistryPullOnly"),
      }));
    }
  }

  private roleArn(key: RoleKey, define: () => Omit<RoleProps, "owner" | "purpose">): string {
    const existing = this.settings[key];
    if (existing) return literal(existing);
    const purpose = ROLE_PURPOSES[key];
    const role = new Role(this, purpose, { owner: this.owner, purpose: [purpose], ...define() });
    this.roles[key] = role;
    this.dependencies.push(...role.dependencies);
    return role.arn;
  }

  private addInstanceProfile(roleArn: string): IamInstanceProfile {
    const { owner } = this;
    const path = owner.roleSettings?.path;
    return (
      this.roles.nodeRoleArn?.addInstanceProfile() ??
      new IamInstanceProfile(this, "existing-node-profile", {
        name: physicalName("role", owner, "existing-node"),
        path: path && literal(path),
        role: roleNameOf(roleArn),
        tags: tagsOf(owner),
      })
    );
  }
}
