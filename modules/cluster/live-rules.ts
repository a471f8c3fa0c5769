import type { Postcondition } from "cdktf";
import type { Owner } from "../shared/interfaces";
import { minorOf } from "../shared/kubernetes-versions";
import { OWNER_TAG } from "../shared/tags";
import type { ClusterSettings } from "./schema";

/** A condition on `self`, as a Terraform expression, and what to tell the user when it does not hold. */
export function rule(expression: string, errorMessage: string): Postcondition {
  return { condition: `\${${expression}}`, errorMessage };
}

/** A tag of the live cluster, as an expression, or `fallback` where it has none. */
export function liveTag(key: string, fallback: string): string {
  return `try(self.tags["${key}"], "${fallback}")`;
}

export function fixedRule(
  key: string,
  live: string,
  wanted: string,
  otherWay = "make a new cluster under another name",
): Postcondition {
  return rule(
    `${live} == "${wanted}"`,
    `${key}: this is fixed while the cluster exists. It was "\${${live}}" and is now "${wanted}". Put it back, or ${otherWay}.`,
  );
}

/** What the live cluster, `self`, must agree on with the settings. */
export function* liveRules(owner: Owner, version: string, settings: ClusterSettings): Iterable<Postcondition> {
  if (!owner.adopted) {
    yield rule(
      `${liveTag(OWNER_TAG, "")} == "${owner.name}"`,
      `name: ${owner.region} has a cluster "${owner.name}" that ekstack did not make. Choose another name, or take it over with "ekstack adopt".`,
    );
  }
  yield* versionRules(version);
  const network = "self.kubernetes_network_config[0]";
  yield fixedRule("cluster.ipFamily", `${network}.ip_family`, settings.ipFamily);
  if (settings.serviceCidr)
    yield fixedRule("cluster.serviceCidr", `${network}.service_ipv4_cidr`, settings.serviceCidr);
  if (settings.authenticationMode !== "API") {
    yield rule(
      'try(self.access_config[0].authentication_mode, "") != "API"',
      'cluster.authenticationMode: EKS cannot turn the aws-auth ConfigMap back on. Use "API".',
    );
  }
  if (settings.autoMode === undefined) {
    yield rule(
      "!try(self.compute_config[0].enabled, false)",
      'cluster.autoMode: Auto Mode is on, and EKS needs its roles to remove its nodes. Deploy "autoMode: false" first.',
    );
  }
}

function* versionRules(version: string): Iterable<Postcondition> {
  const step = `${minorOf(version)} - tonumber(split(".", self.version)[1])`;
  const runs = "kubernetesVersion: the cluster runs ${self.version}";
  yield rule(
    `${step} != -1`,
    `${runs}, and ekstack does not lower a version. AWS can roll back one minor within 7 days of an upgrade: do that with "aws eks update-cluster-version", and then ${version} is accepted here. Otherwise put \${self.version} back.`,
  );
  yield rule(`${step} >= -1`, `${runs}, and EKS cannot go back to ${version}. Put \${self.version} back.`);
  yield rule(
    `${step} <= 1`,
    `${runs}, and EKS moves one minor at a time. Run "ekstack upgrade" to reach ${version}, or deploy each version in turn.`,
  );
}
