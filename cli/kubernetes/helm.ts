import { gunzipSync, gzipSync } from "node:zlib";
import type { Kubernetes } from "./client";

/** One revision of a release, as Helm keeps it in a Secret. */
export interface Revision {
  readonly name: string;
  readonly namespace: string;
  readonly version: number;
  readonly info: { readonly status: string; readonly description?: string; readonly last_deployed?: string };
  readonly chart: { readonly metadata: { readonly name: string; readonly version: string } };
  /** The values that it was given. */
  readonly config?: Record<string, unknown>;
  readonly manifest?: string;
}

const secretsOf = (namespace: string): string => `/api/v1/namespaces/${namespace}/secrets`;
const secretName = ({ name, version }: Revision): string => `sh.helm.release.v1.${name}.v${version}`;

/** A release's revisions, newest first. */
export async function readHistory(kubernetes: Kubernetes, namespace: string, name: string): Promise<Revision[]> {
  const secrets = await kubernetes.list<{ data: { release: string } }>(secretsOf(namespace), {
    labelSelector: `owner=helm,name=${name}`,
  });
  // Helm encodes it once, and the Secret again.
  const decode = (data: string): Revision =>
    JSON.parse(gunzipSync(Buffer.from(Buffer.from(data, "base64").toString(), "base64")).toString());
  return secrets.map(({ data }) => decode(data.release)).sort((a, b) => b.version - a.version);
}

/** Records what `helm rollback` would, so that Helm's next upgrade starts from the objects as they now are. */
export async function recordRollback(kubernetes: Kubernetes, history: Revision[], to: Revision): Promise<void> {
  const info = {
    status: "deployed",
    description: `Rollback to ${to.version}`,
    last_deployed: new Date().toISOString(),
  };
  const next = { ...to, version: (history[0]?.version ?? 0) + 1, info: { ...to.info, ...info } };
  await kubernetes.create(secretsOf(to.namespace), asSecret(next));
  for (const old of history) if (old.info.status === "deployed") await setStatus(kubernetes, old, "superseded");
}

export async function setStatus(kubernetes: Kubernetes, revision: Revision, status: string): Promise<void> {
  const secret = asSecret({ ...revision, info: { ...revision.info, status } });
  await kubernetes.patch(`${secretsOf(revision.namespace)}/${secretName(revision)}`, secret);
}

function asSecret(revision: Revision): object {
  const { name, version, info } = revision;
  return {
    metadata: {
      name: secretName(revision),
      labels: { owner: "helm", name, status: info.status, version: String(version) },
    },
    type: "helm.sh/release.v1",
    stringData: { release: gzipSync(JSON.stringify(revision)).toString("base64") },
  };
}
