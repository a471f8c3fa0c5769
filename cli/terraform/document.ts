export const STACK_FILE = "cdk.tf.json";

export type Block = Record<string, unknown>;
/** By type, then by name. */
export type Blocks = Record<string, Record<string, Block>>;

/** A Terraform configuration in its JSON form, as in `cdk.tf.json`. */
export interface Document {
  terraform?: Block;
  provider?: Record<string, unknown>;
  variable?: Record<string, Block>;
  locals?: Block;
  resource?: Blocks;
  data?: Blocks;
  ephemeral?: Blocks;
  module?: Record<string, Block>;
  output?: Record<string, Block>;
  import?: { to: string; id: string; for_each?: string }[];
  moved?: { from: string; to: string }[];
}

export function typesIn({ resource, data, ephemeral }: Document): string[] {
  return Object.keys({ ...resource, ...data, ...ephemeral });
}

/** Each block with its address, less `data.` for a data source. */
export function blocksIn(blocks: Blocks = {}): { address: string; type: string; block: Block }[] {
  return Object.entries(blocks).flatMap(([type, named]) =>
    Object.entries(named).map(([name, block]) => ({ address: `${type}.${name}`, type, block })),
  );
}

/** Terraform refuses a kind of block with none in it. */
export function withoutEmpty(document: Document): Document {
  return Object.fromEntries(Object.entries(document).filter(([, blocks]) => Object.keys(blocks ?? {}).length > 0));
}
