import { imageAddress } from "../../modules/node/marks";
import { applyPlan } from "../apply";
import { UserError } from "../errors";
import { hasChanges, planStacks } from "../plan";
import { type Lease, lastAttempt } from "../state";
import { withTerraform } from "../terraform";
import { step } from "../ui";
import type { Deadline } from "./deadline";
import { findCompute } from "./groups";
import { putBack } from "./hold";
import type { Target } from "./session";

const STACK = "asg_nodegroup";

/** Moves the launch templates of self-managed groups to the newest AMI, through Terraform, which holds them. */
export async function updateImages(
  { spec, connection }: Target,
  names: readonly string[],
  lease: Lease,
  deadline: Deadline,
): Promise<void> {
  await putBack(connection, (await findCompute(connection, spec)).groups, deadline);
  const attempt = await lastAttempt(lease.store);
  const resuming = attempt?.command === "roll" && attempt.outcome !== "succeeded";
  await withTerraform(async (terraform) => {
    const plan = await step("Plan the move to the newest AMI", async () => {
      if (!resuming && (await planStacks(terraform, spec, { stacks: [STACK] })).stacks.some(hasChanges)) {
        throw new UserError(
          'The node groups differ from the config, and --update-ami would apply that too. Nothing was changed. Run "ekstack apply" first.',
        );
      }
      const replace = names.map((name) => ({ stack: STACK, address: imageAddress(name) }) as const);
      return planStacks(terraform, spec, { stacks: [STACK], replace });
    });
    await applyPlan(terraform, lease, plan, { deadline });
  });
}
