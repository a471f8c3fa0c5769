import { execFile } from "node:child_process";
import { existsSync, statSync } from "node:fs";
import { basename, delimiter, resolve } from "node:path";
import { promisify } from "node:util";
import { LEAST_TERRAFORM_VERSION } from "../../stacks/layout";
import { UserError } from "../errors";

const INSTALL = "from https://developer.hashicorp.com/terraform/install or https://opentofu.org/docs/intro/install/";

export interface Binary {
  readonly path: string;
  readonly product: string;
  readonly version: string;
}

/** Terraform or OpenTofu: the one that TERRAFORM_BINARY_NAME names, as for cdktf, else the first that is installed. */
export async function findBinary(env: NodeJS.ProcessEnv): Promise<Binary> {
  const named = env.TERRAFORM_BINARY_NAME;
  const path = (named ? [named] : ["terraform", "tofu"])
    .flatMap((name) => placesOf(name, env))
    .find((place) => existsSync(place) && statSync(place).isFile());
  if (!path) {
    throw new UserError(
      named
        ? `TERRAFORM_BINARY_NAME is "${named}", which is not on your PATH. Install it, or unset the variable.`
        : `Neither terraform nor tofu is on your PATH. Install one ${INSTALL}`,
    );
  }

  // Asked each time: a version manager's shim stays the same while the version behind it changes.
  const { stdout } = await promisify(execFile)(path, ["version"], { env }).catch((error: Error) => {
    throw new UserError(`${path} does not run: ${error.message.trim().split("\n").at(-1)}`);
  });
  const [, product, version = ""] = /^(Terraform|OpenTofu) v(\d+\.\d+\.\d+)/m.exec(stdout) ?? [];
  if (!product) throw new UserError(`${path} is neither Terraform nor OpenTofu. Install one ${INSTALL}`);
  if (isOlder(version, LEAST_TERRAFORM_VERSION)) {
    throw new UserError(
      `${path} is ${product} ${version}, and ekstack needs ${LEAST_TERRAFORM_VERSION} or later. Install it ${INSTALL}`,
    );
  }
  return { path, product, version };
}

function isOlder(version: string, than: string): boolean {
  const [ours, theirs] = [version, than].map((each) => each.split(".").map(Number));
  return (ours?.map((part, index) => part - (theirs?.[index] ?? 0)).find(Boolean) ?? 0) < 0;
}

function placesOf(name: string, env: NodeJS.ProcessEnv): string[] {
  if (basename(name) !== name) return [resolve(name)];
  const file = process.platform === "win32" ? `${name.replace(/\.exe$/, "")}.exe` : name;
  return (env.PATH ?? env.Path ?? "").split(delimiter).map((folder) => resolve(folder, file));
}

/** Settings by which the providers could reach another cluster, or Terraform run otherwise than it was asked to. */
const AMBIENT =
  /^(KUBE_|KUBECONFIG$|KUBERNETES_|HELM_(KUBE|NAMESPACE|DRIVER)|TF_(DATA_DIR$|REATTACH_PROVIDERS$|CLI_ARGS))/;

/** The environment of Terraform and its providers. */
export function terraformEnvironment(env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  if (env.TF_WORKSPACE && env.TF_WORKSPACE !== "default") {
    throw new UserError(`TF_WORKSPACE is "${env.TF_WORKSPACE}", but state is kept by region and cluster. Unset it.`);
  }
  const kept = Object.entries(env).filter(([name]) => !AMBIENT.test(name));
  return { ...Object.fromEntries(kept), TF_IN_AUTOMATION: "1", TF_INPUT: "0", CHECKPOINT_DISABLE: "1" };
}
