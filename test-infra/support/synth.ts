import { tmpdir } from "node:os";
import { App } from "cdktf";
import type { Config } from "../../config/spec";
import { examine } from "../../config/validate";
import { pathText } from "../../modules/shared/problems";
import { EksStacks } from "../../stacks/compose";
import type { StackName } from "../../stacks/layout";

// biome-ignore lint/suspicious/noExplicitAny: tests look into Terraform's JSON freely
export type Json = any;

export const ADMIN_ARN = "arn:aws:iam::123456789012:role/platform-admin";

/** The least config that is valid. */
const BASE_CONFIG = {
  apiVersion: "ekstack/v1",
  name: "demo",
  region: "us-east-1",
  kubernetesVersion: "1.36",
  vpc: { zones: ["us-east-1a", "us-east-1b", "us-east-1c"] },
  cluster: { publicAccessCidrs: ["203.0.113.0/24"] },
  access: { admins: [ADMIN_ARN] },
};

/** The base config with top-level keys replaced; `vpc` (unless it has an id), `cluster` and `access` are merged. */
export function configWith(overrides: Json = {}): Config {
  const { vpc, cluster, access } = BASE_CONFIG;
  return {
    ...BASE_CONFIG,
    ...overrides,
    vpc: overrides.vpc?.id ? overrides.vpc : { ...vpc, ...overrides.vpc },
    cluster: { ...cluster, ...overrides.cluster },
    access: { ...access, ...overrides.access },
  };
}

export interface Synthesized {
  /** Each stack's Terraform JSON. */
  readonly stacks: Readonly<Record<StackName, Json>>;
  /** The resources of a type, in one stack or in all. */
  resources(type: string, stack?: StackName): Json[];
  /** The only resource of a type whose logical id holds `part`. Throws unless there is exactly one. */
  one(type: string, part?: string): Json;
}

/** Synthesizes the five stacks in memory. Each stack's JSON is made when it is first asked for. */
export function synth(overrides: Json = {}): Synthesized {
  const app = new App({ outdir: tmpdir(), stackTraces: false });
  const { vpc, iam, cluster, nodes, addons } = new EksStacks(app, configWith(overrides), { stateDir: "/state" });
  const stacks = {} as Record<StackName, Json>;
  for (const stack of [vpc, iam, cluster, nodes, addons]) {
    let json: Json;
    Object.defineProperty(stacks, stack.stackName, { enumerable: true, get: () => (json ??= stack.toTerraform()) });
  }
  const entries = (type: string, stack?: StackName): [string, Json][] =>
    (stack ? [stacks[stack]] : Object.values(stacks)).flatMap((json) => Object.entries(json.resource?.[type] ?? {}));
  return {
    stacks,
    resources: (type, stack) => entries(type, stack).map(([, resource]) => resource),
    one(type, part = ""): Json {
      const found = entries(type).filter(([id]) => id.includes(part));
      if (found.length !== 1)
        throw new Error(`Expected one ${type} "${part}" among: ${entries(type).map(([id]) => id)}`);
      return found[0]?.[1];
    },
  };
}

/** What `validate` would say of the config, as "path: message". */
export function problemsOf(overrides: Json): string[] {
  return examine(configWith(overrides)).problems.map(({ path, message }) => `${pathText(path)}: ${message}`);
}
