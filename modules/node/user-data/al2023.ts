import { parseDocument, stringify } from "yaml";
import type { Problem } from "../../shared/problems";
import { hasToken } from "../../shared/token";
import type { NodeSettings } from "../schema";
import { inAscii, type Joining } from "./joining";
import { isPlain, multipart, type Part } from "./mime";

const NODE_CONFIG = "application/node.eks.aws";
const CLOUD_CONFIG = "text/cloud-config";

/** A NodeConfig, then the user's parts, so that theirs win. Empty when there is nothing to say. */
export function al2023UserData(group: NodeSettings, joining?: Joining): string {
  const parts: Part[] = textsOf(group).map((body) => ({ type: typeOf(body) ?? "text/plain", body }));
  const spec = nodeConfigSpec(group, joining);
  if (Object.values(spec).some(Boolean)) {
    const body = stringify(
      { apiVersion: "node.eks.aws/v1alpha1", kind: "NodeConfig", spec },
      // nodeadm reads YAML 1.1. A token must stay whole, on one line. Reordering a config must change no node.
      {
        schema: "yaml-1.1",
        defaultStringType: "QUOTE_DOUBLE",
        defaultKeyType: "PLAIN",
        doubleQuotedAsJSON: true,
        sortMapEntries: true,
      },
    );
    parts.unshift({ type: NODE_CONFIG, body: inAscii(body) });
  }
  return parts.length > 0 ? multipart(parts) : "";
}

function nodeConfigSpec({ kubelet = {}, clusterDns, instanceStorage }: NodeSettings, joining?: Joining): object {
  const fields = { ...kubelet, ...(clusterDns && { clusterDNS: [clusterDns] }) };
  const config = Object.keys(fields).length > 0 ? fields : undefined;
  const flags = joining && kubeletFlags(joining);
  return {
    cluster: joining && {
      name: joining.cluster.name,
      apiServerEndpoint: joining.cluster.endpoint,
      certificateAuthority: joining.cluster.certificateAuthority,
      cidr: joining.cluster.serviceCidr,
    },
    instance: instanceStorage
      ? { localStorage: { strategy: instanceStorage === "raid10" ? "RAID10" : "RAID0" } }
      : undefined,
    kubelet: config || flags ? { config, flags } : undefined,
  };
}

function kubeletFlags({ labels, taints }: Joining): string[] {
  const labelled = Object.entries(labels).map(([key, value]) => `${key}=${value}`);
  const tainted = taints.map(({ key, value, effect }) => `${key}${value && `=${value}`}:${effect}`);
  return [
    `--node-labels=${labelled.join()}`,
    ...(tainted.length > 0 ? [`--register-with-taints=${tainted.join()}`] : []),
  ];
}

function textsOf(group: NodeSettings): string[] {
  return [group.userData ?? []].flat();
}

function typeOf(text: string): string | undefined {
  if (text.startsWith("#!")) return "text/x-shellscript";
  if (/^#cloud-config\s/.test(text)) return CLOUD_CONFIG;
  if (text.startsWith("#cloud-boothook")) return "text/cloud-boothook";
  return /^kind: *["']?NodeConfig\b/m.test(text) && !/^MIME-Version:/im.test(text) ? NODE_CONFIG : undefined;
}

export function* al2023Problems(group: NodeSettings): Iterable<Problem> {
  if (group.bottlerocket) {
    yield { path: ["bottlerocket"], message: 'this group runs AL2023. Set "os: bottlerocket", or remove this.' };
  }
  for (const [index, text] of textsOf(group).entries()) {
    const message = partProblem(text);
    if (message) yield { path: Array.isArray(group.userData) ? ["userData", index] : ["userData"], message };
  }
}

function partProblem(text: string): string | undefined {
  const type = typeOf(text);
  if (!type) {
    return 'the node would ignore this. Start it with "#!/bin/bash", "#cloud-config" or "#cloud-boothook", or give a NodeConfig; for several parts, give a list.';
  }
  if (/^[^#\n]*\/etc\/eks\/bootstrap\.sh/m.test(text)) {
    return "AL2023 has no bootstrap.sh, and ekstack joins the node itself. Remove the call, and use labels, taints and kubelet for its arguments.";
  }
  if (/^#![^\n]*\r/.test(text))
    return "a script with Windows line endings does not start. End its lines with LF alone.";
  if (hasToken(text) && !isPlain(text))
    return "text that holds a Terraform token must be ASCII. Move the rest to a part of its own.";
  if (type !== CLOUD_CONFIG && type !== NODE_CONFIG) return undefined;
  const [error] = parseDocument(text).errors;
  return error && `the node could not read this YAML: ${error.message.replace(/:?\n.*/s, "")}. Correct it.`;
}
