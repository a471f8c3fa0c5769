import type { PodRoleSettings } from "../../modules/pod_role/schema";
import { awsPolicyArn, partitionOf } from "../../modules/shared/partition";
import type { Draft, Marked } from "../draft";
import type { Field } from "./field";

type Statement = NonNullable<PodRoleSettings["statements"]>[number];

/** What a role may do, while it is being gathered from several fields. */
export interface Permissions {
  readonly policyArns: (Marked<string> | undefined)[];
  readonly statements: Draft<Statement>[];
}

interface PermissionFields {
  readonly arns: Field;
  readonly document: Field;
  readonly switches: Field;
}

export const TRUST_NOTE = "This role must trust the new cluster's OIDC provider.";

/** eksctl's policy switches for which AWS has a managed policy. */
const MANAGED: Readonly<Record<string, string>> = {
  imageBuilder: "AmazonEC2ContainerRegistryPowerUser",
  cloudWatch: "CloudWatchAgentServerPolicy",
  xRay: "AWSXRayDaemonWriteAccess",
  ebsCSIController: "service-role/AmazonEBSCSIDriverPolicy",
  efsCSIController: "service-role/AmazonEFSCSIDriverPolicy",
};

function route53(region: string, name: string): Statement[] {
  const arn = `arn:${partitionOf(region)}:route53:::`;
  const change = { Action: "route53:ChangeResourceRecordSets", Resource: `${arn}hostedzone/*` };
  const list = name === "externalDNS" ? ["ListHostedZones", "ListTagsForResource"] : ["ListHostedZonesByName"];
  const read = { Action: [...list, "ListResourceRecordSets"].map((action) => `route53:${action}`), Resource: "*" };
  const wait = { Action: "route53:GetChange", Resource: `${arn}change/*` };
  return name === "externalDNS" ? [change, read] : [change, read, wait];
}

/** Managed policies, an inline one, and those of eksctl's policy switches that need no add-on. */
export function permissionsOf(region: string, from: PermissionFields): Permissions {
  const policyArns: Permissions["policyArns"] = from.arns.asTexts();
  const statements = statementsOf(from.document);
  for (const [name, policy] of Object.entries(MANAGED)) {
    const field = from.switches.at(name);
    if (field.flag()) policyArns.push(field.gives(awsPolicyArn(region, policy)));
  }
  for (const [name, addon] of Object.entries({ externalDNS: "external-dns", certManager: "cert-manager" })) {
    const field = from.switches.at(name);
    const note = `Every hosted zone, as under eksctl. addons.${addon} installs it with rights to its zoneIds alone.`;
    if (!field.flag()) continue;
    statements.push(...route53(region, name).map((each, index) => field.gives(each, index === 0 ? note : undefined)));
  }
  return { policyArns, statements };
}

/** Whole or not at all: without one of its statements, a policy could allow more. */
function statementsOf(document: Field): Draft<Statement>[] {
  if (!document.isSet) return [];
  for (const key of ["Version", "Id"]) document.at(key).needless();
  const statements = document.at("Statement");
  return [statements.dataAsText() ?? []].flat().map((each) => statements.gives(each as Statement));
}

export function addPermissions(to: Permissions, { policyArns, statements }: Permissions): void {
  to.policyArns.push(...policyArns);
  to.statements.push(...statements);
}

export function irsaFields(item: Field): PermissionFields {
  return {
    arns: item.at("attachPolicyARNs"),
    document: item.at("attachPolicy"),
    switches: item.at("wellKnownPolicies"),
  };
}

export function podIdentityFields(item: Field): PermissionFields {
  const switches = item.at("wellKnownPolicies");
  return { arns: item.at("permissionPolicyARNs"), document: item.at("permissionPolicy"), switches };
}
