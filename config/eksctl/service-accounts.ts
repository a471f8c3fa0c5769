import type { ServiceAccountSettings } from "../../modules/k8s-addons/workloads/schema";
import { type Draft, type Parts, some } from "../draft";
import type { Context } from "./context";
import type { Field } from "./field";
import { addPermissions, irsaFields, permissionsOf, podIdentityFields, TRUST_NOTE } from "./permissions";

/** The switches whose policy only one of ekstack's add-ons has. */
const CONTROLLERS = { autoScaler: "cluster-autoscaler", awsLoadBalancerController: "aws-load-balancer-controller" };

/** The roles of pods, by IRSA and by Pod Identity. */
export function serviceAccountsOf(context: Context): Draft<Record<string, ServiceAccountSettings>> {
  const iam = context.root.at("iam");
  const accounts = new Map<string, Draft<ServiceAccountSettings>>();
  const add = (item: Field, irsa: boolean): void => {
    const namespace = (irsa ? item.at("metadata") : item).at("namespace").text() ?? "default";
    const name = (irsa ? item.at("metadata", "name") : item.at("serviceAccountName")).text();
    const key = `${namespace}/${name ?? ""}`;
    if (accounts.has(key)) item.discard(`a service account has one role, and ${key} has one above.`);
    else accounts.set(key, accountOf(context, item, key, irsa));
  };
  for (const item of iam.at("serviceAccounts").items()) add(item, true);
  for (const item of iam.at("podIdentityAssociations").items()) add(item, false);
  return some(Object.fromEntries(accounts));
}

function accountOf(context: Context, item: Field, key: string, irsa: boolean): Draft<ServiceAccountSettings> {
  const { addons, region, boundaries } = context;
  const fields = irsa ? irsaFields(item) : podIdentityFields(item);
  const permissions = permissionsOf(region, fields);
  const role = item.at(irsa ? "attachRoleARN" : "roleARN");
  // It comes from the account as a whole, which must not get an empty role in place of a bad one.
  const roleArn = role.isSet ? item.gives(role.text(), irsa ? TRUST_NOTE : undefined) : undefined;
  boundaries.push(item.at(irsa ? "permissionsBoundary" : "permissionsBoundaryARN"));

  const owner = addons.ownerOf(key);
  for (const [name, addon] of Object.entries(CONTROLLERS)) {
    const field = fields.switches.at(name);
    if (field.flag() && owner !== addon) {
      field.leave(`ekstack gives these rights to addons.${addon} alone. Turn that on, or give ${key} statements.`);
    }
  }
  // The add-on makes the account, whoever was to.
  const maker = item.at(irsa ? "roleOnly" : "createServiceAccount");
  const create = irsa ? !maker.flag() : (maker.flag() ?? false);
  if (owner) {
    const wish = addons.want(owner, item);
    addPermissions(wish, permissions);
    if (roleArn) Object.assign(wish, { roleArn, irsa });
    return undefined;
  }

  const particular: Parts<ServiceAccountSettings> = irsa
    ? {
        irsa,
        labels: some(item.at("metadata", "labels").asTextMap()),
        annotations: some(item.at("metadata", "annotations").asTextMap()),
      }
    : {
        targetRoleArn: item.at("targetRoleARN").asText(),
        disableSessionTags: item.at("disableSessionTags").gives(item.at("disableSessionTags").flag() || undefined),
      };
  // It narrows what the role allows.
  if (!irsa && item.at("policy").isSet) {
    return item.leave("ekstack has no session policy, and without it this role would allow more.");
  }
  return item.gives({
    roleArn,
    roleName: item.at("roleName").asText(),
    policyArns: some(permissions.policyArns),
    statements: some(permissions.statements),
    create: create ? undefined : false,
    ...particular,
    tags: some(item.at("tags").asTextMap()),
  });
}
