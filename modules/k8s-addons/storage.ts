import { isOn, isPresent, type Situation } from "./catalog";
import type { K8sAddonsSettings, StorageClassSettings } from "./schema";

export type Storage = Situation & Pick<K8sAddonsSettings, "storageClasses">;

/** Without the increase, a small claim would ask for fewer IOPS than io2 allows. */
function provisioned(iopsPerGB: number): StorageClassSettings {
  return { type: "io2", parameters: { iopsPerGB: String(iopsPerGB), allowAutoIOPSPerGBIncrease: "true" } };
}

const BUILT_IN: ReadonlyMap<string, StorageClassSettings> = new Map([
  ["gp3", { type: "gp3", default: true }],
  ["high-iops-ssd", provisioned(50)],
  ["medium-iops-ssd", provisioned(25)],
  ["throughput", { type: "st1" }],
  ["cold-storage", { type: "sc1" }],
]);

export const AUTO_MODE_PROVISIONER = "ebs.csi.eks.amazonaws.com";

export function provisionerOf(situation: Situation): string | undefined {
  if (isPresent(situation, "aws-ebs-csi-driver")) return "ebs.csi.aws.com";
  return situation.compute.autoModePools && AUTO_MODE_PROVISIONER;
}

/** The built-in classes, where there is a driver for them, under the user's. */
export function storageClassesOf(storage: Storage): Map<string, StorageClassSettings> {
  const builtIn =
    !storage.cluster.adopted &&
    (isOn(storage, "aws-ebs-csi-driver") || provisionerOf(storage) === AUTO_MODE_PROVISIONER);
  const classes = new Map(builtIn ? BUILT_IN : []);
  for (const [name, chosen] of Object.entries(storage.storageClasses)) {
    const own = typeof chosen === "object" ? chosen : {};
    const base = BUILT_IN.get(name) ?? {};
    // Another type would refuse the built-in class's parameters.
    const inherited = (own.type ?? base.type) === base.type ? base.parameters : {};
    if (chosen) classes.set(name, { ...base, ...own, parameters: { ...inherited, ...own.parameters } });
    else classes.delete(name);
  }
  const gp3 = classes.get("gp3");
  const claimed = Object.entries(storage.storageClasses).filter(([, each]) => typeof each === "object" && each.default);
  if (gp3 && claimed.length > 0 && claimed.every(([name]) => name !== "gp3"))
    classes.set("gp3", { ...gp3, default: false });
  return classes;
}
