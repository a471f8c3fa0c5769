import { readFileSync } from "node:fs";
import { delimiter } from "node:path";
import { parse } from "yaml";
import { ConfigError } from "../config/errors";

type Section = Readonly<Record<string, unknown>>;
type Named<Key extends string> = readonly ({ readonly name: string } & Readonly<Record<Key, Section | undefined>>)[];

interface Kubeconfig {
  readonly "current-context"?: string;
  readonly contexts?: Named<"context">;
  readonly clusters?: Named<"cluster">;
  readonly users?: Named<"user">;
}

/** What the provider's own settings replace. */
const REPLACED = /^(server|certificate-authority(-data)?|insecure-skip-tls-verify|extensions|exec)$/;

/**
 * Whatever it is told, the helm provider reads KUBE_CONFIG_PATHS, and adds the current context's credentials and proxy
 * to its settings. It then takes each refusal for a release that is gone, and drops that from the state.
 */
export function refuseAmbientKubeconfig(paths: string | undefined = process.env.KUBE_CONFIG_PATHS): void {
  const files = (paths ?? "").split(delimiter).filter(Boolean).map(read);
  const current = files.map((file) => file["current-context"]).find(Boolean);
  const { cluster, user } =
    files.flatMap((file) => file.contexts ?? []).find(({ name }) => name === current)?.context ?? {};
  const settings: Section = {
    ...files.flatMap((file) => file.clusters ?? []).find(({ name }) => name === cluster)?.cluster,
    ...files.flatMap((file) => file.users ?? []).find(({ name }) => name === user)?.user,
  };
  const taken = Object.keys(settings).filter((key) => !REPLACED.test(key));
  if ((settings.exec as Section | undefined)?.env) taken.push("exec.env");
  if (taken.length > 0) throw refusal(`take ${taken.join(" and ")} from its context "${current}"`);
}

function read(file: string): Kubeconfig {
  try {
    return parse(readFileSync(file, "utf8")) ?? {};
  } catch {
    throw refusal(`fail to read ${file}`);
  }
}

function refusal(harm: string): ConfigError {
  const message = `the helm provider would ${harm}, and so find the cluster unreachable. Unset this variable.`;
  return new ConfigError("KUBE_CONFIG_PATHS", [{ path: [], message }]);
}
