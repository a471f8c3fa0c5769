/**
 * A chart's admission webhook has no container to answer it. What matters to an installer is kept: while its Service has
 * no Ready pod, a webhook that fails closed refuses all that it matches. With a Ready pod it admits all, unchanged.
 */
import { createHash } from "node:crypto";
import type { KubernetesObject, V1Pod, V1ValidatingWebhook } from "@kubernetes/client-node";
import { pathOf } from "./client";
import { hasLabels, isReady, type View } from "./view";

/** The API server reloads its admission policies once a second. */
export const POLICY_DELAY_MS = 1500;

function refusal(name: string, webhook: V1ValidatingWebhook): (KubernetesObject & { spec: object })[] {
  const { rules, namespaceSelector, objectSelector, matchConditions, clientConfig } = webhook;
  const cause = `no endpoints available for service "${clientConfig.service?.name}"`;
  const common = { apiVersion: "admissionregistration.k8s.io/v1", metadata: { name } };
  return [
    {
      ...common,
      kind: "ValidatingAdmissionPolicy",
      spec: {
        matchConstraints: { resourceRules: rules, namespaceSelector, objectSelector },
        matchConditions,
        validations: [{ expression: "false", message: `failed calling webhook "${webhook.name}": ${cause}` }],
      },
    },
    { ...common, kind: "ValidatingAdmissionPolicyBinding", spec: { policyName: name, validationActions: ["Deny"] } },
  ];
}

export class Webhooks {
  private readonly refusing = new Map<string, V1ValidatingWebhook>();
  private lifted: { webhook: V1ValidatingWebhook; at: number }[] = [];

  constructor(
    private readonly view: View,
    private readonly wakeIn: (milliseconds: number) => void,
  ) {}

  /** A webhook's pod becomes Ready only once the refusal has ended, so whoever waits for the pod is never refused. */
  readonly mayStart = (pod: V1Pod): boolean => {
    this.lifted = this.lifted.filter(({ at }) => Date.now() - at < POLICY_DELAY_MS);
    const pending = [...this.refusing.values(), ...this.lifted.map(({ webhook }) => webhook)];
    return !pending.some((webhook) => this.serves(pod, webhook));
  };

  async sync(): Promise<void> {
    const { client, pods } = this.view;
    const starting = (pod: V1Pod): boolean => !!pod.spec?.nodeName && !pod.metadata?.deletionTimestamp;
    const wanted = new Map<string, V1ValidatingWebhook>();
    for (const webhook of this.view.webhookConfigurations().flatMap(({ webhooks = [] }) => webhooks)) {
      if (webhook.failurePolicy === "Ignore" || !webhook.clientConfig.service || !webhook.rules?.length) continue;
      if ([...pods.values()].some((pod) => (isReady(pod) || starting(pod)) && this.serves(pod, webhook))) continue;
      wanted.set(`webhook-${createHash("sha256").update(JSON.stringify(webhook)).digest("hex").slice(0, 12)}`, webhook);
    }

    for (const [name, webhook] of wanted) {
      if (this.refusing.has(name)) continue;
      for (const object of refusal(name, webhook)) await client.apply(object);
      this.refusing.set(name, webhook);
    }
    for (const [name, webhook] of this.refusing) {
      if (wanted.has(name)) continue;
      for (const object of refusal(name, webhook).reverse()) await client.remove(pathOf(object));
      this.refusing.delete(name);
      this.lifted.push({ webhook, at: Date.now() });
      this.wakeIn(POLICY_DELAY_MS);
    }
  }

  private serves(pod: V1Pod, { clientConfig: { service } }: V1ValidatingWebhook): boolean {
    const selector = this.view.services.get(`${service?.namespace}/${service?.name}`)?.spec?.selector;
    return !!selector && pod.metadata?.namespace === service?.namespace && hasLabels(pod, selector);
  }
}
