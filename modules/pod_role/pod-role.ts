import { EksPodIdentityAssociation } from "@cdktf/provider-aws/lib/eks-pod-identity-association";
import type { ITerraformDependable } from "cdktf";
import { Construct } from "constructs";
import type { ControlPlane, Tags } from "../shared/interfaces";
import { partitionOf } from "../shared/partition";
import { type Statement, trustService } from "../shared/policy";
import { parseProps } from "../shared/problems";
import { Role } from "../shared/role";
import { tagsOf } from "../shared/tags";
import { namespacedName, type PodRoleSettings, podRoleSchema, splitName } from "./schema";

export interface PodRoleProps {
  readonly cluster: ControlPlane;
  /** `namespace/name`. Known at synth. The ServiceAccount itself is not made here. */
  readonly serviceAccount: string;
  /** @default none */
  readonly policyArns?: readonly string[];
  /** @default no inline policy */
  readonly statements?: readonly Statement[];
  /**
   * Bind the role by IRSA, which is the only way on Fargate. The ServiceAccount then needs `annotations`.
   * @default Pod Identity
   */
  readonly irsa?: boolean;
  /**
   * An existing role, which is bound and never changed.
   * @default a role is made
   */
  readonly roleArn?: string;
  /** @default made from the cluster's name and the service account's */
  readonly roleName?: string;
  /**
   * A role, often in another account, that Pod Identity goes on to assume.
   * @default none
   */
  readonly targetRoleArn?: string;
  /** @default false */
  readonly disableSessionTags?: boolean;
  /** @default the cluster's tags alone */
  readonly tags?: Tags;
  /**
   * Set false for an EKS add-on, which makes its Pod Identity association itself.
   * @default true
   */
  readonly associate?: boolean;
}

const ASSUME = ["sts:AssumeRole", "sts:TagSession"];

/** An AWS role for the pods of one service account, which no other account or cluster can assume. */
export class PodRole extends Construct {
  readonly arn: string;
  /** For the ServiceAccount. Pod Identity needs none. */
  readonly annotations: Readonly<Record<string, string>>;
  /** Unless the role is an existing one. */
  readonly role?: Role;
  readonly association?: EksPodIdentityAssociation;
  /** Pods are given their role as they start, so they must wait for these. */
  readonly dependencies: ITerraformDependable[] = [];

  constructor(scope: Construct, id: string, { cluster, serviceAccount, associate = true, ...rest }: PodRoleProps) {
    super(scope, id);
    const settings = parseProps(this, podRoleSchema, rest);
    const { namespace, name } = splitName(parseProps(this, namespacedName, serviceAccount));
    const { irsa, targetRoleArn, disableSessionTags } = settings;
    const owner = { ...cluster, tags: { ...cluster.tags, ...settings.tags } };

    if (settings.roleArn) {
      this.arn = settings.roleArn;
    } else {
      const chained = targetRoleArn ? [{ Action: ASSUME, Resource: targetRoleArn }] : [];
      this.role = new Role(this, "role", {
        owner,
        purpose: ["pod", namespace, name],
        name: settings.roleName,
        trust: [irsa ? irsaTrust(cluster, namespace, name) : podIdentityTrust(cluster, namespace, name, settings)],
        policyArns: settings.policyArns,
        statements: [...(settings.statements ?? []), ...chained],
      });
      this.arn = this.role.arn;
      this.dependencies.push(this.role.resource, ...this.role.dependencies);
    }

    this.annotations = irsa ? { "eks.amazonaws.com/role-arn": this.arn } : {};
    if (irsa || !associate) return;
    const tags = tagsOf(owner);
    this.association = new EksPodIdentityAssociation(this, "association", {
      clusterName: cluster.id,
      namespace,
      serviceAccount: name,
      roleArn: this.arn,
      targetRoleArn,
      disableSessionTags,
      // To this resource an empty map differs from none, which is what an import finds.
      tags: Object.keys(tags).length > 0 ? tags : undefined,
    });
    this.dependencies.push(this.association);
  }
}

function podIdentityTrust(cluster: ControlPlane, namespace: string, name: string, role: PodRoleSettings): Statement {
  const StringEquals: Record<string, string> = role.disableSessionTags
    ? { "aws:SourceArn": cluster.arn }
    : {
        "aws:RequestTag/eks-cluster-arn": cluster.arn,
        "aws:RequestTag/kubernetes-namespace": namespace,
        "aws:RequestTag/kubernetes-service-account": name,
      };
  return trustService(cluster.region, "pods.eks", { Action: ASSUME, Condition: { StringEquals } });
}

function irsaTrust({ region, accountId, oidcIssuer }: ControlPlane, namespace: string, name: string): Statement {
  return {
    Principal: { Federated: `arn:${partitionOf(region)}:iam::${accountId}:oidc-provider/${oidcIssuer}` },
    Action: "sts:AssumeRoleWithWebIdentity",
    Condition: {
      StringEquals: {
        [`${oidcIssuer}:aud`]: "sts.amazonaws.com",
        [`${oidcIssuer}:sub`]: `system:serviceaccount:${namespace}:${name}`,
      },
    },
  };
}
