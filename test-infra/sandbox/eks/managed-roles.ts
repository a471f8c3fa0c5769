/** EKS lets the roles of managed node groups and Fargate profiles into a cluster by itself, and out again. */
import type { V1ConfigMap } from "@kubernetes/client-node";
import { stringify } from "yaml";
import { type Mapping, parseAwsAuth, withoutPath } from "../kubernetes/access";
import { addEntry, NODE_IDENTITIES } from "./access-entries";
import type { RunningCluster } from "./state";

/** The type of access entry for each role. */
function managedRoles({ nodegroups, fargateProfiles }: RunningCluster): Map<string, string> {
  const roles = new Map<string, string>();
  for (const { nodegroup } of nodegroups.values()) roles.set(nodegroup.nodeRole ?? "", "EC2_LINUX");
  for (const { profile } of fargateProfiles.values()) roles.set(profile.podExecutionRoleArn ?? "", "FARGATE_LINUX");
  return roles;
}

async function editAwsAuth(
  { cluster, kubernetes }: RunningCluster,
  edit: (now: Mapping[]) => Mapping[],
): Promise<void> {
  if (cluster.accessConfig?.authenticationMode === "API") return;
  const current = await kubernetes.client.get<V1ConfigMap>("/api/v1/namespaces/kube-system/configmaps/aws-auth");
  const mappings = edit(parseAwsAuth({ mapRoles: current?.data?.mapRoles ?? "[]" }));
  if (!current && mappings.length === 0) return;
  await kubernetes.client.apply<V1ConfigMap>({
    apiVersion: "v1",
    kind: "ConfigMap",
    metadata: { name: "aws-auth", namespace: "kube-system" },
    data: { mapRoles: stringify(mappings, { aliasDuplicateObjects: false }) },
  });
}

export async function admitManagedRoles(record: RunningCluster): Promise<void> {
  const roles = [...managedRoles(record)];
  if (record.cluster.accessConfig?.authenticationMode !== "CONFIG_MAP") {
    for (const [principalArn, type] of roles) {
      if (!record.accessEntries.has(principalArn)) addEntry(record, { principalArn, type });
    }
  }
  const wanted = roles.map(([arn, type]) => ({
    rolearn: withoutPath(arn),
    username: NODE_IDENTITIES[type]?.username,
    groups: NODE_IDENTITIES[type]?.kubernetesGroups,
  }));
  await editAwsAuth(record, (now) => [...now, ...wanted.filter((a) => !now.some((b) => a.rolearn === b.rolearn))]);
}

/** With its last managed user gone, the role is shut out, whoever made its entry and whatever else runs on it. */
export async function dismissManagedRole(record: RunningCluster, arn: string): Promise<void> {
  if (managedRoles(record).has(arn)) return;
  record.accessEntries.delete(arn);
  record.kubernetes.wake();
  await editAwsAuth(record, (now) => now.filter(({ rolearn }) => rolearn !== withoutPath(arn)));
}
