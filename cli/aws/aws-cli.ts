import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { UserError } from "../errors";

/** Terraform's Kubernetes providers and kubectl get their tokens from the aws CLI, and fail obscurely without it. */
export function requireAwsCli(path: string = process.env.PATH ?? ""): void {
  const names = process.platform === "win32" ? ["aws.exe", "aws.cmd"] : ["aws"];
  if (path.split(delimiter).some((folder) => names.some((name) => existsSync(join(folder, name))))) return;
  throw new UserError(
    "The aws CLI is not on your PATH, and Kubernetes tokens come from `aws eks get-token`. Install it: https://aws.amazon.com/cli/",
  );
}
