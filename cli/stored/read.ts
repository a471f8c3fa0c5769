import { gunzipSync } from "node:zlib";
import { isStoredConfig, SECRET_KEYS, STORED, type StoredSummary } from "../../stacks/stored-format";
import { UserError } from "../errors";
import { ifExists, type Kubernetes } from "../kubernetes";
import { resourcesOf, type State } from "../state";

/** What the last finished deploy left behind. */
export interface Stored {
  /** A `Spec` of the ekstack that stored it, which this one may not take as it is. */
  readonly config: Record<string, unknown>;
  readonly ekstackVersion?: string;
  readonly checksums?: Readonly<Record<string, string>>;
}

type Data = Readonly<Record<string, string | undefined>>;

export async function storedInCluster(kubernetes: Kubernetes): Promise<Stored | undefined> {
  const read = async (kind: string): Promise<Data | undefined> =>
    (await ifExists(kubernetes.get<{ data?: Data }>(`/api/v1/namespaces/${STORED.namespace}/${kind}/${STORED.name}`)))
      ?.data;
  const [summary, secret] = await Promise.all([read("configmaps"), read("secrets")]);
  const plain = secret?.[SECRET_KEYS.plain];
  return decode(summary, plain && Buffer.from(plain, "base64").toString(), secret?.[SECRET_KEYS.gzipped]);
}

/** The copy in the state of the k8s-addons stack. */
export function storedInState(state: State | undefined): Stored | undefined {
  const attributesOf = (type: string): { data?: Data; binary_data?: Data } | undefined =>
    resourcesOf(state, type).find(({ address }) => isStoredConfig(address))?.attributes;
  const secret = attributesOf("kubernetes_secret_v1");
  const summary = attributesOf("kubernetes_config_map_v1")?.data;
  return decode(summary, secret?.data?.[SECRET_KEYS.plain], secret?.binary_data?.[SECRET_KEYS.gzipped]);
}

function decode(summary: Partial<StoredSummary> = {}, plain?: string, gzipped?: string): Stored | undefined {
  const { format = STORED.format, ekstackVersion, "checksums.json": checksums } = summary ?? {};
  if (Number(format) > Number(STORED.format)) {
    throw new UserError(
      `The stored config has format ${format}, from ekstack ${ekstackVersion}, and this ekstack reads ${STORED.format}. Install a newer one.`,
    );
  }
  try {
    const text = gzipped ? gunzipSync(Buffer.from(gzipped, "base64")).toString() : plain;
    const config = JSON.parse(text ?? "");
    if (typeof config.apiVersion !== "string") return undefined;
    return { config, ekstackVersion, checksums: checksums && JSON.parse(checksums) };
  } catch {
    // Missing, or spoilt by hand. Either way the next apply writes it again.
    return undefined;
  }
}
