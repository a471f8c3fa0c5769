import { findUnmanaged } from "../drift/unmanaged";
import { UserError } from "../errors";
import { type Connection, ifExists, type KubernetesObject } from "../kubernetes";
import type { Resource } from "../state";
import { isForPeople } from "./access";
import type { Inventory } from "./inventory";

/** Something of the cluster that ekstack does not take, and never changes or deletes. */
export interface Left {
  readonly kind: string;
  readonly name: string;
  /** How to move it. */
  readonly advice: string;
}

const ADVICE: Readonly<Record<string, string>> = {
  "Auto Scaling group":
    "Add a group under nodeGroups and apply. Then drain this one's nodes, and delete it with its own tool.",
  "identity provider": "Disassociate it, and then add it as cluster.identityProvider.",
};
const KEYS: Readonly<Record<string, string>> = {
  "managed node group": "managedNodeGroups",
  "Fargate profile": "fargateProfiles",
  "EKS add-on": "eksAddons",
  "pod identity association": "serviceAccounts",
};

/** What EKS installs unasked, by the name of the add-on that would manage it. */
const BUILT_IN = {
  "vpc-cni": "daemonsets/aws-node",
  "kube-proxy": "daemonsets/kube-proxy",
  coredns: "deployments/coredns",
};

/** What is in AWS and will be in no state. `omitted` says why the config lacks a part, where that is known. */
export async function leftInAws(
  { aws, name }: Connection,
  inventory: Inventory,
  ours: readonly Resource[],
  omitted: ReadonlyMap<string, string>,
): Promise<Left[]> {
  const because = (key: string, fix: string): string => [omitted.get(key) ?? [], fix].flat().join(" ");
  const things = (await findUnmanaged(aws, name, ours)).map(({ kind, id }) => ({
    kind,
    name: id,
    advice: ADVICE[kind] ?? because(`${KEYS[kind]}.${id}`, `Add it under ${KEYS[kind]} and adopt again.`),
  }));
  const taken = new Set(ours.map(({ attributes }) => attributes.principal_arn));
  const ofEks = eksRoles(inventory);
  const entries = inventory.entries
    .filter(({ principalArn = "" }) => !taken.has(principalArn) && !ofEks.has(principalArn))
    .filter(({ principalArn }) => !principalArn?.includes(":role/aws-service-role/"))
    .map((entry) => ({
      kind: "access entry",
      name: entry.principalArn ?? "",
      advice: isForPeople(entry)
        ? because(entry.principalArn ?? "", "Add it under access and adopt again.")
        : "It is for nodes that are not ekstack's. Delete it after the last of them.",
    }));
  return [...things, ...entries];
}

/** The roles whose access EKS itself grants and takes away. */
function eksRoles({ groups, profiles, cluster }: Inventory): Set<string | undefined> {
  return new Set([
    ...groups.map(({ nodeRole }) => nodeRole),
    ...profiles.map(({ podExecutionRoleArn }) => podExecutionRoleArn),
    cluster.computeConfig?.nodeRoleArn,
  ]);
}

/** What is in Kubernetes. None of it is taken, so a cluster that is out of reach can still be adopted. */
export async function leftInCluster(connection: Connection, inventory: Inventory): Promise<Left[] | UserError> {
  try {
    const found = [builtIns(connection, inventory), releases(connection), mappings(connection, inventory)];
    return (await Promise.all(found)).flat();
  } catch (error) {
    if (error instanceof UserError) return error;
    throw error;
  }
}

async function builtIns({ kubernetes }: Connection, { addons }: Inventory): Promise<Left[]> {
  const unmanaged = Object.entries(BUILT_IN).filter(([name]) => !addons.some(({ addonName }) => addonName === name));
  const found = unmanaged.map(async ([name, path]) => {
    const advice = `No upgrade moves it. "${name}: true" under addons makes it an EKS add-on, over your edits.`;
    const object = await ifExists(kubernetes.get(`/apis/apps/v1/namespaces/kube-system/${path}`));
    return object ? { kind: "self-managed add-on", name, advice } : [];
  });
  return (await Promise.all(found)).flat();
}

async function releases({ kubernetes }: Connection): Promise<Left[]> {
  const secrets = await kubernetes.list("/api/v1/secrets", { labelSelector: "owner=helm,status!=superseded" });
  const names = new Set(secrets.map(({ metadata }) => `${metadata.namespace}/${metadata.labels?.name}`));
  const advice = "Keep it with Helm, or uninstall it and add it under addons or charts.";
  return [...names].sort().map((name) => ({ kind: "Helm release", name, advice }));
}

async function mappings({ kubernetes }: Connection, inventory: Inventory): Promise<Left[]> {
  if (inventory.cluster.accessConfig?.authenticationMode === "API") return [];
  const path = "/api/v1/namespaces/kube-system/configmaps/aws-auth";
  const map = await ifExists(kubernetes.get<KubernetesObject & { data?: Record<string, string> }>(path));
  // aws-auth leaves out a role's path.
  const short = (arn = ""): string => arn.replace(/\/.*\//, "/");
  // An access entry wins over a mapping.
  const covered = new Set([...eksRoles(inventory), ...inventory.entries.map((each) => each.principalArn)].map(short));
  const advice = "Add it under access, with the role's path, and apply. Then remove it from the ConfigMap.";
  return ["mapRoles", "mapUsers", "mapAccounts"]
    .flatMap((key) => principalsIn(map?.data?.[key] ?? ""))
    .filter((name) => !covered.has(short(name)))
    .map((name) => ({ kind: "aws-auth mapping", name, advice }));
}

/** The ARNs and account ids in one of aws-auth's lists, which people edit by hand and EKS reads leniently. */
function principalsIn(text: string): string[] {
  return text.match(/arn:[\w-]+:iam::\d{12}:[^\s"',}]+|(?<=^[\s"'[-]*)\d{12}/gm) ?? [];
}
