import type { Patch } from "../support/config-file";

// Each input is a patch over examples/basic.

const numbered = (amount: number, entry: (index: number) => [string, unknown]): Patch =>
  Object.fromEntries(Array.from({ length: amount }, (_, index) => entry(index)));

const serviceAccount = { policyArns: ["arn:aws:iam::aws:policy/AmazonS3ReadOnlyAccess"] };

/** Three node groups, a service account and two add-ons more than the default ones. */
export const TYPICAL: Patch = {
  cluster: { serviceCidr: "172.20.0.0/16", deletionProtection: true },
  nodeGroups: {
    workers: { userData: '#!/bin/bash\necho "joined as ${HOSTNAME}" > /etc/motd\n' },
    edge: { os: "bottlerocket", architecture: "arm64", min: 0, max: 3, autoscaling: false },
  },
  serviceAccounts: { "apps/reports": serviceAccount },
  addons: {
    "aws-load-balancer-controller": true,
    "prometheus-node-exporter": true,
    "metrics-server": { values: { replicas: 2 } },
  },
};

/** The typical config with a manifest, and with `times` as many node groups, service accounts and manifests. */
export function scaled(times: number): Patch {
  const manifest = (index: number): [string, unknown] => [
    `settings-${index}`,
    { objects: [{ apiVersion: "v1", kind: "ConfigMap", metadata: { name: `settings-${index}` }, data: { a: "b" } }] },
  ];
  return {
    ...withGroups(3 * times),
    serviceAccounts: numbered(times, (index) => [`apps/reports-${index}`, serviceAccount]),
    manifests: numbered(times, manifest),
  };
}

/** The typical config with this many node groups in all. */
export function withGroups(amount: number): Patch {
  const more = numbered(amount - 3, (index) => [
    `group-${index}`,
    { os: index % 3 ? "al2023" : "bottlerocket", min: 0, max: 6, labels: { tier: `tier-${index}` } },
  ]);
  return { ...TYPICAL, nodeGroups: { ...(TYPICAL.nodeGroups as Patch), ...more } };
}
