import { createHash } from "node:crypto";
import { existsSync, linkSync, mkdirSync, readdirSync, readFileSync, realpathSync, rmSync, symlinkSync } from "node:fs";
import { basename, delimiter, dirname, join } from "node:path";
import { userCache } from "../../stacks/launch";
import { PACKAGE_ROOT } from "./paths";
import { isAlive, startProcess } from "./processes";

const SANDBOX_TOOLS = join(PACKAGE_ROOT, "environment.yml");
const INSTALLERS = ["micromamba", "mamba", "conda"];

export const NO_INSTALLER =
  "The sandbox gets its tools from conda-forge: install micromamba, mamba or conda, put it on PATH, and run this again.";

function findInstaller(): string | undefined {
  const folders = (process.env.PATH ?? "").split(delimiter);
  return INSTALLERS.flatMap((name) => folders.map((folder) => join(folder, name))).find(existsSync);
}

function prefixOf(environmentFile: string): string {
  const hash = createHash("sha256").update(readFileSync(environmentFile)).digest("hex");
  return userCache("tools", hash.slice(0, 12));
}

/** Whether the sandbox's tools are there, or can be installed. */
export function toolsAvailable(): boolean {
  return existsSync(prefixOf(SANDBOX_TOOLS)) || findInstaller() !== undefined;
}

/**
 * Installs a conda environment file unless it is cached, and returns its prefix; its programs are in `bin`.
 *
 * Each process installs into a folder of its own and publishes it with one atomic symlink, so an interrupted
 * install is never used and two at once need no lock.
 */
export async function installTools(environmentFile: string = SANDBOX_TOOLS): Promise<string> {
  const prefix = prefixOf(environmentFile);
  if (existsSync(prefix)) return realpathSync(prefix);
  const installer = findInstaller();
  if (!installer) throw new Error(NO_INSTALLER);

  mkdirSync(dirname(prefix), { recursive: true });
  removeAbandoned(prefix);
  console.error(`Installing the tools of ${basename(environmentFile)} into ${dirname(prefix)}. This happens once.`);
  const attempt = `${prefix}.${process.pid}`;
  const args = ["env", "create", "--yes", "--quiet", "--prefix", attempt, "--file", environmentFile];
  const install = startProcess(installer, args, `${prefix}-install.log`);
  if ((await install.status) !== 0) {
    rmSync(attempt, { recursive: true, force: true });
    throw new Error(`${basename(installer)} could not install ${environmentFile}:\n${install.lastLines()}`);
  }
  mirrorForOpenTofu(join(attempt, "plugins"));
  try {
    symlinkSync(attempt, prefix);
  } catch (error) {
    if (!existsSync(prefix)) throw error;
    rmSync(attempt, { recursive: true });
  }
  return realpathSync(prefix);
}

function removeAbandoned(prefix: string): void {
  for (const entry of readdirSync(dirname(prefix))) {
    const [hash, pid] = entry.split(".");
    // The last test comes last: an owner that has ended can no longer publish its folder.
    if (hash === basename(prefix) && pid && !isAlive(Number(pid)) && !existsSync(prefix)) {
      rmSync(join(dirname(prefix), entry), { recursive: true, force: true });
    }
  }
  if (!existsSync(prefix)) rmSync(prefix, { force: true });
}

/** OpenTofu wants real folders under its own registry's name. Hard links cost no space. */
function mirrorForOpenTofu(plugins: string): void {
  const source = join(plugins, "registry.terraform.io");
  if (!existsSync(source)) return;
  for (const file of readdirSync(source, { recursive: true, encoding: "utf8" })) {
    if (!basename(file).startsWith("terraform-provider-")) continue;
    const target = join(plugins, "registry.opentofu.org", file);
    mkdirSync(dirname(target), { recursive: true });
    linkSync(join(source, file), target);
  }
}
