/** What keeps a command inside the sandbox: the files of its folder, and the variables that point at them. */
import { existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { basename, delimiter, join } from "node:path";
import { adminKey, SECRET } from "./account/identities";
import { asset, PACKAGE_ROOT } from "./paths";

export const DEFAULT_REGION = "us-east-1";

/** All that is needed to enter a running sandbox. */
export interface Address {
  readonly dir: string;
  readonly endpoint: string;
  /** The sandbox's own API. See `Controls`. */
  readonly controls: string;
}

/** The sandbox that an environment is inside. */
export function addressIn({
  EKSTACK_SANDBOX: controls,
  EKSTACK_SANDBOX_DIR: dir,
}: NodeJS.ProcessEnv): Address | undefined {
  return controls && dir ? { dir, controls, endpoint: new URL(controls).origin } : undefined;
}

/** Variables by which a tool could reach a real account, cluster or state. */
const AMBIENT =
  /^(AWS_|KUBE_|KUBECONFIG$|KUBERNETES_(MASTER|SERVICE_)|HELM_(KUBE|DRIVER|NAMESPACE)|TFE_|TF_(CLI_ARGS|CLOUD_|TOKEN_|WORKSPACE$|PLUGIN_CACHE|REATTACH))/;

/** No telemetry, no look for a newer version, no pager. */
export const QUIET_TOOLS = { CHECKPOINT_DISABLE: "1", DISABLE_VERSION_CHECK: "true", AWS_PAGER: "" };

export function shellQuote(text: string): string {
  return `'${text.replaceAll("'", "'\\''")}'`;
}

export function furnish(dir: string, tools: string): void {
  for (const folder of ["bin", "logs", "state", "tmp"]) mkdirSync(join(dir, folder));
  for (const ledger of ["roots", "states", "visited"]) writeFileSync(join(dir, ledger), "");
  for (const tool of ["aws", "kubectl", "helm", "actionlint"]) {
    symlinkSync(join(tools, "bin", tool), join(dir, "bin", tool));
  }
  for (const tool of ["terraform", "tofu"]) {
    const settings = `real=${shellQuote(join(tools, "bin", tool))} sandbox=${shellQuote(dir)} name=${basename(dir)}`;
    const script = `#!/bin/sh\n${settings}\n. ${shellQuote(asset("shell/terraform.sh"))}\n`;
    writeFileSync(join(dir, "bin", tool), script, { mode: 0o755 });
  }
  const mirror = `filesystem_mirror {\n    path = ${JSON.stringify(join(tools, "plugins"))}\n  }`;
  writeFileSync(join(dir, "terraformrc"), `provider_installation {\n  ${mirror}\n}\n`);
  const credentials = `aws_access_key_id = ${adminKey()}\naws_secret_access_key = ${SECRET}\n`;
  const profiles = profileNames().map((name) => `[${name}]\n${credentials}`);
  writeFileSync(join(dir, "aws-credentials"), profiles.join("\n"));
}

/** A config that names one of the user's profiles should rehearse unchanged, so each name is the sandbox's admin. */
function profileNames(): string[] {
  // Only the config file: the one with the user's credentials is never opened.
  const file = process.env.AWS_CONFIG_FILE ?? join(homedir(), ".aws/config");
  const headers = existsSync(file) ? readFileSync(file, "utf8").matchAll(/^\s*\[profile\s+([^\]]+)\]/gm) : [];
  return [...new Set(["default", ...Array.from(headers, (header) => String(header[1]).trim())])];
}

/** The user's own chart mirror. An empty one means upstream. Another sandbox's is not the user's. */
export function ownChartMirror(outer: NodeJS.ProcessEnv): string | undefined {
  const mirror = outer.TF_VAR_chart_mirror;
  return outer.EKSTACK_SANDBOX && mirror?.startsWith(outer.EKSTACK_SANDBOX) ? undefined : mirror;
}

/** The whole environment of a command inside the sandbox, given the one outside. */
export function environmentIn({ dir, endpoint, controls }: Address, outer: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  const programs = [join(process.cwd(), "node_modules/.bin"), asset("bin"), join(PACKAGE_ROOT, "node_modules/.bin")];
  const noProxy = ["127.0.0.1", "localhost", outer.NO_PROXY ?? outer.no_proxy].filter(Boolean).join(",");
  return {
    ...Object.fromEntries(Object.entries(outer).filter(([name]) => !AMBIENT.test(name))),
    PATH: [...new Set([join(dir, "bin"), ...programs, ...(outer.PATH ?? "").split(delimiter)])].join(delimiter),
    TMPDIR: join(dir, "tmp"),
    NO_PROXY: noProxy,
    no_proxy: noProxy,
    EKSTACK_SANDBOX: controls,
    EKSTACK_SANDBOX_DIR: dir,
    EKSTACK_STATE_DIR: join(dir, "state"),

    AWS_ENDPOINT_URL: endpoint,
    AWS_REGION: DEFAULT_REGION,
    AWS_DEFAULT_REGION: DEFAULT_REGION,
    AWS_ACCESS_KEY_ID: adminKey(),
    AWS_SECRET_ACCESS_KEY: SECRET,
    AWS_CONFIG_FILE: join(dir, "aws-config"),
    AWS_SHARED_CREDENTIALS_FILE: join(dir, "aws-credentials"),
    AWS_EC2_METADATA_DISABLED: "true",

    KUBECONFIG: join(dir, "kubeconfig"),
    KUBECACHEDIR: join(dir, "kube-cache"),
    HELM_CACHE_HOME: join(dir, "helm/cache"),
    HELM_CONFIG_HOME: join(dir, "helm/config"),
    TF_VAR_chart_mirror: ownChartMirror(outer) ?? `${controls}/charts`,

    // Relative, so that each root has its own, and apart from the backend that a real run cached in `.terraform`.
    TF_DATA_DIR: join(".terraform", basename(dir)),
    TF_CLI_CONFIG_FILE: join(dir, "terraformrc"),
    // A path would go around the guard in shell/terraform.sh.
    TERRAFORM_BINARY_NAME: /tofu[^/]*$/.test(outer.TERRAFORM_BINARY_NAME ?? "") ? "tofu" : "terraform",
    CDKTF_HOME: join(dir, "cdktf"),
    CDKTF_DISABLE_PLUGIN_CACHE_ENV: "true",
    CDKTF_SKIP_PROVIDER_LOCK: "true",
    ...QUIET_TOOLS,
  };
}
