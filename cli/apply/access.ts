import { UserError } from "../errors";
import { KubernetesUnreachable } from "../kubernetes";
import { changesOf, type Plan } from "../plan";

const ADMIN_POLICY = "AmazonEKSClusterAdminPolicy";

/** Whether an IAM principal is the caller. A session's ARN has its role's name but not its path, and names ignore case. */
export function isCaller(principalArn: string, callerArn: string): boolean {
  const identity = (arn: string): string => {
    const [, , , , account, resource = ""] = arn.toLowerCase().split(":");
    const [kind, ...path] = resource.split("/");
    return kind === "assumed-role" ? `${account} role ${path[0]}` : `${account} ${kind} ${path.at(-1)}`;
  };
  return identity(principalArn) === identity(callerArn);
}

/** Refuses a plan after which the caller could not manage what is inside the cluster. */
export async function checkAccess(plan: Plan): Promise<void> {
  const { admins, entries } = plan.spec.access;
  const { caller, connection } = plan.live;
  // What a group may do is up to the user's own role bindings, which a new cluster does not have.
  const able = entries.filter(
    ({ policies, kubernetesGroups }) =>
      policies.some(({ name, namespaces }) => name === ADMIN_POLICY && !namespaces) ||
      (connection && kubernetesGroups.length > 0),
  );
  if ([...admins, ...able.map(({ principalArn }) => principalArn)].some((arn) => isCaller(arn, caller.arn))) return;

  const losing = changesOf(plan, "aws_eks_access_entry", "aws_eks_access_policy_association").some(
    ({ action, before }) => action !== "create" && isCaller(String(before?.principal_arn), caller.arn),
  );
  if (losing) {
    throw new UserError(
      `access.admins: this would lock you (${caller.arn}) out of the cluster. Keep yourself there, or have one of the remaining admins apply it. Nothing was changed.`,
    );
  }
  if (await hasOtherAccess(plan)) return;
  throw new UserError(
    `access.admins: you are ${caller.arn}, who would have no access to the cluster, so its add-ons could not be deployed. Add that role or user, or set aws.assumeRoleArn to one of the admins. Nothing was changed.`,
  );
}

/** By an entry that is not ours, or through aws-auth. */
async function hasOtherAccess({ live }: Plan): Promise<boolean> {
  const review = live.connection?.kubernetes.create<{ status: { allowed: boolean } }>(
    "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews",
    { spec: { resourceAttributes: { verb: "*", group: "*", resource: "*" } } },
  );
  const answer = await review?.catch((error: unknown) => {
    if (!(error instanceof KubernetesUnreachable)) throw error;
  });
  return answer?.status.allowed === true;
}
