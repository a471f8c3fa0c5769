/** A Terraform state file, format 4. */
export interface State {
  readonly version: number;
  readonly terraform_version?: string;
  readonly serial?: number;
  readonly lineage?: string;
  readonly outputs?: Readonly<Record<string, { readonly value: unknown }>>;
  readonly resources?: readonly StateEntry[];
}

/** One block of the configuration, with the objects that it stands for. */
export interface StateEntry {
  readonly mode: "managed" | "data";
  readonly type: string;
  readonly name: string;
  readonly provider: string;
  readonly instances: readonly StateInstance[];
}

export interface StateInstance {
  readonly index_key?: string | number;
  /** Its creation did not finish. */
  readonly status?: "tainted";
  /** It has been replaced, and is still to be deleted. */
  readonly deposed?: string;
  readonly attributes: Attributes;
  readonly dependencies?: readonly string[];
}

export type Attributes = Readonly<Record<string, unknown>>;

export interface Resource {
  readonly address: string;
  readonly type: string;
  readonly attributes: Attributes;
}

export function outputsOf(state?: State): Record<string, unknown> {
  return Object.fromEntries(Object.entries(state?.outputs ?? {}).map(([name, { value }]) => [name, value]));
}

/** What the state manages: all of it, or one type. */
export function resourcesOf(state?: State, type?: string): Resource[] {
  return (state?.resources ?? [])
    .filter((entry) => entry.mode === "managed" && entry.type === (type ?? entry.type))
    .flatMap((entry) =>
      entry.instances
        .filter(({ deposed }) => !deposed)
        .map((instance) => ({
          address: addressOf(entry, instance),
          type: entry.type,
          attributes: instance.attributes,
        })),
    );
}

export function addressOf({ type, name }: StateEntry, { index_key: key }: StateInstance): string {
  return `${type}.${name}${key === undefined ? "" : `[${JSON.stringify(key)}]`}`;
}

/** Whether resources of this type are inside the cluster, and so out of reach when its API is. */
export function isInCluster({ type }: { readonly type: string }): boolean {
  return /^(kubernetes|helm)_/.test(type);
}
