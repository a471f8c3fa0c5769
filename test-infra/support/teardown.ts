import { existsSync, rmSync } from "node:fs";
import { readConfig } from "./config-file";
import { eventually } from "./eventually";
import type { Project } from "./project";

/** Removes a project's cluster from a real account, and then its folder. When that fails, the states stay there. */
export async function tearDown(project: Project): Promise<void> {
  const { configFile, stateDir, name, region } = project;
  if (existsSync(configFile) && (existsSync(stateDir) || readConfig(configFile).state)) {
    // A scenario may end on a config that is refused on purpose.
    const applied = await project.attempt(["ekstack", "get", "config", "--name", name, "--region", region]);
    if (applied.status === 0) project.write("cluster.yaml", applied.stdout);
    // A command that was interrupted may hold the lease for a while yet.
    await eventually(() => destroy(project), { seconds: 120, every: 10 });
  }
  rmSync(project.dir, { recursive: true, force: true });
}

async function destroy(project: Project): Promise<void> {
  const { cluster } = readConfig(project.configFile) as { cluster?: { deletionProtection?: boolean } };
  if ((await project.attempt(["ekstack", "destroy", "--yes"])).status === 0) return;
  if (cluster?.deletionProtection !== false) {
    project.edit({ cluster: { deletionProtection: false } });
    await project.attempt(["ekstack", "apply", "--yes", "--prune"]);
  }
  await project.ekstack("destroy", "--yes");
}
