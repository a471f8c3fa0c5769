import type { Spec } from "../../config/spec";
import { STACK_NAMES, type StackName, type StateHome, stateHome } from "../../stacks/layout";
import { Aws } from "../aws";
import { UserError } from "../errors";
import { bucketFiles, type Files, localFiles } from "./files";
import type { State } from "./state";

/** What says where a cluster's states are. A `Spec` is one. */
export type Located = Pick<Spec, "name" | "region" | "state"> & { readonly aws?: Partial<Spec["aws"]> };

/** A stack that was never deployed has none. */
export type States = Partial<Record<StackName, State>>;

/** One cluster's five states, and our own records beside them. Reading them needs no Terraform. */
export class StateStore {
  readonly files: Files;

  /** `aws` is only called for a bucket. */
  constructor(
    readonly home: StateHome,
    aws: () => Aws,
  ) {
    this.files =
      home.kind === "local"
        ? localFiles(home.folder)
        : bucketFiles(aws().inRegion(home.region), home.bucket, home.folder);
  }

  static for(spec: Located): StateStore {
    return new StateStore(stateHome(spec), () => Aws.for(spec));
  }

  async readState(stack: StackName): Promise<State | undefined> {
    const name = `${stack}.tfstate`;
    const state = await this.readJson<State>(name);
    if (state && state.version !== 4) {
      throw new UserError(
        `${this.files.where(name)} is not a plain Terraform state of format 4, so it cannot be read.`,
      );
    }
    return state;
  }

  async readStates(): Promise<States> {
    const states = await Promise.all(STACK_NAMES.map(async (stack) => [stack, await this.readState(stack)] as const));
    return Object.fromEntries(states.filter(([, state]) => state));
  }

  /** Terraform leaves an empty file where it has locked a state and not yet written it. */
  async readJson<T>(name: string): Promise<T | undefined> {
    const text = (await this.files.read(name))?.trim();
    try {
      return text ? JSON.parse(text) : undefined;
    } catch {
      // The parser's own message would quote the file, which may hold secrets.
      const fix = name.endsWith(".tfstate") ? "Restore it from its backup or an earlier version." : "Delete it.";
      throw new UserError(`${this.files.where(name)} is damaged: it is not JSON. ${fix}`);
    }
  }

  /** Terraform's own lock on a state. On disk the system drops it with its process, so only a bucket's is ever stale. */
  async readLock(stack: StackName): Promise<Lock | undefined> {
    return this.home.kind === "s3" ? this.readJson(lockName(stack)) : undefined;
  }

  /** Leaves the lock alone if someone else has taken it since it was read. */
  async removeLock(stack: StackName, id: string): Promise<void> {
    if ((await this.readLock(stack))?.ID === id) await this.files.remove(lockName(stack));
  }
}

export interface Lock {
  readonly ID: string;
  readonly Who: string;
  readonly Created: string;
}

const lockName = (stack: StackName): string => `${stack}.tfstate.tflock`;
