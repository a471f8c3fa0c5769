/** Fargate: a pod that matches a profile when it is created goes to another scheduler, which gives it a node. */
import { setTimeout as sleep } from "node:timers/promises";
import type { FargateProfile, FargateProfileSelector } from "@aws-sdk/client-eks";
import type { KubernetesObject, V1Pod } from "@kubernetes/client-node";
import { wildcardPattern } from "./access";
import { ignoreRace, nameOf, pathOf } from "./client";
import { COMPUTE_TYPE, nodeObject } from "./node-object";
import { hasEnded, type View } from "./view";
import { POLICY_DELAY_MS } from "./webhooks";

const SCHEDULER = "fargate-scheduler";
const PROFILE_LABEL = "eks.amazonaws.com/fargate-profile";

function condition({ namespace = "", labels = {} }: FargateProfileSelector): string {
  const matches = (subject: string, text: string): string =>
    `${subject}.matches(${JSON.stringify(wildcardPattern(text))})`;
  const label = ([key, value]: [string, string]): string =>
    `has(object.metadata.labels) && object.metadata.labels.exists(key, ${matches("key", key)} && ${matches("object.metadata.labels[key]", value)})`;
  return `(${[matches("request.namespace", namespace), ...Object.entries(labels).map(label)].join(" && ")})`;
}

function admissionPolicy(profile: FargateProfile): (KubernetesObject & { spec: object })[] {
  const name = `fargate-${profile.fargateProfileArn?.split("/").at(-1)}`;
  const common = { apiVersion: "admissionregistration.k8s.io/v1beta1", metadata: { name } };
  const conditions = {
    selected: profile.selectors?.map(condition).join(" || ") || "false",
    "not-a-daemon": `!object.metadata.?ownerReferences.orValue([]).exists(owner, owner.kind == "DaemonSet")`,
    "not-for-ec2": `object.metadata.?annotations[?"${COMPUTE_TYPE}"].orValue("") != "ec2"`,
  };
  const expression = `Object{
    metadata: Object.metadata{labels: {"${PROFILE_LABEL}": "${profile.fargateProfileName}"}},
    spec: Object.spec{schedulerName: "${SCHEDULER}"}}`;
  return [
    {
      ...common,
      kind: "MutatingAdmissionPolicy",
      spec: {
        matchConstraints: {
          resourceRules: [{ apiGroups: [""], apiVersions: ["v1"], operations: ["CREATE"], resources: ["pods"] }],
        },
        matchConditions: Object.entries(conditions).map(([name, expression]) => ({ name, expression })),
        reinvocationPolicy: "Never",
        mutations: [{ patchType: "ApplyConfiguration", applyConfiguration: { expression } }],
      },
    },
    { ...common, kind: "MutatingAdmissionPolicyBinding", spec: { policyName: name } },
  ];
}

export async function addFargateProfile({ client }: View, profile: FargateProfile): Promise<void> {
  for (const object of admissionPolicy(profile)) await client.apply(object);
  await sleep(POLICY_DELAY_MS);
}

export async function removeFargateProfile({ client, pods }: View, profile: FargateProfile): Promise<void> {
  for (const object of admissionPolicy(profile).reverse()) await client.remove(pathOf(object));
  await sleep(POLICY_DELAY_MS);
  for (const pod of [...pods.values()]) {
    if (pod.metadata?.labels?.[PROFILE_LABEL] === profile.fargateProfileName) await client.remove(pathOf(pod));
  }
}

/** Fargate leaves a pod pending if it asks for anything of its host. */
const isSupported = ({ spec }: V1Pod): boolean =>
  !spec?.hostNetwork &&
  !spec?.volumes?.some((volume) => volume.hostPath) &&
  !spec?.containers.some((each) => each.securityContext?.privileged || each.ports?.some((port) => port.hostPort));

export class FargateNodes {
  /** Node names by the pod that each was made for. */
  private readonly nodes = new Map<string | undefined, string>();
  private made = 0;

  constructor(private readonly view: View) {}

  async sync(): Promise<void> {
    const { client, record } = this.view;
    const pods = [...this.view.pods.values()].filter((pod) => pod.spec?.schedulerName === SCHEDULER && !hasEnded(pod));
    const alive = new Set(pods.map((pod) => pod.metadata?.uid));
    for (const [uid, name] of this.nodes) {
      if (alive.has(uid)) continue;
      await client.remove(`/api/v1/nodes/${name}`);
      this.nodes.delete(uid);
    }

    for (const pod of pods) {
      const found = record.fargateProfiles.get(pod.metadata?.labels?.[PROFILE_LABEL] ?? "");
      if (!found || this.nodes.has(pod.metadata?.uid) || !isSupported(pod)) continue;
      const index = ++this.made;
      const address = `198.19.${(index >> 8) & 127}.${index & 255}`;
      const name = `fargate-ip-${address.replaceAll(".", "-")}.${record.region}.compute.internal`;
      const zone = found.zones[index % found.zones.length] ?? "";
      const node = nodeObject({
        name,
        address,
        providerId: `aws:///${zone}/${pod.metadata?.uid}/${name}`,
        region: record.region,
        zone,
        architecture: "amd64",
        osImage: "Minimal",
        kubernetesVersion: record.cluster.version ?? "",
        capacity: { cpu: 2, memoryMiB: 4096, pods: 1 },
        labels: { [COMPUTE_TYPE]: "fargate" },
        taints: [{ key: COMPUTE_TYPE, value: "fargate", effect: "NoSchedule" }],
        readiness: "True",
      });
      await client.call("POST", "/api/v1/nodes", node);
      this.nodes.set(pod.metadata?.uid, name);
      const binding = { apiVersion: "v1", kind: "Binding", metadata: { name: nameOf(pod) }, target: { name } };
      await client.call("POST", `${pathOf(pod)}/binding`, binding).catch(ignoreRace);
    }
  }
}
