import { STACK_NAMES, type StackName } from "../../stacks/layout";
import { isInCluster, outputsOf, type State, type StateEntry, type States } from "../state";
import { type Block, blocksIn, type Document, type RootOptions, STACK_FILE, typesIn, withoutEmpty } from "../terraform";
import { rewriteAll } from "./expressions";
import { isRecoverable } from "./interrupted";
import type { Documents } from "./synth";

export interface MergeInput {
  /** The stacks to plan. The others are read as they were applied. */
  readonly documents: Partial<Documents>;
  readonly states: States;
  /** False when there is no Kubernetes API to ask. All that is inside the cluster is then planned as new. */
  readonly hasApi: boolean;
  /** False to leave out the conditions that would stop the plan. */
  readonly guards: boolean;
}

/** Starts the names of what the merge adds to a stack. */
export const ADDED = "ekstack_";
export const GUARD = "terraform_data.deletion_protection";

const REMOTE_STATE = "terraform_remote_state";
const REMOTE_READ = /\bdata\.terraform_remote_state\.([\w-]+)\.outputs(?:\.([\w-]+))?/g;

/** The name is reserved, so it never resolves. Given none, the providers would try localhost. */
const NOWHERE = { host: "https://no-cluster.invalid" };
const NO_API = { kubernetes: [NOWHERE], helm: [{ kubernetes: NOWHERE }] };

/**
 * One root in which each stack is a module that takes the planned outputs of the others in place of their states,
 * with one state made of copies of theirs. It is only ever planned.
 */
export function mergeStacks(input: MergeInput): RootOptions {
  const stacks = STACK_NAMES.flatMap((name) => {
    const document = input.documents[name];
    return document ? [{ name, document, ...asModule(name, document, input) }] : [];
  });
  const together = (pick: (stack: (typeof stacks)[number]) => object | undefined): Record<string, Block> =>
    Object.assign({}, ...stacks.map(pick));

  const root: Document = {
    terraform: { required_providers: together(({ document }) => document.terraform?.required_providers as Block) },
    provider: { aws: stacks[0]?.document.provider?.aws },
    variable: { ...together(({ document }) => document.variable), [`${ADDED}applied`]: {} },
    module: together(({ name, call }) => ({ [name]: call })),
    output: together(({ name }) => ({ [name]: { value: `\${module.${name}}`, sensitive: true } })),
    import: stacks.flatMap(({ imports }) => imports),
  };
  const applied = Object.fromEntries(STACK_NAMES.map((name) => [name, outputsOf(input.states[name])]));
  const resources = stacks.flatMap(({ name }) => entriesOf(name, input));
  const state: State = { version: 4, serial: 1, lineage: "merged", outputs: {}, resources };
  // What `terraform init` would write, which saves running it.
  const Modules = [
    { Key: "", Source: "", Dir: "." },
    ...stacks.map(({ name }) => ({ Key: name, Source: `./${name}`, Dir: name })),
  ];
  return {
    hasBackend: false,
    types: [...stacks.flatMap(({ document }) => typesIn(document)), ...resources.map(({ type }) => type)],
    files: {
      "main.tf.json": withoutEmpty(root),
      "terraform.tfvars.json": { [`${ADDED}applied`]: applied },
      "terraform.tfstate": state,
      ".terraform/modules/modules.json": { Modules },
      ...together(({ name, module }) => ({ [`${name}/${STACK_FILE}`]: withoutEmpty(module) })),
    },
  };
}

interface Module {
  readonly module: Document;
  readonly call: Block;
  readonly imports: NonNullable<Document["import"]>;
}

function asModule(name: StackName, document: Document, { documents, hasApi, guards }: MergeInput): Module {
  const inputs: Record<string, string> = {};
  // A variable for each output, so that a resource waits only for what it uses.
  const reading = (planned: boolean) => (code: string) =>
    code.replace(/\bpath\.module\b/g, "path.root").replace(REMOTE_READ, (_, stack: StackName, output?: string) => {
      const fromPlan = planned && stack in documents;
      const source = fromPlan ? `module.${stack}` : `var.${ADDED}applied.${stack}`;
      const variable = `${ADDED}${fromPlan ? "planned" : "applied"}_${stack}_${output ?? ""}`;
      inputs[variable] = `\${${output ? `${source}.${output}` : source}}`;
      return `var.${variable}`;
    });

  const { terraform, provider: { aws: _, ...providers } = {}, data: { [REMOTE_STATE]: __, ...data } = {} } = document;
  const { import: imports = [], ...module } = rewriteAll<Document>(
    { ...document, terraform: { required_providers: terraform?.required_providers }, provider: {}, data },
    reading(true),
  );
  // A provider cannot be set up from a value that is not known yet.
  module.provider = hasApi
    ? rewriteAll(providers, reading(false))
    : Object.fromEntries(Object.entries(NO_API).filter(([provider]) => provider in providers));
  if (!hasApi) deferClusterReads(module);
  relaxGuards(module, guards);

  // Remote state drops the mark, and a mark that came and went would show as a change.
  const outputs = { ...module.output };
  module.output = outputs;
  for (const output of Object.values(outputs)) output.sensitive = undefined;
  // Only the root may import, and it sees into a module through outputs alone.
  const lifted = imports.map(({ for_each: each, ...block }, index) => {
    const to = `module.${name}.${block.to}`;
    if (!each) return { ...block, to };
    outputs[`${ADDED}import_${index}`] = { value: each };
    return { ...block, to, for_each: `\${module.${name}.${ADDED}import_${index}}` };
  });

  const own = Object.keys(document.variable ?? {}).map((variable) => [variable, `\${var.${variable}}`]);
  module.variable = { ...module.variable, ...Object.fromEntries(Object.keys(inputs).map((each) => [each, {}])) };
  return { module, imports: lifted, call: { source: `./${name}`, ...Object.fromEntries(own), ...inputs } };
}

/** Terraform reads a data source at apply, not now, when it depends on something that is yet to be made. */
function deferClusterReads(module: Document): void {
  const reads = blocksIn(module.data).filter(isInCluster);
  if (reads.length === 0) return;
  module.resource = {
    ...module.resource,
    terraform_data: { ...module.resource?.terraform_data, [`${ADDED}later`]: {} },
  };
  for (const { block } of reads)
    block.depends_on = [...((block.depends_on as []) ?? []), `terraform_data.${ADDED}later`];
}

/** `prevent_destroy` is judged afterwards, by a check that can name the config key. */
function relaxGuards(module: Document, guards: boolean): void {
  for (const { address, block } of [...blocksIn(module.resource), ...blocksIn(module.data)]) {
    if (!block.lifecycle) continue;
    // The guard's own condition says that the state is of another account, which no caller may ignore.
    const conditions = guards || address === GUARD ? {} : { precondition: undefined, postcondition: undefined };
    block.lifecycle = { ...block.lifecycle, prevent_destroy: undefined, ...conditions };
  }
}

function entriesOf(stack: StackName, { states, hasApi }: MergeInput): (StateEntry & { module: string })[] {
  const module = `module.${stack}`;
  return (states[stack]?.resources ?? [])
    .filter((entry) => entry.mode === "managed" && (hasApi || !isInCluster(entry)))
    .map((entry) => ({
      ...entry,
      module,
      provider: isInCluster(entry) ? `${module}.${entry.provider}` : entry.provider,
      instances: entry.instances.map((instance) => ({
        ...instance,
        status: isRecoverable(entry) ? undefined : instance.status,
        dependencies: instance.dependencies?.map((address) => `${module}.${address}`),
      })),
    }));
}
