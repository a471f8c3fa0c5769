import { createHash } from "node:crypto";
import * as fs from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { pipeline } from "node:stream/promises";
import { UserError } from "../errors";
import { step } from "../ui";
import type { Binary } from "./binary";
import { cached, cachePath, fileStamp } from "./cache";
import { startChild } from "./child";
import { errorsOf, TerraformError } from "./diagnostics";

export const LOCK_FILE = ".terraform.lock.hcl";

export interface Provider {
  /** Such as `aws`. */
  readonly name: string;
  /** Such as `registry.terraform.io/hashicorp/aws`. */
  readonly address: string;
  readonly executable: string;
  /** The checksum that the lock file has for it. */
  readonly checksum: string;
}

/** One copy of the providers, for every stack of every cluster. */
export interface Install {
  readonly lockFile: string;
  readonly pluginFolder: string;
  readonly providers: readonly Provider[];
}

export type Requirements = Record<string, { readonly source: string; readonly version: string }>;

/** The providers' versions, as their cdktf bindings pin them. Known before synth, so that they can start during it. */
export function requiredProviders(): Requirements {
  const requirement = (name: string): Requirements[string] => ({
    source: `hashicorp/${name}`,
    version: require(`@cdktf/provider-${name}/package.json`).cdktf.provider.version,
  });
  return { aws: requirement("aws"), helm: requirement("helm"), kubernetes: requirement("kubernetes") };
}

/** Has Terraform install the providers, unless it already has, and checks them against the lock file that it wrote. */
export async function installProviders(
  binary: Binary,
  required: Requirements,
  env: NodeJS.ProcessEnv,
): Promise<Install> {
  // The CLI's own config can name a mirror, whose builds are not the registry's.
  const settings = [env.TF_CLI_CONFIG_FILE, join(homedir(), ".terraformrc"), join(homedir(), ".tofurc")].map((file) =>
    file && fs.existsSync(file) ? fs.readFileSync(file, "utf8") : "",
  );
  const folder = cachePath("providers", [binary.product, process.platform, process.arch, required, settings]);
  const lockFile = join(folder, LOCK_FILE);
  const pluginFolder = join(folder, ".terraform", "providers");

  const complete = (): boolean =>
    fs.existsSync(lockFile) && locked(lockFile, pluginFolder).every((each) => each.folder);
  if (!complete()) {
    await step("Install the Terraform providers", () => initialize(binary, required, env, folder, complete));
  }
  const providers = await Promise.all(locked(lockFile, pluginFolder).map((each) => verify(each, folder)));
  return { lockFile, pluginFolder, providers };
}

async function initialize(
  binary: Binary,
  required: Requirements,
  env: NodeJS.ProcessEnv,
  folder: string,
  complete: () => boolean,
): Promise<void> {
  fs.mkdirSync(dirname(folder), { recursive: true });
  const draft = fs.mkdtempSync(`${folder}.`);
  try {
    fs.writeFileSync(join(draft, "main.tf.json"), JSON.stringify({ terraform: { required_providers: required } }));
    if (fs.existsSync(join(folder, LOCK_FILE))) fs.copyFileSync(join(folder, LOCK_FILE), join(draft, LOCK_FILE));
    const { code, output } = await startChild(binary.path, ["init", "-no-color"], { cwd: draft, env }).ended;
    if (code !== 0) throw new TerraformError("providers", errorsOf(output));
    if (complete()) return; // Another command got there first, and may be using its copy.
    fs.rmSync(folder, { recursive: true, force: true });
    fs.renameSync(draft, folder);
  } finally {
    fs.rmSync(draft, { recursive: true, force: true });
  }
}

interface Locked {
  readonly address: string;
  readonly checksums: readonly string[];
  /** Absent when its files are gone, as after a plugin cache is emptied. */
  readonly folder?: string;
}

function locked(lockFile: string, pluginFolder: string): Locked[] {
  const entries = fs.readFileSync(lockFile, "utf8").matchAll(/^provider "(.+)" \{\s+version += "(.+)"([^}]*)\}/gm);
  return [...entries].map(([, address = "", version = "", rest = ""]) => {
    const parent = join(pluginFolder, address, version);
    const platforms = fs.existsSync(parent) ? fs.readdirSync(parent).map((name) => join(parent, name)) : [];
    const folder = platforms.find((path) => fs.existsSync(path) && fs.statSync(path).isDirectory());
    return { address, checksums: rest.match(/h1:[^"]+/g) ?? [], folder };
  });
}

/** Terraform does not check a provider that it did not start, so we do: by its `h1:` scheme, once for each change. */
async function verify({ address, checksums, folder = "" }: Locked, install: string): Promise<Provider> {
  const files = (fs.readdirSync(folder, { recursive: true }) as string[])
    .filter((file) => fs.statSync(join(folder, file)).isFile())
    .map((file) => file.replaceAll("\\", "/"))
    .sort();
  const stamps = files.map((file) => fileStamp(join(folder, file)));
  const checksum = String(
    await cached("checksums", stamps, async () => {
      const list = createHash("sha256");
      for (const file of files) {
        const hash = createHash("sha256");
        await pipeline(fs.createReadStream(join(folder, file), { highWaterMark: 1 << 22 }), hash);
        list.update(`${hash.digest("hex")}  ${file}\n`);
      }
      return `h1:${list.digest("base64")}`;
    }),
  );
  const name = address.slice(address.lastIndexOf("/") + 1);
  const executable = files.find((file) => file.startsWith(`terraform-provider-${name}`));
  if (!executable || !checksums.includes(checksum)) {
    throw new UserError(
      `The provider ${address} has changed since it was installed: it does not match its lock file. Delete ${install} to install it again.`,
    );
  }
  return { name, address, checksum, executable: join(folder, executable) };
}
