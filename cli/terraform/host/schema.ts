// The AWS provider describes some 2,200 types, and Terraform takes over a second to read that on every run.
// These functions work on the plugin protocol's protobuf, whose field numbers are the same in versions 5 and 6.

/** The maps by type name: resources, data sources, ephemeral resources, list resources and actions. */
const BY_TYPE: ReadonlySet<number> = new Set([2, 3, 8, 9, 11]);
const CAPABILITIES = 6;
const SCHEMA_IS_OPTIONAL = 2;

/** The schema of these types alone, each byte for byte as the provider gave it. */
export function onlyTypes(schema: Buffer, types: ReadonlySet<string>, maps: ReadonlySet<number> = BY_TYPE): Buffer {
  const isWanted = ({ number, value }: Field): boolean =>
    !maps.has(number) || types.has(String(fieldOf(value, 1) ?? ""));
  return Buffer.concat([...fieldsOf(schema)].filter(isWanted).map(({ bytes }) => bytes));
}

/** The same for GetResourceIdentitySchemas.Response. */
export function onlyIdentities(schemas: Buffer, types: ReadonlySet<string>): Buffer {
  return onlyTypes(schemas, types, new Set([1]));
}

/** Whether the provider says that it works without having been asked for its schema. */
export function mayBeCached(schema: Buffer): boolean {
  const capabilities = fieldOf(schema, CAPABILITIES);
  return capabilities !== undefined && fieldOf(capabilities, SCHEMA_IS_OPTIONAL)?.[0] === 1;
}

/** The provider block's values in a ConfigureProvider.Request. The rest of it differs between a plan and an apply. */
export function configurationIn(request: Buffer): string {
  return fieldOf(request, 2)?.toString("base64") ?? "";
}

interface Field {
  readonly number: number;
  readonly value: Buffer;
  /** With its tag and length. */
  readonly bytes: Buffer;
}

function fieldOf(message: Buffer, number: number): Buffer | undefined {
  for (const field of fieldsOf(message)) if (field.number === number) return field.value;
  return undefined;
}

function* fieldsOf(message: Buffer): Iterable<Field> {
  let at = 0;
  const varint = (): number => {
    for (let [value, scale] = [0, 1]; ; scale *= 128) {
      const byte = message.readUInt8(at++);
      value += (byte & 127) * scale;
      if (byte < 128) return value;
    }
  };
  while (at < message.length) {
    const start = at;
    const tag = varint();
    const kind = tag & 7;
    const length = kind === 2 ? varint() : kind === 1 ? 8 : kind === 5 ? 4 : 0;
    const from = at;
    if (kind === 0) varint();
    at += length;
    yield { number: tag >>> 3, value: message.subarray(from, at), bytes: message.subarray(start, at) };
  }
}
