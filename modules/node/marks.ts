import type { Owner } from "../shared/interfaces";
import { digest } from "../shared/names";

// How the modules and the command line recognise a group and its state. Without cdktf.

/** On every node: its group's name. An adopted managed group has only EKS's `eks.amazonaws.com/nodegroup`. */
export const GROUP_LABEL = "ekstack.io/node-group";

/** The group's name, on its ASGs or its EKS node group, and on its instances. The cluster's is in `OWNER_TAG`. */
export const GROUP_TAG = "ekstack:node-group";

/**
 * A digest of all that makes a self-managed node what it is, tags aside. An ASG has the current one and an instance
 * the one that it was launched with: a node is out of date when the two differ.
 */
export const REVISION_TAG = "ekstack:revision";

/**
 * With the value "true" on any ASG of a group, takes the group out of service. Terraform then keeps this tag on
 * them all, their minimum at 0 and `AUTOSCALING_TAG` off. It leaves their maximum alone, so that a deploy in the
 * middle of a drain ends no node.
 */
export const DRAINED_TAG = "ekstack:drained";

/** With the value "true" and the effect NO_SCHEDULE, does so for a managed group: Terraform keeps it, and min at 0. */
export const DRAINED_TAINT = "ekstack.io/drained";

/** The cluster autoscaler leaves an ASG without this tag alone. Its value is "true". */
export const AUTOSCALING_TAG = "k8s.io/cluster-autoscaler/enabled";

/** On every ASG: the lifecycle hook that holds an instance while the termination handler drains it. */
export const TERMINATION_HOOK = "ekstack-drain";

/** In the asg_nodegroup stack, `terraform apply -replace` of this moves a self-managed group to the newest image. */
export function imageAddress(group: string): string {
  return `terraform_data.ami_${group}`;
}

/** What a managed group's name in EKS starts with, unless it has a `physicalName`. Terraform adds 26 characters. */
export function managedNamePrefix(cluster: Pick<Owner, "name" | "region">, group: string): string {
  return `${group.slice(0, 27)}-${digest([cluster.region, cluster.name, group])}-`;
}
