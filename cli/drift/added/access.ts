import { all, unless } from "../../aws";
import type { Connection } from "../../kubernetes";
import type { Resource } from "../../state";
import { addition, type Finding } from "../difference";

/** Access entries that someone added, and policies that someone gave ours. */
export async function addedAccess(connection: Connection, resources: readonly Resource[]): Promise<Finding[]> {
  const { aws, name: clusterName } = connection;
  const ofType = (type: string): Resource["attributes"][] =>
    resources.filter((each) => each.type === type).map(({ attributes }) => attributes);
  const entries = new Set(ofType("aws_eks_access_entry").map(({ principal_arn }) => principal_arn));
  const policies = new Set(
    ofType("aws_eks_access_policy_association").map((each) => `${each.principal_arn} ${each.policy_arn}`),
  );

  const addedTo = async (principalArn: string): Promise<Finding[]> => {
    const pages = aws.eks.paginateListAssociatedAccessPolicies({ clusterName, principalArn });
    const found = await unless(
      all(pages, (page) => page.associatedAccessPolicies),
      "ResourceNotFoundException",
    );
    return (found ?? [])
      .filter(({ policyArn }) => !policies.has(`${principalArn} ${policyArn}`))
      .map(({ policyArn }) => addition(`access entry ${principalArn}`, "access policy", policyArn));
  };

  const [principals, compute] = await Promise.all([
    all(aws.eks.paginateListAccessEntries({ clusterName }), (page) => page.accessEntries),
    rolesOfCompute(connection),
  ]);
  const findings = principals
    // EKS makes these entries itself.
    .filter((arn) => !arn.includes(":role/aws-service-role/") && !compute.has(arn))
    .map((arn) => (entries.has(arn) ? addedTo(arn) : [addition(`cluster ${clusterName}`, "access entry", arn)]));
  return (await Promise.all(findings)).flat();
}

/** The roles of the cluster's managed groups, Fargate profiles and Auto Mode, whoever made those. */
async function rolesOfCompute({ aws: { eks }, name: clusterName, cluster }: Connection): Promise<Set<unknown>> {
  const [groups, profiles] = await Promise.all([
    all(eks.paginateListNodegroups({ clusterName }), (page) => page.nodegroups),
    all(eks.paginateListFargateProfiles({ clusterName }), (page) => page.fargateProfileNames),
  ]);
  const roles = await Promise.all([
    ...groups.map(async (nodegroupName) => {
      return (await eks.describeNodegroup({ clusterName, nodegroupName })).nodegroup?.nodeRole;
    }),
    ...profiles.map(async (fargateProfileName) => {
      return (await eks.describeFargateProfile({ clusterName, fargateProfileName })).fargateProfile
        ?.podExecutionRoleArn;
    }),
  ]);
  return new Set([...roles, cluster.computeConfig?.nodeRoleArn]);
}
