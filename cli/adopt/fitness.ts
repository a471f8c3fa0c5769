import type { Cluster } from "@aws-sdk/client-eks";
import { ADMIN_POLICY } from "../../modules/cluster/access-schema";
import { STATE_TAG } from "../../modules/shared/tags";
import { UserError } from "../errors";
import type { Connection } from "../kubernetes";
import { accessOf, isForPeople } from "./access";
import type { Inventory } from "./inventory";

/** The aws CLI's options that name this cluster's region and our credentials. */
function where({ aws }: Connection): string {
  const { region, profile } = aws.target;
  return `--region ${region}${profile ? ` --profile ${profile}` : ""}`;
}

/** Stops for a cluster that cannot be adopted as it is. */
export function refuseUnfit(connection: Connection): void {
  const { name, cluster } = connection;
  const lack = lackOf(cluster);
  if (lack) throw new UserError(`The cluster ${name} ${lack}, which ekstack does not manage.`);
  if (cluster.status !== "ACTIVE") {
    throw new UserError(`EKS says that the cluster ${name} is ${cluster.status}. Run this again when it is ACTIVE.`);
  }
  const state = cluster.tags?.[STATE_TAG];
  if (state) {
    throw new UserError(
      `ekstack made the cluster ${name}, and its state is at "${state}". "ekstack get config --name ${name} --region ${connection.aws.target.region}" prints its config.`,
    );
  }
  if ((cluster.accessConfig?.authenticationMode ?? "CONFIG_MAP") === "CONFIG_MAP") {
    throw new UserError(
      [
        `The cluster ${name} is in the authentication mode CONFIG_MAP, which has no access entries, and ekstack needs them.`,
        "This turns them on. aws-auth goes on working, but the change is one-way: it cannot be undone.",
        `  aws eks update-cluster-config --name ${name} ${where(connection)} --access-config authenticationMode=API_AND_CONFIG_MAP`,
        "When the update has finished, run adopt again.",
      ].join("\n"),
    );
  }
}

function lackOf({ outpostConfig, connectorConfig, remoteNetworkConfig }: Cluster): string | undefined {
  if (outpostConfig) return "is on an Outpost";
  if (connectorConfig) return "is only registered with EKS";
  return remoteNetworkConfig?.remoteNodeNetworks?.length ? "has networks for hybrid nodes" : undefined;
}

/** A config has at least one admin, and adoption may not add one. */
export function requireAdmin(connection: Connection, { entries }: Inventory): void {
  const { admins } = accessOf(entries.filter(isForPeople));
  if (Array.isArray(admins) && admins.length > 0) return;
  const flags = `--cluster-name ${connection.name} ${where(connection)} --principal-arn ROLE_ARN`;
  const policy = `arn:${connection.caller.partition}:eks::aws:cluster-access-policy/${ADMIN_POLICY}`;
  throw new UserError(
    [
      `No access entry of ${connection.name} is a cluster admin, and ekstack needs one to deploy as. Make it, and run adopt again:`,
      `  aws eks create-access-entry ${flags}`,
      `  aws eks associate-access-policy ${flags} --policy-arn ${policy} --access-scope type=cluster`,
    ].join("\n"),
  );
}
