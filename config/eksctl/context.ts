import type { Addons } from "./addons";
import type { Field } from "./field";
import type { Network } from "./network";

/** What the parts of one pass over a file share. */
export interface Context {
  readonly root: Field;
  readonly name: string;
  readonly region: string;
  /** False if the file's Kubernetes version has ended, and what it pins for that version with it. */
  readonly sameVersion: boolean;
  /** That of the admin, if one was given. */
  readonly account: string | undefined;
  readonly network: Network;
  readonly addons: Addons;
  /** Every field that can name a permissions boundary. Each part adds its own. */
  readonly boundaries: Field[];
}
