import { createHash } from "node:crypto";
import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { EKS } from "@aws-sdk/client-eks";
import type { Project } from "./project";

export interface KubernetesObject {
  readonly metadata: { name: string; namespace?: string; labels?: Record<string, string> };
  readonly spec?: Record<string, unknown>;
  readonly status?: { conditions?: { type: string; status: string }[] };
}

export function isReady({ status }: KubernetesObject): boolean {
  return status?.conditions?.some(({ type, status }) => type === "Ready" && status === "True") ?? false;
}

/** A token is good for 15 minutes. */
const TOKEN_REUSE_MS = 4 * 60_000;

/** The test's own way into a cluster. It reuses its token, since each new one costs a start of the aws CLI. */
export class Observer {
  private token?: { readonly value: string; readonly made: number };

  constructor(private readonly project: Project) {}

  async kubeconfig(): Promise<string> {
    const { name, dir, sdk } = this.project;
    const eks = new EKS(sdk);
    const { cluster } = await eks.describeCluster({ name }).finally(() => eks.destroy());
    const access = { server: cluster?.endpoint, "certificate-authority-data": cluster?.certificateAuthority?.data };
    const text = JSON.stringify({
      "current-context": name,
      contexts: [{ name, context: { cluster: name, user: name } }],
      clusters: [{ name, cluster: access }],
      users: [{ name, user: { token: await this.currentToken() } }],
    });
    // Named for its content and written once, since another kubectl may be reading the last one.
    const file = join(dir, `.kubeconfig-${createHash("sha256").update(text).digest("hex").slice(0, 8)}`);
    if (!existsSync(file)) writeFileSync(file, text, { mode: 0o600 });
    return file;
  }

  private async currentToken(): Promise<string> {
    if (!this.token || Date.now() - this.token.made > TOKEN_REUSE_MS) {
      const { project } = this;
      const answer = await project.aws<{ status: { token: string } }>(
        "eks",
        "get-token",
        "--cluster-name",
        project.name,
      );
      this.token = { value: answer.status.token, made: Date.now() };
    }
    return this.token.value;
  }
}
