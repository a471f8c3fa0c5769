import { kubernetesClusterTag } from "../../modules/shared/node-tags";
import { type Aws, all, tagMap } from "../aws";
import type { Thing } from "../destroy/leftover";
import type { Resource } from "../state";

/** The kinds that EKS will not delete a cluster under. */
export const EKS_COMPUTE = ["managed node group", "Fargate profile"] as const;

/** What is attached to the cluster, but is in none of our states. */
export async function findUnmanaged(aws: Aws, clusterName: string, resources: readonly Resource[]): Promise<Thing[]> {
  const { eks, autoScaling } = aws;
  const Filters = [{ Name: "tag-key", Values: [kubernetesClusterTag({ name: clusterName })] }];
  const [managedGroups, profiles, addons, associations, providers, groups] = await Promise.all([
    all(eks.paginateListNodegroups({ clusterName }), (page) => page.nodegroups),
    all(eks.paginateListFargateProfiles({ clusterName }), (page) => page.fargateProfileNames),
    all(eks.paginateListAddons({ clusterName }), (page) => page.addons),
    all(eks.paginateListPodIdentityAssociations({ clusterName }), (page) => page.associations),
    all(eks.paginateListIdentityProviderConfigs({ clusterName }), (page) => page.identityProviderConfigs),
    all(autoScaling.paginateDescribeAutoScalingGroups({ Filters }), (page) => page.AutoScalingGroups),
  ]);

  const others = (
    kind: string,
    names: string[],
    type: string,
    nameIn: (ours: Resource["attributes"]) => unknown,
  ): Thing[] => {
    const ours = new Set(resources.filter((each) => each.type === type).map(({ attributes }) => nameIn(attributes)));
    return names.filter((name) => !ours.has(name)).map((id) => ({ kind, id }));
  };
  // A managed group's Auto Scaling group, and an add-on's association, go with their owners.
  const selfManaged = groups.filter(({ Tags }) => !("eks:nodegroup-name" in tagMap(Tags)));
  const accounts = associations.filter(({ ownerArn }) => !ownerArn);
  return [
    ...others(EKS_COMPUTE[0], managedGroups, "aws_eks_node_group", (ours) => ours.node_group_name),
    ...others(EKS_COMPUTE[1], profiles, "aws_eks_fargate_profile", (ours) => ours.fargate_profile_name),
    ...others(
      "Auto Scaling group",
      selfManaged.map((group) => group.AutoScalingGroupName ?? ""),
      "aws_autoscaling_group",
      (ours) => ours.name,
    ),
    ...others("EKS add-on", addons, "aws_eks_addon", (ours) => ours.addon_name),
    ...others(
      "pod identity association",
      accounts.map(({ namespace, serviceAccount }) => `${namespace}/${serviceAccount}`),
      "aws_eks_pod_identity_association",
      (ours) => `${ours.namespace}/${ours.service_account}`,
    ),
    ...others(
      "identity provider",
      providers.map(({ name = "" }) => name),
      "aws_eks_identity_provider_config",
      (ours) => String(ours.id).split(":")[1],
    ),
  ];
}
