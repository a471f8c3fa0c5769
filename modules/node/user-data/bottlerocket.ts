import { stringify } from "smol-toml";
import type { Problem } from "../../shared/problems";
import { BOTTLEROCKET_NAMES } from "../kubelet";
import { sortedEntries } from "../labels";
import type { NodeSettings } from "../schema";
import { inAscii, type Joining } from "./joining";

type Table = Record<string, unknown>;

/** Settings that have one source, and what to do in their place. */
const OUR_SETTINGS = {
  "api-server": "Remove it.",
  "cluster-certificate": "Remove it.",
  "cluster-name": "Remove it.",
  "node-labels": "Use the group's labels, which the autoscaler learns too.",
  "node-taints": "Use the group's taints, which the autoscaler learns too.",
};

const USE_INSTANCE_STORAGE = {
  commands: [
    ["apiclient", "ephemeral-storage", "init"],
    ["apiclient", "ephemeral-storage", "bind", "--dirs", "/var/lib/containerd", "/var/lib/kubelet", "/var/log/pods"],
  ],
  mode: "always",
  essential: true,
};

/** TOML. Empty when there is nothing to say. */
export function bottlerocketUserData(group: NodeSettings, joining?: Joining): string {
  const admin = group.bottlerocket?.adminContainer ?? group.sshKeyName !== undefined;
  const layers = [
    joining && { kubernetes: joiningSettings(joining) },
    ...Object.entries(group.kubelet ?? {}).map(([field, value]) => ({
      kubernetes: { [BOTTLEROCKET_NAMES.get(field) ?? field]: value },
    })),
    group.clusterDns && { kubernetes: { "cluster-dns-ip": group.clusterDns } },
    group.instanceStorage && { "bootstrap-commands": { "instance-storage": USE_INSTANCE_STORAGE } },
    admin && { "host-containers": { admin: { enabled: true, ...(admin !== true && admin) } } },
    group.bottlerocket?.settings,
  ].filter(isTable);
  return layers.length > 0 ? inAscii(stringify({ settings: merged(layers) })) : "";
}

function joiningSettings({ cluster, labels, taints }: Joining): Table {
  const byKey = taints.map(({ key }) => [
    key,
    taints.filter((taint) => taint.key === key).map(({ value, effect }) => `${value}:${effect}`),
  ]);
  return {
    "cluster-name": cluster.name,
    "api-server": cluster.endpoint,
    "cluster-certificate": cluster.certificateAuthority,
    "cluster-dns-ip": cluster.dnsAddress,
    "node-labels": labels,
    ...(taints.length > 0 && { "node-taints": Object.fromEntries(byKey) }),
  };
}

/** Tables merge, and of anything else the last wins. Keys are sorted, so that reordering a config changes no node. */
function merged(layers: readonly Table[]): Table {
  return Object.fromEntries(
    sortedEntries(Object.assign({}, ...layers)).map(([key, value]) => [
      key,
      isTable(value) ? merged(layers.map((layer) => layer[key]).filter(isTable)) : value,
    ]),
  );
}

function isTable(value: unknown): value is Table {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function* bottlerocketProblems(group: NodeSettings): Iterable<Problem> {
  if (group.userData !== undefined) {
    const message = "Bottlerocket runs no scripts. Use bottlerocket.settings, which can name bootstrap containers.";
    yield { path: ["userData"], message };
  }
  if (group.instanceStorage === "raid10") {
    yield { path: ["instanceStorage"], message: "Bottlerocket only stripes its disks. Use true." };
  }
  for (const field of Object.keys(group.kubelet ?? {}).filter((each) => !BOTTLEROCKET_NAMES.has(each))) {
    const message =
      "ekstack knows no such setting of Bottlerocket. Give it by its own name, under bottlerocket.settings.kubernetes.";
    yield { path: ["kubelet", field], message };
  }
  const { settings = {} } = group.bottlerocket ?? {};
  const path = ["bottlerocket", "settings"];
  if ("settings" in settings)
    yield { path: [...path, "settings"], message: "this is one level too deep. Move its keys up." };
  for (const [key, fix] of Object.entries(OUR_SETTINGS)) {
    if (isTable(settings.kubernetes) && key in settings.kubernetes) {
      yield { path: [...path, "kubernetes", key], message: `ekstack sets this. ${fix}` };
    }
  }
  yield* emptyValues(["kubelet"], group.kubelet);
  yield* emptyValues(path, settings);
}

function* emptyValues(path: readonly PropertyKey[], value: unknown): Iterable<Problem> {
  if (value === null) yield { path, message: "TOML has no empty value. Give one, or remove this." };
  if (typeof value !== "object" || value === null) return;
  for (const [key, child] of Object.entries(value)) {
    yield* emptyValues([...path, Array.isArray(value) ? Number(key) : key], child);
  }
}
