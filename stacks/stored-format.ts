// The stored config's place and format. Clusters hold it for years: a change of meaning needs a new FORMAT.

export const STORED = { namespace: "ekstack-system", name: "config", format: "1" } as const;

/** The Terraform name of the namespace, the ConfigMap and the Secret. */
export const STORED_ID = "stored_config";

/** The ConfigMap's data. */
export type StoredSummary = {
  readonly format: string;
  readonly ekstackVersion: string;
  /** The config without its free-form parts. */
  readonly "config.json": string;
  /** The SHA-256 of each stack's resources. */
  readonly "checksums.json": string;
};

/** The Secret's one key. It holds the whole config, so that a reader never joins halves of two revisions. */
export const SECRET_KEYS = { plain: "config.json", gzipped: "config.json.gz" } as const;

/** The keys, at any depth, under which users write what they like, and so perhaps a secret. */
export const FREE_FORM_KEYS: ReadonlySet<string> = new Set([
  "values",
  "configuration",
  "manifests",
  "userData",
  "cloudConfig",
  "settings",
  "bottlerocket",
  "kubelet",
  "nodeClass",
  "nodePool",
  "files",
  "binaryFiles",
]);

/** What the ConfigMap has in place of a free-form part. */
const WITHHELD = "(in the Secret)";

export function withoutFreeForm(config: object): string {
  const isEmpty = (value: unknown): boolean => !value || (typeof value === "object" && Object.keys(value).length === 0);
  return JSON.stringify(config, (key, value) => (FREE_FORM_KEYS.has(key) && !isEmpty(value) ? WITHHELD : value), 1);
}

export function isStoredConfig(address: string): boolean {
  return address.endsWith(`.${STORED_ID}`);
}
