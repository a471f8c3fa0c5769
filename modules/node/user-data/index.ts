import type { Problem } from "../../shared/problems";
import { identityOf } from "../identity";
import type { NodeSettings } from "../schema";
import { al2023Problems, al2023UserData } from "./al2023";
import { bottlerocketProblems, bottlerocketUserData } from "./bottlerocket";
import type { Joining } from "./joining";

export type { Joining };

/** EC2's limit, before base64. */
const MOST_BYTES = 16 * 1024;

/** Stands for what only Terraform will know, each part a little longer than EKS makes it. */
const LONGEST_CLUSTER: Joining["cluster"] = {
  name: "x".repeat(100),
  endpoint: "x".repeat(100),
  certificateAuthority: "x".repeat(1600),
  serviceCidr: "x".repeat(43),
  dnsAddress: "x".repeat(39),
};

export function userDataOf(group: NodeSettings, joining?: Joining): string {
  return (group.os === "bottlerocket" ? bottlerocketUserData : al2023UserData)(group, joining);
}

export function* userDataProblems(group: NodeSettings): Iterable<Problem> {
  const problems = [...(group.os === "bottlerocket" ? bottlerocketProblems : al2023Problems)(group)];
  yield* problems;
  if (problems.length > 0) return;

  const bytes = userDataOf(group, { cluster: LONGEST_CLUSTER, ...identityOf("x".repeat(63), group) }).length;
  if (bytes > MOST_BYTES) {
    yield {
      path: (["userData", "bottlerocket", "kubelet"] as const).filter((key) => group[key]).slice(0, 1),
      message: `with what joins the cluster, the user data comes to ${bytes} bytes, and EC2 takes 16 KB (${MOST_BYTES}). Shorten it, or have it fetch the rest from S3.`,
    };
  }
}
