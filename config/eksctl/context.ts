import type { Addons } from "./addons";
import type { Field } from "./field";
import type { Network } from "./network";
import type { Remedies } from "./remedies";

/** What the parts of one pass over a file share. */
export interface Context {
  readonly root: Field;
  readonly name: string;
  readonly region: string;
  /** False if the config has another Kubernetes version than the file, so that the file's pins do not fit. */
  readonly sameVersion: boolean;
  /** That of the admin, if one was given. */
  readonly account: string | undefined;
  readonly remedies: Remedies;
  readonly network: Network;
  readonly addons: Addons;
  /** Every field that can name a permissions boundary. Each part adds its own. */
  readonly boundaries: Field[];
}
