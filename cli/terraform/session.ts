import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { ensuring, stopIfInterrupted } from "../ui";
import { type Binary, findBinary, terraformEnvironment } from "./binary";
import { type Child, startChild } from "./child";
import { errorsOf, type Message, messagesOf, TerraformError } from "./diagnostics";
import { type Host, startHost } from "./host";
import { clearFolder, TYPES_FILE } from "./host/files";
import { type Install, installProviders, LOCK_FILE, requiredProviders } from "./install";
import type { RawPlan } from "./plan-format";

export const PLAN_FILE = "plan";

/** Most of an apply is waiting for AWS. The provider backs off by itself when it is throttled. */
export const PARALLELISM = "-parallelism=32";

export interface RunOptions {
  /** Stops Terraform as Ctrl-C would. The run then throws the signal's reason. */
  readonly signal?: AbortSignal;
  readonly onStart?: (pid: number) => void;
  readonly onMessage?: (message: Message) => void;
}

export interface RootOptions {
  /** JSON files, by their path in the folder. */
  readonly files: Readonly<Record<string, unknown>>;
  /** Every type of resource and data source in its configuration and its state. */
  readonly types: readonly string[];
  /** Without one, the state is the folder's own `terraform.tfstate`. */
  readonly hasBackend: boolean;
}

/** A folder that is ready for Terraform. */
export interface Root {
  readonly folder: string;
  /** Returns all that it printed, or throws a `TerraformError`. */
  run(args: readonly string[], options?: RunOptions): Promise<string>;
  /** Refreshes, and saves the plan as `PLAN_FILE`. It takes no lock: applying a plan of an older state is refused. */
  plan(args?: readonly string[], options?: RunOptions): Promise<RawPlan>;
}

/** Terraform, for the length of one command. Every run gets a new folder, so none meets another's cached backend. */
export class Terraform {
  /** Only the user can enter it. */
  readonly folder = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "ekstack-")));
  private readonly host?: Host;
  private readonly running = new Set<Child>();
  private readonly assets = new Set<string>();
  private closed = false;

  constructor(
    private readonly binary: Binary,
    private readonly install: Install,
    private readonly env: NodeJS.ProcessEnv,
  ) {
    const plain = process.platform === "win32" || env.EKSTACK_PLAIN_TERRAFORM === "1";
    if (!plain) this.host = startHost(install.providers, this.folder, env);
  }

  /** Puts a file or folder that a stack names by a relative path where the providers and every later root find it. */
  addAsset(name: string, source: string): void {
    fs.cpSync(source, join(this.folder, name), { recursive: true });
    this.assets.add(name);
  }

  /** `label` names it in errors. */
  async root(label: string, { files, types, hasBackend }: RootOptions): Promise<Root> {
    const folder = fs.mkdtempSync(join(this.folder, `${label}-`));
    for (const [name, content] of Object.entries(files)) {
      fs.mkdirSync(dirname(join(folder, name)), { recursive: true });
      fs.writeFileSync(join(folder, name), JSON.stringify(content));
    }
    for (const name of this.assets) fs.cpSync(join(this.folder, name), join(folder, name), { recursive: true });
    fs.appendFileSync(join(this.folder, TYPES_FILE), `${types.join("\n")}\n`);

    const run: Root["run"] = (args, options) => this.run(label, folder, args, options);
    if (!this.host) fs.copyFileSync(this.install.lockFile, join(folder, LOCK_FILE));
    if (hasBackend || !this.host) await run(["init", "-no-color", `-plugin-dir=${this.install.pluginFolder}`]);

    const plan: Root["plan"] = async (args = [], options = {}) => {
      await run(["plan", "-json", "-lock=false", PARALLELISM, `-out=${PLAN_FILE}`, ...args], options);
      const shown = await run(["show", "-json", PLAN_FILE], options);
      return JSON.parse(shown.split("\n").find((line) => line.startsWith('{"format_version"')) ?? "");
    };
    return { folder, run, plan };
  }

  /** Stops every run, and waits until each has saved its state. */
  async interrupt(): Promise<void> {
    for (const child of this.running) child.interrupt();
    await Promise.allSettled([...this.running].map(({ ended }) => ended));
  }

  async close(): Promise<void> {
    this.closed = true;
    await this.interrupt();
    await this.host?.stop();
    clearFolder(this.folder);
  }

  private async run(label: string, cwd: string, args: readonly string[], options: RunOptions = {}): Promise<string> {
    const { signal, onStart, onMessage } = options;
    // With a plugin cache, `init` would copy the providers that are installed already.
    const env = { ...this.env, TF_PLUGIN_CACHE_DIR: undefined, TF_REATTACH_PROVIDERS: await this.host?.reattach };
    // Without the providers' whole schemas its heap is small, and Go would collect it all the time.
    if (this.host) Object.assign(env, { GOGC: this.env.GOGC ?? "400" });
    stopIfInterrupted();
    signal?.throwIfAborted();
    if (this.closed) throw new Error("Terraform was run after the end of withTerraform.");

    const onOutput = onMessage && ((lines: string): void => messagesOf(lines).forEach(onMessage));
    const child = startChild(this.binary.path, args, { cwd, env, holds: this.host?.lifeline, onOutput });
    this.running.add(child);
    signal?.addEventListener("abort", child.interrupt);
    onStart?.(child.pid);
    const { code, output } = await child.ended.finally(() => {
      this.running.delete(child);
      signal?.removeEventListener("abort", child.interrupt);
    });
    if (code === 0) return output;
    signal?.throwIfAborted();
    throw new TerraformError(label, errorsOf(output));
  }
}

/** The providers start at once, so enter this before the synth. No process or file of it is left afterwards. */
export async function withTerraform<T>(work: (terraform: Terraform) => Promise<T>): Promise<T> {
  const env = terraformEnvironment(process.env);
  const binary = await findBinary(env);
  const terraform = new Terraform(binary, await installProviders(binary, requiredProviders(), env), env);
  return ensuring(
    () => terraform.close(),
    () => work(terraform),
  );
}
