import type { Owner } from "../shared/interfaces";
import { awsPolicyArn, partitionOf } from "../shared/partition";
import { trustService } from "../shared/policy";
import type { RoleProps } from "../shared/role";

/** A role that only this cluster's profiles can assume. */
export function podExecutionRole({ name, region }: Owner, accountId: string): Pick<RoleProps, "trust" | "policyArns"> {
  const profiles = `arn:${partitionOf(region)}:eks:${region}:${accountId}:fargateprofile/${name}/*`;
  return {
    trust: [trustService(region, "eks-fargate-pods", { Condition: { ArnLike: { "aws:SourceArn": profiles } } })],
    policyArns: [awsPolicyArn(region, "AmazonEKSFargatePodExecutionRolePolicy")],
  };
}
