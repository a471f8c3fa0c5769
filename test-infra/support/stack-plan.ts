import { join } from "node:path";
import type { StackName } from "../../stacks/layout";
import { PACKAGE_ROOT } from "../sandbox/paths";
import type { Result } from "./command";
import type { Project } from "./project";

// What `cdktf plan STACK` does, without the seconds that cdktf and its `init` add. The stack must be initialized.

/** Runs the cdktf app. */
export function synthesizeIn(project: Project): Promise<Result> {
  return project.run(["node", join(PACKAGE_ROOT, "dist/stacks/app.js")]);
}

/** What Terraform says when it refuses the stack's plan, on one line. Empty if it does not refuse. */
export async function refusalOf(project: Project, stack: StackName): Promise<string> {
  const { status, stderr } = await project.attempt([
    "terraform",
    `-chdir=cdktf.out/stacks/${stack}`,
    "plan",
    "-no-color",
  ]);
  return status === 0 ? "" : stderr.replace(/\s+/g, " ");
}

/** The stack's plan, as `terraform show -json` prints it. */
export async function planJson(project: Project, stack: StackName): Promise<string> {
  await project.terraform(stack, "plan", "-out=saved");
  return (await project.terraform(stack, "show", "-json", "saved")).stdout;
}

/** What the stack's plan would do, as sorted lines such as "update aws_eks_cluster". */
export async function changesOf(project: Project, stack: StackName): Promise<string[]> {
  const { stdout } = await project.terraform(stack, "plan", "-json");
  const events = stdout
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  return events
    .filter(({ type }) => type === "planned_change")
    .map(({ change }) => `${change.action} ${change.resource.resource_type}`)
    .sort();
}
