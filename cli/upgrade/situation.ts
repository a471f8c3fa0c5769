import type { Spec } from "../../config/spec";
import { minorOf } from "../../modules/shared/kubernetes-versions";
import { type Connection, findCluster } from "../kubernetes";
import type { Deadline } from "../nodes/deadline";
import { each } from "../nodes/each";
import { type Compute, findCompute } from "../nodes/groups";
import { currentImage } from "../nodes/images";
import type { Target } from "../nodes/session";
import { survey } from "../nodes/survey";
import { lastAttempt, StateStore } from "../state";
import { describeAddons } from "../status/addons";
import { storedInState } from "../stored/read";
import { step } from "../ui";
import { isBehind, type Running, versionsAfter } from "./steps";

/** How far an upgrade has come. All of it is read from AWS, the cluster and the states. */
export interface Situation extends Target, Compute {
  /** The control plane's. */
  readonly version: string;
  /** The versions that the control plane has yet to move through. */
  readonly ahead: readonly string[];
  /** Whether add-ons or nodes have yet to catch up with the control plane. */
  readonly catchUp: boolean;
  readonly groups: readonly Running[];
}

/** With a deadline, first waits for the updates that EKS has under way, such as those that a killed run started. */
export async function situationOf(target: Target, deadline?: Deadline): Promise<Situation> {
  let found = await look(target);
  if (deadline && found.updating) {
    await step("Wait for EKS", (report) =>
      deadline.until(async () => {
        found = await look(target);
        return found.updating && `EKS is still updating ${found.updating}.`;
      }, report),
    );
  }
  const { spec } = target;
  const { connection, compute } = found;
  const version = connection.cluster.version ?? "";
  const groups = await each(await survey(connection, spec, compute.groups), async (group) => ({
    ...group,
    image: await currentImage(connection.aws, group),
  }));
  const catchUp = groups.some((group) => isBehind(spec, group)) || (await stacksAreBehind(spec, version));
  const ahead = versionsAfter(version, spec.kubernetesVersion);
  return { ...compute, spec, connection, version, ahead, catchUp, groups };
}

interface Look {
  readonly connection: Connection;
  readonly compute: Compute;
  readonly updating?: string;
}

async function look({ spec, connection: known }: Target): Promise<Look> {
  const connection = { ...known, cluster: (await findCluster(known.aws, known.name)) ?? known.cluster };
  const [compute, addons] = await Promise.all([findCompute(connection, spec), describeAddons(connection)]);
  const parts = [
    { name: "the control plane", status: connection.cluster.status },
    ...addons.map(({ addonName, status }) => ({ name: addonName, status })),
    ...compute.groups.map(({ name, nodegroup }) => ({ name, status: nodegroup?.status })),
  ];
  return { connection, compute, updating: parts.find(({ status }) => status === "UPDATING")?.name };
}

async function stacksAreBehind(spec: Spec, version: string): Promise<boolean> {
  const store = StateStore.for(spec);
  const [attempt, state] = await Promise.all([lastAttempt(store), store.readState("k8s-addons")]);
  const applied = storedInState(state)?.config.kubernetesVersion;
  if (typeof applied === "string" && minorOf(applied) < minorOf(version)) return true;
  // One that stopped before the control plane had moved has left nothing behind it.
  return !!attempt && attempt.outcome !== "succeeded" && !attempt.pending.includes("cluster");
}
