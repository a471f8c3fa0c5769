import type { Cluster } from "@aws-sdk/client-eks";
import { printConfig } from "../../config/print";
import { STATE_TAG } from "../../modules/shared/tags";
import { Aws, checkAccount, refuseOtherAccount } from "../aws";
import { UserError } from "../errors";
import { findCluster, isKubernetesError, KubernetesUnreachable, kubernetesFor } from "../kubernetes";
import { describeAttempt, type Located, lastAttempt, resourcesOf, StateStore } from "../state";
import { abandonOn, type TargetOptions, targetOf } from "../target";
import { abortAfter } from "../terraform/timeout";
import { print, printJson, warn } from "../ui";
import { type Stored, storedInCluster, storedInState } from "./read";

export interface GetConfigOptions extends TargetOptions {
  readonly json?: boolean;
  readonly timeout: number;
}

export async function getConfig(options: GetConfigOptions): Promise<void> {
  const signal = abortAfter(options.timeout, "the stored config was not read.");
  const { config } = await abandonOn(signal, findStored(targetOf(options)));
  if (options.json) printJson(config);
  else print(printConfig(config));
}

/** From the cluster or, failing that, from the state. */
async function findStored(target: Located): Promise<Stored> {
  const { name, region } = target;
  const aws = Aws.for(target);
  const caller = await checkAccount(aws);
  const cluster = await findCluster(aws, name);
  const store = StateStore.for({ ...target, state: stateOf(cluster) ?? target.state });
  // Someone who may read the cluster need not have access to the state.
  const attempt = await lastAttempt(store).catch(() => undefined);
  if (attempt && attempt.outcome !== "succeeded") warn(describeAttempt(attempt));

  let trouble = `There is no cluster "${name}" in ${region} of account ${caller.account}.`;
  try {
    const stored = cluster && (await storedInCluster(kubernetesFor(aws, cluster, caller)));
    if (stored) return stored;
    if (cluster) trouble = `The cluster "${name}" holds no stored config.`;
  } catch (error) {
    if (!(error instanceof KubernetesUnreachable || isKubernetesError(error, 403))) throw error;
    trouble = error.message;
  }

  const where = store.files.where("k8s-addons.tfstate");
  const state = await store.readState("k8s-addons");
  refuseOtherAccount(resourcesOf(state), caller);
  const copy = storedInState(state);
  if (!copy)
    throw new UserError(`${trouble}\nThere is no copy in ${where} either. A deploy stores it as its last step.`);
  warn(`${trouble}\nThis is the copy in ${where}.`);
  return copy;
}

/** The bucket that the cluster's tag names. */
export function stateOf(cluster?: Cluster): Located["state"] {
  const [, bucket, prefix, region] = /^s3:\/\/([^/ ]+)\/(\S+) (\S+)$/.exec(cluster?.tags?.[STATE_TAG] ?? "") ?? [];
  return bucket && prefix ? { bucket, prefix, region } : undefined;
}
