/** Reads an instance's user data as nodeadm or Bottlerocket would. Throws what would keep the kubelet from starting. */
import { gunzipSync } from "node:zlib";
import type { V1Taint } from "@kubernetes/client-node";
import PostalMime from "postal-mime";
import { parse as parseToml } from "smol-toml";
import { parse as parseYaml } from "yaml";
import { z } from "zod";
import type { MachineImage } from "../world";

export interface Bootstrap {
  readonly clusterName: string;
  readonly endpoint: string;
  readonly certificateAuthority: string;
  /** Bottlerocket is not told it. */
  readonly serviceCidr?: string;
  readonly labels: Readonly<Record<string, string>>;
  readonly taints: readonly V1Taint[];
  readonly maxPods?: number;
}

export interface MimePart {
  readonly type: string;
  readonly content: string;
}

export const NODE_CONFIG_TYPE = "application/node.eks.aws";

const anyTable = z.record(z.string(), z.unknown());
const nodeConfig = z.object({
  apiVersion: z.literal("node.eks.aws/v1alpha1"),
  kind: z.literal("NodeConfig"),
  spec: z.strictObject({
    cluster: z
      .strictObject({
        name: z.string(),
        apiServerEndpoint: z.string(),
        certificateAuthority: z.string(),
        cidr: z.string(),
        id: z.string(),
        enableOutpost: z.boolean(),
      })
      .partial()
      .optional(),
    kubelet: z
      .strictObject({
        flags: z.array(z.string()),
        maxPodsExpression: z.string(),
        config: z.object({
          maxPods: z.int().optional(),
          clusterDNS: z.array(z.string()).optional(),
          registerWithTaints: z
            .array(z.object({ key: z.string(), value: z.string().optional(), effect: z.string() }))
            .optional(),
        }),
      })
      .partial()
      .optional(),
    containerd: anyTable.optional(),
    instance: anyTable.optional(),
    featureGates: anyTable.optional(),
  }),
});

const bottlerocket = z.strictObject({
  settings: z.object({
    kubernetes: z.object({
      "cluster-name": z.string(),
      "api-server": z.string(),
      "cluster-certificate": z.string(),
      "max-pods": z.int().optional(),
      "node-labels": z.record(z.string(), z.string()).default({}),
      "node-taints": z.record(z.string(), z.union([z.string(), z.array(z.string())])).default({}),
    }),
  }),
});

function check<T>(schema: z.ZodType<T>, value: unknown): T {
  const result = schema.safeParse(value);
  if (!result.success) throw new Error(`its user data is wrong: ${z.prettifyError(result.error).replace(/\s+/g, " ")}`);
  return result.data;
}

export const textOf = (userData: Buffer): string =>
  (userData[0] === 0x1f && userData[1] === 0x8b ? gunzipSync(userData) : userData).toString();

/** Undefined when the text is not a MIME multipart archive. */
export async function mimeParts(text: string): Promise<MimePart[] | undefined> {
  const { headers, attachments } = await PostalMime.parse(text, { attachmentEncoding: "utf8" });
  if (!headers.some(({ key, value }) => key === "content-type" && value.startsWith("multipart/"))) return undefined;
  return attachments.map(({ mimeType, content }) => ({ type: mimeType, content: String(content) }));
}

/** `key=value:Effect` or `key:Effect`. */
function parseTaint(text: string): V1Taint {
  const [, key, value, effect] = /^([^=:]+)(?:=([^=:]*))?:([^=:]+)$/.exec(text) ?? [];
  if (!key || !effect) throw new Error(`"${text}" is not a taint`);
  return { key, ...(value ? { value } : {}), effect };
}

async function readNodeConfig(text: string): Promise<Bootstrap> {
  const parts = (await mimeParts(text)) ?? [{ type: NODE_CONFIG_TYPE, content: text }];
  const specs = parts
    .filter(({ type }) => type === NODE_CONFIG_TYPE)
    .map(({ content }) => check(nodeConfig, parseYaml(content, { version: "1.1" })).spec);
  type Spec = (typeof specs)[number];
  const merged = <T extends object>(pick: (spec: Spec) => T | undefined): Partial<T> =>
    Object.assign({}, ...specs.map(pick));

  const { name, apiServerEndpoint, certificateAuthority, cidr } = merged((spec) => spec.cluster);
  if (!name || !apiServerEndpoint || !certificateAuthority || !cidr) {
    throw new Error("no NodeConfig gives all of the cluster's name, apiServerEndpoint, certificateAuthority and cidr");
  }
  const config = merged((spec) => spec.kubelet?.config);
  // nodeadm joins the flags into one variable, which systemd splits at white space.
  const flags = specs.flatMap((spec) => spec.kubelet?.flags ?? []).join(" ");
  const values = (flag: string): string[] =>
    [...flags.matchAll(new RegExp(`--${flag}[= ](\\S*)`, "g"))].map(([, value = ""]) => value.replace(/["']/g, ""));
  const items = (list: string): string[] => list.split(",").filter(Boolean);
  const label = (pair: string): [string, string] => {
    const [, key, value] = /^([^=]*)=(.*)$/.exec(pair) ?? [];
    if (key === undefined || value === undefined) throw new Error(`"${pair}" in --node-labels is not key=value`);
    return [key, value];
  };
  // Repeated label flags add up; of the others, the last one wins.
  const taints = values("register-with-taints").at(-1);
  const maxPods = values("max-pods").at(-1);
  return {
    clusterName: name,
    endpoint: apiServerEndpoint,
    certificateAuthority,
    serviceCidr: cidr,
    labels: Object.fromEntries(values("node-labels").flatMap(items).map(label)),
    taints: taints === undefined ? (config.registerWithTaints ?? []) : items(taints).map(parseTaint),
    maxPods: maxPods === undefined ? config.maxPods : Number(maxPods),
  };
}

function readBottlerocket(text: string): Bootstrap {
  const settings = check(bottlerocket, parseToml(text)).settings.kubernetes;
  return {
    clusterName: settings["cluster-name"],
    endpoint: settings["api-server"],
    certificateAuthority: settings["cluster-certificate"],
    labels: settings["node-labels"],
    taints: Object.entries(settings["node-taints"]).flatMap(([key, values]) =>
      [values].flat().map((value) => parseTaint(`${key}=${value}`)),
    ),
    maxPods: settings["max-pods"],
  };
}

export async function readUserData(os: MachineImage["os"], userData: Buffer): Promise<Bootstrap> {
  const text = textOf(userData);
  if (!text.trim()) throw new Error("it has no user data");
  return os === "bottlerocket" ? readBottlerocket(text) : readNodeConfig(text);
}
