import type { StackName } from "../../stacks/layout";
import { FREE_FORM_KEYS } from "../../stacks/stored-format";
import { childOf, fieldsOf, type Path, pathName } from "./fields";
import { describeValues } from "./words";

export interface ConfigChange {
  /** Where it takes effect. Absent for a key, such as `tags`, that bears on every stack. */
  readonly stack?: StackName;
  /** "node group workers: max 12 -> 20". */
  readonly text: string;
}

/** The top-level keys of one stack. Those with a noun hold things by name. */
const SECTIONS: Readonly<Record<string, readonly [stack: StackName, noun?: string]>> = {
  vpc: ["vpc"],
  iam: ["iam"],
  kubernetesVersion: ["cluster"],
  cluster: ["cluster"],
  access: ["cluster"],
  nodeGroups: ["asg_nodegroup", "node group"],
  managedNodeGroups: ["asg_nodegroup", "managed node group"],
  fargateProfiles: ["asg_nodegroup", "Fargate profile"],
  addons: ["k8s-addons", "add-on"],
  eksAddons: ["k8s-addons", "EKS add-on"],
  serviceAccounts: ["k8s-addons", "service account"],
  charts: ["k8s-addons", "chart"],
  manifests: ["k8s-addons", "manifest"],
  secrets: ["k8s-addons", "secret"],
  storageClasses: ["k8s-addons", "storage class"],
};

const BEFORE_NODES: readonly unknown[] = ["vpc-cni", "kube-proxy", "eks-pod-identity-agent"];

/** How a config differs from the one that was last applied, in the config's own words. */
export function configChanges(applied: object, wanted: object): ConfigChange[] {
  // The names under `manifests` are no secret, though what they hold may be.
  const isSecret = ([section, ...rest]: Path): boolean =>
    rest.some((key, at) => FREE_FORM_KEYS.has(String(at === 0 && SECTIONS[section ?? ""]?.[1] ? section : key)));

  const changes = fieldsOf({ before: applied, after: wanted }, isSecret).map((field): ConfigChange => {
    const [section = "", name = "", ...rest] = field.path;
    const [home, noun] = SECTIONS[section] ?? [];
    const stack = section === "addons" && BEFORE_NODES.includes(name) ? "cluster" : home;
    const values = field.sensitive ? "changed" : describeValues(field, 100);
    if (!noun || name === "") return { stack, text: `${pathName(field.path)}: ${values}` };

    const [was, is] = [applied, wanted].map((config) => childOf(childOf(config, section), name));
    const [on, off] = section === "addons" ? ["turned on", "turned off"] : ["added", "removed"];
    const what = is === false || (was && !is) ? off : !was ? on : `${pathName(rest)} ${values}`.trim();
    return { stack, text: `${noun} ${name}: ${what}` };
  });
  return [...new Map(changes.map((change) => [change.text, change])).values()];
}
