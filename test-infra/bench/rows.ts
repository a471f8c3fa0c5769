import { join } from "node:path";
import { requiredProviders } from "../../cli/terraform/install";
import { PACKAGE_ROOT } from "../sandbox/paths";
import type { Patch } from "../support/config-file";
import { scaled, TYPICAL, withGroups } from "./inputs";

/** What must be there before a row can be timed. The groups run in this order. */
const GROUPS = ["offline", "sandbox", "new", "deploy", "deployed"] as const;
export type Group = (typeof GROUPS)[number];

export interface Row {
  readonly name: string;
  readonly group: Group;
  readonly argv: readonly string[];
  /**
   * A patch over examples/basic.
   * @default the typical config
   */
  readonly config?: Patch;
  /** The row that it is a multiple of, and the most that it should be. */
  readonly against?: readonly [row: string, most?: number];
  readonly mostSeconds?: number;
  readonly mostMegabytes?: number;
}

const node = (file: string, ...args: string[]): string[] => [
  process.execPath,
  join(PACKAGE_ROOT, "dist", file),
  ...args,
];
const ekstack = (...args: string[]): string[] => node("cli/bin.js", ...args);
const synth = node("stacks/app.js");

/** Baseline P plans this. */
export const ONE_RESOURCE = {
  terraform: { required_providers: { aws: requiredProviders().aws } },
  resource: { aws_vpc: { only: { cidr_block: "10.0.0.0/16" } } },
};
const P = ["terraform", "plan"];

const ROWS: readonly Row[] = [
  { name: "S", group: "offline", argv: node("test-infra/bench/baseline-app.js") },
  { name: "help", group: "offline", argv: ekstack("--help"), against: ["S", 0.5] },
  { name: "validate", group: "offline", argv: ekstack("validate"), against: ["S", 1] },
  { name: "validate-100-groups", group: "offline", argv: ekstack("validate"), config: withGroups(100), against: ["S"] },
  { name: "import-library", group: "offline", argv: node("stacks/index.js"), against: ["S"] },
  { name: "synth", group: "offline", argv: synth, against: ["S", 1.6], mostMegabytes: 128 },
  { name: "synth-1x", group: "offline", argv: synth, config: scaled(1) },
  { name: "synth-10x", group: "offline", argv: synth, config: scaled(10), against: ["synth-1x", 3] },
  {
    name: "synth-100-groups",
    group: "offline",
    argv: synth,
    config: withGroups(100),
    mostSeconds: 2,
    mostMegabytes: 256,
  },

  { name: "sandbox", group: "sandbox", argv: node("test-infra/sandbox/main.js", "run", "--", "echo"), mostSeconds: 5 },

  { name: "P", group: "new", argv: P },
  { name: "plan-new", group: "new", argv: ekstack("plan"), against: ["P", 0.72] },
  { name: "plan-1x", group: "new", argv: ekstack("plan"), config: scaled(1) },
  { name: "plan-10x", group: "new", argv: ekstack("plan"), config: scaled(10), against: ["plan-1x", 4] },

  { name: "cdktf-deploy", group: "deploy", argv: ["cdktf", "deploy", "*", "--auto-approve"] },
  { name: "apply-new", group: "deploy", argv: ekstack("apply", "--yes"), against: ["cdktf-deploy", 0.5] },

  { name: "P-again", group: "deployed", argv: P },
  {
    name: "plan-deployed",
    group: "deployed",
    argv: ekstack("plan", "--detailed-exitcode"),
    against: ["P-again", 1.44],
  },
  { name: "apply-nothing", group: "deployed", argv: ekstack("apply", "--yes"), against: ["plan-deployed", 1.1] },
  { name: "drift", group: "deployed", argv: ekstack("drift"), against: ["plan-deployed", 1.5] },
  { name: "status", group: "deployed", argv: ekstack("status"), against: ["P-again"] },
  { name: "get-config", group: "deployed", argv: ekstack("get", "config"), against: ["P-again"] },
  { name: "roll-nothing", group: "deployed", argv: ekstack("roll", "--yes"), against: ["P-again"] },
];

export const configOf = ({ config }: Row): Patch => config ?? TYPICAL;

/** The rows of these names or groups, and those that they are measured against. With no names, all. */
export function choose(names: readonly string[]): Row[] {
  const unknown = names.filter((name) => !ROWS.some((row) => row.name === name || row.group === name));
  if (unknown.length > 0) {
    throw new Error(
      `No row ${unknown.join(", ")}. Choose from ${[...new Set([...GROUPS, ...ROWS.map(({ name }) => name)])].join(", ")}.`,
    );
  }
  const asked = ROWS.filter(({ name, group }) => names.length === 0 || names.includes(name) || names.includes(group));
  return ROWS.filter((row) => asked.some((each) => each === row || each.against?.[0] === row.name));
}
