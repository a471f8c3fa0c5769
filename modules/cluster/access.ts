import { EksAccessEntry } from "@cdktf/provider-aws/lib/eks-access-entry";
import { EksAccessPolicyAssociation } from "@cdktf/provider-aws/lib/eks-access-policy-association";
import type { TerraformResource } from "cdktf";
import { Construct } from "constructs";
import type { Owner } from "../shared/interfaces";
import { partitionOf } from "../shared/partition";
import { tagsOf } from "../shared/tags";
import { literal } from "../shared/text";
import { hasToken } from "../shared/token";
import { type AccessSettings, grantsOf } from "./access-schema";

interface AccessProps {
  readonly owner: Owner;
  readonly clusterName: string;
  readonly settings: AccessSettings;
}

/** One access entry for each principal, however many times the settings name it. */
export class Access extends Construct {
  readonly resources: TerraformResource[] = [];

  constructor(scope: Construct, id: string, { owner, clusterName, settings }: AccessProps) {
    super(scope, id);
    let unknown = 0;
    for (const { principalArn, policies, kubernetesGroups, username, tags } of grantsOf(settings)) {
      // Only an ARN that is unknown at synth has to be keyed by its position.
      const key = hasToken(principalArn) ? `principal-${unknown++}` : principalArn.replace(/^.*?::(\d+):/, "$1-");
      const principal = new Construct(this, key);
      const entry = new EksAccessEntry(principal, "Resource", {
        clusterName,
        principalArn: literal(principalArn),
        kubernetesGroups: kubernetesGroups.map(literal),
        userName: username ? literal(username) : owner.adopted ? undefined : defaultUsername(principalArn),
        tags: tagsOf(owner, tags),
      });
      const associations = policies.map(
        ({ name, namespaces }) =>
          new EksAccessPolicyAssociation(principal, name, {
            clusterName,
            principalArn: entry.principalArn,
            policyArn: `arn:${partitionOf(owner.region)}:eks::aws:cluster-access-policy/${name}`,
            accessScope: namespaces ? { type: "namespace", namespaces } : { type: "cluster" },
          }),
      );
      this.resources.push(entry, ...associations);
    }
  }
}

/** What EKS would choose. Left out, a name that was once set would stay, with its role bindings. */
function defaultUsername(arn: string): string | undefined {
  if (hasToken(arn)) return undefined;
  return literal(arn.replace(/:iam::(\d+):role\/(?:.*\/)?(.+)/, ":sts::$1:assumed-role/$2/{{SessionName}}"));
}
