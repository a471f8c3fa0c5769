import type { Spec } from "../../config/spec";
import type { StackName } from "../../stacks/layout";
import { isStoredConfig } from "../../stacks/stored-format";
import { UserError } from "../errors";
import type { Connection } from "../kubernetes";
import { changesOf, type Plan, planStacks, synthesizeStacks } from "../plan";
import { resourcesOf, StateStore } from "../state";
import { blocksIn, type Document, type Terraform } from "../terraform";
import { step } from "../ui";
import type { Inventory } from "./inventory";
import { type Left, leftInAws, leftInCluster } from "./left";
import { ownershipWarnings } from "./tags";
import { findTakeovers, type Takeover } from "./takeovers";
import { requireImportsOnly } from "./verdict";

/** A cluster, and the config that is to describe it. */
export interface Adoption {
  readonly file: string;
  readonly spec: Spec;
  readonly connection: Connection;
  readonly inventory: Inventory;
  /** Why the config lacks a part of the cluster, where that is known. */
  readonly omitted: ReadonlyMap<string, string>;
}

/** What adoption does with each part of a cluster. */
export interface Survey {
  readonly plan: Plan;
  /** What is not yet in our states. */
  readonly imports: readonly Takeover[];
  readonly left: readonly Left[];
  readonly warnings: readonly string[];
}

/** Plans the imports that are still to do, and stops if the plan holds anything else. It changes nothing. */
export async function survey(terraform: Terraform, adoption: Adoption, signal: AbortSignal): Promise<Survey> {
  const { file, spec, connection, inventory, omitted } = adoption;
  const states = Object.entries(await StateStore.for(spec).readStates());
  const held = states.flatMap(([stack, state]) => resourcesOf(state).map((resource) => ({ ...resource, stack })));
  const addresses = new Set(held.map(({ stack, address }) => `${stack} ${address}`));
  const isHeld = (stack: StackName, address: string): boolean => addresses.has(`${stack} ${address}`);
  const takeovers = findTakeovers(inventory, synthesizeStacks(terraform, spec));
  const imports = takeovers.filter(({ stack, address }) => !isHeld(stack, address));

  // Storing the config is a change, and so the next apply's.
  const edit = (stack: StackName, { resource = {} }: Document): void => {
    for (const { address, type, block } of blocksIn(resource).filter((each) => isStoredConfig(each.address))) {
      if (isHeld(stack, address)) block.lifecycle = { ignore_changes: "all" };
      else delete resource[type]?.[address.slice(type.length + 1)];
      if (Object.keys(resource[type] ?? {}).length === 0) delete resource[type];
    }
  };
  const [plan, inAws, inCluster] = await Promise.all([
    step("Plan the imports", () => planStacks(terraform, spec, { imports, edit, signal })),
    leftInAws(connection, inventory, [...held, ...imports], omitted),
    leftInCluster(connection, inventory),
  ]);
  requireImportsOnly(changesOf(plan), file);

  const warnings = ownershipWarnings(inventory);
  if (!(inCluster instanceof UserError)) return { plan, imports, warnings, left: [...inAws, ...inCluster] };
  const unseen = `Helm releases and aws-auth mappings could not be listed, and apply will need the API. ${inCluster.message}`;
  return { plan, imports, warnings: [...warnings, unseen], left: inAws };
}
