import { tokenCommand } from "../../stacks/token-command";
import { requireAwsCli } from "../aws";
import { connect } from "../kubernetes";
import { abandonOn, type TargetOptions, targetOf } from "../target";
import { abortAfter } from "../terraform/timeout";
import { print, printJson } from "../ui";
import { defaultKubeconfig, editKubeconfig } from "./file";
import { type Entry, withEntry } from "./merge";

export interface KubeconfigOptions extends TargetOptions {
  readonly kubeconfig?: string;
  readonly keepContext?: boolean;
  readonly dryRun?: boolean;
  readonly json?: boolean;
  readonly timeout: number;
}

export async function kubeconfig(options: KubeconfigOptions): Promise<void> {
  const { kubeconfig: file = defaultKubeconfig(), keepContext, dryRun, json } = options;
  const target = targetOf(options);
  requireAwsCli();
  const { cluster, caller } = await abandonOn(abortAfter(options.timeout, "EKS did not answer."), connect(target));

  // The entry must work in a shell that has no AWS_PROFILE, or another.
  const ambient = process.env.AWS_ACCESS_KEY_ID ? undefined : process.env.AWS_PROFILE;
  const entry: Entry = {
    // Not the ARN, which is the name of the aws CLI's entry.
    name: `${target.name}.${target.region}.${caller.account}`,
    cluster: { server: cluster.endpoint ?? "", "certificate-authority-data": cluster.certificateAuthority?.data ?? "" },
    user: { exec: tokenCommand(target, { ...target.aws, profile: target.aws?.profile ?? ambient }) },
  };
  if (!dryRun) editKubeconfig(file, (text) => withEntry(text, file, entry, !keepContext));

  if (json) printJson({ file, context: entry.name, server: entry.cluster.server, written: !dryRun });
  else if (dryRun) print(withEntry("", file, entry, true));
  else print(`${file} has the context ${entry.name}${keepContext ? "" : ", and it is the current one"}.`);
}
