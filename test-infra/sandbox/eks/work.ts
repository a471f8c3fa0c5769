/** The work that goes on after the API has answered. */
import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type { ErrorCode, Update, UpdateParamType, UpdateType } from "@aws-sdk/client-eks";
import type { V1ConfigMap } from "@kubernetes/client-node";
import { Failure } from "./errors";
import type { RunningCluster } from "./state";

const HOLD_MS = 2000;
const pending = new WeakMap<object, Promise<void>>();

/** The job starts once the answer has been written, so that the answer shows the state before it. */
export function begin(subject: object, job: () => Promise<void>, failed: (failure: Failure) => void): void {
  const work = sleep(10)
    .then(job)
    .catch((error: unknown) => failed(error instanceof Failure ? error : new Failure("Unknown", String(error))));
  pending.set(subject, work);
}

export async function finished(subject: object): Promise<void> {
  await pending.get(subject);
}

/** Waiters back off for up to 30 s between looks. Holding a look for a moment mostly saves them the next one. */
export async function nearlyFinished(subject: object | undefined): Promise<void> {
  if (subject) await Promise.race([finished(subject), sleep(HOLD_MS, undefined, { ref: false })]);
}

/** Whether the condition came to hold in time. */
export async function until(condition: () => boolean | Promise<boolean>, limitMs: number): Promise<boolean> {
  const deadline = Date.now() + limitMs;
  while (!(await condition())) {
    if (Date.now() > deadline) return false;
    await sleep(200, undefined, { ref: false });
  }
  return true;
}

/** What a test has asked of this cluster's EKS, in the ConfigMap kube-system/ekstack-sandbox. */
export async function testSettings({ kubernetes }: RunningCluster): Promise<Record<string, string>> {
  const path = "/api/v1/namespaces/kube-system/configmaps/ekstack-sandbox";
  return (await kubernetes.client.get<V1ConfigMap>(path))?.data ?? {};
}

export interface UpdateProps {
  readonly type: UpdateType;
  readonly params: Partial<Record<UpdateParamType, unknown>>;
  /** Is UPDATING meanwhile, and ACTIVE afterwards. */
  readonly subject: { status?: string };
  readonly nodegroupName?: string;
  readonly addonName?: string;
}

export function startUpdate(record: RunningCluster, props: UpdateProps, job: () => unknown): Update {
  const { type, subject, nodegroupName, addonName } = props;
  const params = Object.entries(props.params)
    .filter(([, value]) => value !== undefined)
    .map(([type, value]) => ({
      type: type as UpdateParamType,
      value: typeof value === "string" ? value : JSON.stringify(value),
    }));
  const id = randomUUID();
  const update: Update = { id, type, params, status: "InProgress", createdAt: new Date(), errors: [] };
  record.updates.set(id, { update, nodegroupName, addonName });
  subject.status = "UPDATING";

  const end = (result: Partial<Update>): void => {
    Object.assign(update, result);
    subject.status = "ACTIVE";
    record.kubernetes.wake();
  };
  const run = async (): Promise<void> => {
    await sleep(1000 * Number((await testSettings(record))["update-seconds"] ?? 0), undefined, { ref: false });
    await job();
    end({ status: "Successful" });
  };
  begin(update, run, ({ code, message, resourceIds }) =>
    end({ status: "Failed", errors: [{ errorCode: code as ErrorCode, errorMessage: message, resourceIds }] }),
  );
  return update;
}
