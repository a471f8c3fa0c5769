import type { Spec } from "../../config/spec";
import { Aws, checkAccount } from "../aws";
import { UserError } from "../errors";
import { type Connection, findCluster, KubernetesUnreachable, kubernetesFor } from "../kubernetes";
import type { Live } from "./changes";

/** Checks the credentials, with plainer errors than Terraform's, and finds the cluster. */
export async function lookAtCluster(spec: Spec, aws: Aws = Aws.for(spec)): Promise<Live> {
  const { name } = spec;
  const caller = await checkAccount(aws);
  const cluster = await findCluster(aws, name);
  if (!cluster) return { aws, caller };
  if (cluster.status === "FAILED") {
    throw new UserError(
      `EKS failed to create the cluster "${name}". Delete it with "aws eks delete-cluster --name ${name} --region ${spec.region}", then apply again.`,
    );
  }
  if (cluster.status !== "ACTIVE" && cluster.status !== "UPDATING") {
    throw new UserError(
      `The cluster "${name}" is ${cluster.status}, so it cannot be planned yet. Try again when EKS is done.`,
    );
  }
  return { aws, caller, connection: { name, aws, caller, cluster, kubernetes: kubernetesFor(aws, cluster, caller) } };
}

/** Why the Kubernetes API does not serve the caller, if it does not. */
export function whyUnreachable({ kubernetes }: Connection): Promise<string | undefined> {
  return kubernetes.get("/api").then(
    () => undefined,
    (error: unknown) => {
      if (error instanceof KubernetesUnreachable) return error.message;
      throw error;
    },
  );
}
