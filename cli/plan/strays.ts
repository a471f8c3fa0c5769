import pLimit from "p-limit";
import type { Spec } from "../../config/spec";

import { resourcesOf } from "../state";
import type { Terraform } from "../terraform";
import { changesOf, type Plan } from "./changes";
import { type PlanOptions, planStacks } from "./plan";

/** An entry may have been made by hand, and a release left by a `cdktf deploy`, which keeps no record. */
const ALWAYS = ["aws_eks_access_entry", "helm_release"];

type Imports = NonNullable<PlanOptions["imports"]>;

export interface StrayOptions extends PlanOptions {
  /** The last run did not finish. Had Terraform itself been killed, what it was making exists and is in no state. */
  readonly afterFailure: boolean;
}

/** `planStacks`, but what the plan would create and is there already is taken over. */
export async function planWithStrays(terraform: Terraform, spec: Spec, options: StrayOptions): Promise<Plan> {
  // What is taken over gives the next plan ids by which to find more, such as a route by its table's.
  for (let imports: Imports = []; ; ) {
    const plan = await planStacks(terraform, spec, { ...options, imports });
    const more = await findStrays(plan, options.afterFailure);
    if (more.length === 0) return plan;
    imports = [...imports, ...more];
  }
}

async function findStrays(plan: Plan, afterFailure: boolean): Promise<Imports> {
  const { aws, caller, connection } = plan.live;
  const suspects = changesOf(plan).filter(
    ({ action, type }) => action === "create" && (afterFailure || (connection && ALWAYS.includes(type))),
  );
  if (suspects.length === 0) return [];

  const { FINDERS } = await import("./stray-ids");
  const kubernetes = plan.hasApi ? connection?.kubernetes : undefined;
  const place = { aws, cluster: plan.spec.name, account: caller.account, partition: caller.partition, kubernetes };
  const known = new Set(
    Object.values(plan.states).flatMap((state) =>
      resourcesOf(state).map(({ type, attributes }) => `${type} ${attributes.id}`),
    ),
  );
  const limit = pLimit(8);
  const found = suspects.map(({ stack, address, type, after }) =>
    limit(async () => {
      const id = await FINDERS[type]?.(after as Record<string, string>, place);
      return id && !known.has(`${type} ${id}`) ? [{ stack, address, id }] : [];
    }),
  );
  return (await Promise.all(found)).flat();
}
