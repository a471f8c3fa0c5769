import { addressOf, type State } from "../state";

/**
 * Terraform taints what it was still waiting for when it was stopped, and would delete it to make it again. These are
 * whole once AWS has finished with them, and their deletion is refused or would end nodes, so they are kept instead.
 */
export function isRecoverable({ type }: { readonly type: string }): boolean {
  return ["aws_vpc", "aws_kms_key", "aws_iam_role", "aws_eks_cluster", "aws_autoscaling_group"].includes(type);
}

/** The addresses to untaint before the stack is applied. */
export function recoverableIn(state?: State): string[] {
  return (state?.resources ?? [])
    .filter(isRecoverable)
    .flatMap((entry) =>
      entry.instances.filter(({ status, deposed }) => status && !deposed).map((each) => addressOf(entry, each)),
    );
}
