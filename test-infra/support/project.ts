import { randomBytes } from "node:crypto";
import { cpSync, existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { type StackName, stateHome, statePath } from "../../stacks/layout";
import { type CallCounts, Controls, type Faults } from "../sandbox/controls";
import { DEFAULT_REGION, shellQuote } from "../sandbox/environment";
import { PACKAGE_ROOT } from "../sandbox/paths";
import type { ClientSettings } from "../sandbox/world";
import { Command, type CommandOptions, type Result } from "./command";
import { type Patch, patchConfig, readConfig } from "./config-file";
import { type KubernetesObject, Observer } from "./observer";
import type { Target } from "./target";
import { tearDown } from "./teardown";

export interface ProjectOptions {
  /** The cluster is named after it, with a random ending. */
  readonly label: string;
  /** A folder of `examples`, which is copied. */
  readonly example?: string;
  /** The text of a `cluster.yaml`, in place of an example. With neither, the folder has no config. */
  readonly yaml?: string;
  /** Merged over the example or the text. */
  readonly config?: Patch;
}

export interface State {
  readonly serial: number;
  readonly outputs: Record<string, { value: unknown }>;
  readonly resources: {
    mode: "managed" | "data";
    type: string;
    name: string;
    provider: string;
    instances: { attributes: Record<string, unknown> }[];
  }[];
}

const OBSERVERS = ["aws", "kubectl", "helm"];

/** A user's folder, with a cluster name, states and a kubeconfig of its own. */
export class Project {
  readonly dir: string;
  readonly configFile: string;
  readonly stateDir: string;
  private readonly observer = new Observer(this);
  private readonly commands: Command[] = [];

  constructor(
    readonly target: Target,
    private readonly options: ProjectOptions,
    readonly name: string = `${options.label}-${randomBytes(3).toString("hex")}`,
  ) {
    this.dir = join(target.folder, this.name);
    this.configFile = join(this.dir, "cluster.yaml");
    this.stateDir = target.sandbox ? join(target.sandbox.dir, "state", name) : join(this.dir, ".ekstack/state");
  }

  /** Writes the folder. */
  create(): this {
    const { example, yaml, config = {} } = this.options;
    mkdirSync(this.dir, { recursive: true });
    const app = `node ${shellQuote(join(PACKAGE_ROOT, "dist/stacks/app.js"))}`;
    this.write(
      "cdktf.json",
      JSON.stringify({ language: "typescript", app, projectId: "test", sendCrashReports: false }),
    );
    if (example) cpSync(join(PACKAGE_ROOT, "examples", example), this.dir, { recursive: true });
    if (yaml) this.write("cluster.yaml", yaml);
    if (existsSync(this.configFile)) {
      this.edit({ name: this.name, ...this.target.config });
      this.edit(config);
    }
    return this;
  }

  get region(): string {
    return (existsSync(this.configFile) && (readConfig(this.configFile).region as string)) || DEFAULT_REGION;
  }

  /** For the test's own SDK clients: `new EKS(project.sdk)`. */
  get sdk(): Partial<ClientSettings> {
    return this.target.clientSettings(`observer/${this.name}`, this.region);
  }

  edit(patch: Patch): void {
    patchConfig(this.configFile, patch);
  }

  write(file: string, text: string): void {
    mkdirSync(join(this.dir, file, ".."), { recursive: true });
    writeFileSync(join(this.dir, file), text);
  }

  statePath(stack: StackName): string {
    return statePath(stateHome({ name: this.name, region: this.region }, this.stateDir), stack);
  }

  state(stack: StackName): State {
    return JSON.parse(readFileSync(this.statePath(stack), "utf8"));
  }

  /** What the test does with aws, kubectl and helm is not the product's doing: it is neither counted nor broken. */
  environment(program = "ekstack"): NodeJS.ProcessEnv {
    return {
      ...this.target.environment(`${OBSERVERS.includes(program) ? "observer" : "deployer"}/${this.name}`),
      AWS_REGION: this.region,
      AWS_DEFAULT_REGION: this.region,
      EKSTACK_CONFIG: undefined,
      EKSTACK_STATE_DIR: this.stateDir,
      KUBECONFIG: join(this.dir, "kubeconfig"),
      NODE_ENV: undefined,
      FORCE_COLOR: undefined,
    };
  }

  /** Starts a program in the folder. `env` is added to the project's environment. */
  start(argv: readonly string[], options: CommandOptions = {}): Command {
    const env = { ...this.environment(argv[0]), ...options.env };
    const command = new Command(argv, { cwd: this.dir, orphanSignal: this.stopSignal, ...options, env });
    this.commands.push(command);
    return command;
  }

  /** Runs a program to its end, whatever its exit status. */
  attempt(argv: readonly string[], options?: CommandOptions): Promise<Result> {
    return this.start(argv, options).result;
  }

  /** Runs a program that must succeed. So do the methods below. */
  run(argv: readonly string[], options?: CommandOptions): Promise<Result> {
    return this.start(argv, options).succeeded();
  }

  ekstack(...args: string[]): Promise<Result> {
    return this.run(["ekstack", ...args]);
  }

  cdktf(...args: string[]): Promise<Result> {
    return this.run(["cdktf", ...args]);
  }

  /** In a stack that cdktf has synthesized and initialized. */
  terraform(stack: StackName, ...args: string[]): Promise<Result> {
    return this.run(["terraform", `-chdir=cdktf.out/stacks/${stack}`, ...args]);
  }

  /** The aws CLI's answer, parsed. */
  async aws<Answer = unknown>(...args: string[]): Promise<Answer> {
    const { stdout } = await this.run(["aws", "--output", "json", ...args]);
    return JSON.parse(stdout || "null");
  }

  async kubectl(...args: string[]): Promise<Result> {
    return this.run(["kubectl", "--kubeconfig", await this.kubeconfig(), ...args]);
  }

  async helm(...args: string[]): Promise<Result> {
    return this.run(["helm", "--kubeconfig", await this.kubeconfig(), ...args]);
  }

  /** `list("pods", "-A")`: the objects that `kubectl get` finds, or the one that it names. */
  async list<Item = KubernetesObject>(...args: string[]): Promise<Item[]> {
    const found = JSON.parse((await this.kubectl("get", ...args, "--output", "json")).stdout);
    return found.items ?? [found];
  }

  /** `kubectl apply`. */
  async applyObjects(...items: object[]): Promise<Result> {
    const input = JSON.stringify({ apiVersion: "v1", kind: "List", items });
    return this.run(["kubectl", "--kubeconfig", await this.kubeconfig(), "apply", "-f", "-"], { input });
  }

  /** The path of the admin's kubeconfig, which is good for ten minutes more. It is not the project's `KUBECONFIG`. */
  kubeconfig(): Promise<string> {
    return this.observer.kubeconfig();
  }

  get controls(): Controls {
    if (!this.target.sandbox)
      throw new Error("This needs the sandbox: declare it with sandboxScenario or sandboxOnly.");
    return new Controls(this.target.sandbox.controls);
  }

  /** Breaks the calls of this project's ekstack, cdktf and Terraform, until `setFaults({})`. */
  setFaults(faults: Faults): Promise<void> {
    return this.controls.setFaults(`deployer/${this.name}`, faults);
  }

  /** The AWS calls that the product made for this project during `work`. */
  async callsDuring(work: () => Promise<unknown>): Promise<CallCounts> {
    const calls = (): Promise<CallCounts> => this.controls.calls(`deployer/${this.name}`);
    const before = await calls();
    await work();
    const made = Object.entries(await calls()).map(([call, count]) => [call, count - (before[call] ?? 0)] as const);
    return Object.fromEntries(made.filter(([, count]) => count > 0));
  }

  /** On AWS, Terraform must get to save its state. */
  private get stopSignal(): NodeJS.Signals {
    return this.target.sandbox ? "SIGKILL" : "SIGINT";
  }

  /** Ends what still runs, and removes the cluster. */
  async dispose(): Promise<void> {
    await Promise.allSettled(this.commands.map((command) => command.kill(this.stopSignal)));
    if (this.target.sandbox) await this.controls.discardCluster(this.region, this.name);
    else await tearDown(this);
  }
}
