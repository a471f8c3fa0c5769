export type Partition = "aws" | "aws-cn" | "aws-us-gov";

export function partitionOf(region: string): Partition {
  if (region.startsWith("cn-")) return "aws-cn";
  return region.startsWith("us-gov-") ? "aws-us-gov" : "aws";
}

/** The ARN of a policy that AWS manages, such as `AmazonEKSClusterPolicy` or `service-role/...`. */
export function awsPolicyArn(region: string, name: string): string {
  return `arn:${partitionOf(region)}:iam::aws:policy/${name}`;
}

/** In China only some principals take the partition's suffix; those of EKS, among others, do not. */
const SUFFIXED_IN_CHINA: ReadonlySet<string> = new Set(["ec2", "logs"]);

/** The principal of a service, such as `eks`, `pods.eks` or `logs.eu-west-1`. */
export function servicePrincipal(region: string, service: string): string {
  const suffixed = partitionOf(region) === "aws-cn" && SUFFIXED_IN_CHINA.has(service.replace(`.${region}`, ""));
  return `${service}.amazonaws.com${suffixed ? ".cn" : ""}`;
}
