/** What a test in test-infra/acceptance or test-infra/long is written with. */
import { afterAll, beforeAll, describe, test } from "@jest/globals";
import { NO_INSTALLER } from "../sandbox/tools";
import { Project, type ProjectOptions } from "./project";
import { findTarget } from "./target";

export { eventually } from "./eventually";
export { isReady } from "./observer";
export type { Project } from "./project";

const target = findTarget();

/** For a test that checks against upstream files, which are not in the repository. */
export const REFERENCE_DATA = process.env.EKSTACK_REFERENCE_DATA;

/** Jest prints no skipped test's name unless it is verbose, so the reason is also written out. */
export function skipped(title: string, reason: string): void {
  process.stderr.write(`Skipped "${title}". ${reason}\n`);
  test.skip(`${title}. ${reason}`, () => undefined);
}

/** A `describe` that runs on the sandbox, or on a real account. */
export function scenario(title: string, body: () => void): void {
  if (target) describe(title, body);
  else skipped(title, NO_INSTALLER);
}

/** A `describe`, also inside a scenario, that needs faults, call counts or anything else that AWS does not offer. */
export function sandboxScenario(title: string, body: () => void): void {
  if (target && !target.sandbox) skipped(title, "It runs only on the sandbox.");
  else scenario(title, body);
}

interface Options extends ProjectOptions {
  /**
   * What deploys it before the first test.
   * @default nothing does
   */
  readonly deploy?: "ekstack" | "cdktf";
}

/** A project that the tests of the enclosing scenario share. Its cluster is removed after the last of them. */
export function useProject(options: Options): Project {
  if (!target) throw new Error("Call useProject inside a scenario.");
  const project = new Project(target, options);
  beforeAll(async () => {
    project.create();
    if (options.deploy === "ekstack") await project.ekstack("apply", "--yes");
    if (options.deploy === "cdktf") await project.cdktf("deploy", "*", "--auto-approve");
  });
  afterAll(() => project.dispose());
  return project;
}
