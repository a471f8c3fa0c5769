import { KUBERNETES_VERSIONS, minorOf } from "../../modules/shared/kubernetes-versions";
import { awsPolicyArn } from "../../modules/shared/partition";
import { check } from "../../modules/shared/problems";
import { policyArn } from "../../modules/shared/values";
import { type Draft, type Marked, noted, type Parts, some } from "../draft";
import { API_VERSION, type Config } from "../spec";
import { accessOf } from "./access";
import { Addons } from "./addons";
import type { Context } from "./context";
import { controlPlaneOf } from "./control-plane";
import type { Field } from "./field";
import { fargateProfilesOf, managedGroupsOf, selfManagedGroupsOf } from "./groups";
import { networkOf } from "./network";
import type { Remedies } from "./remedies";
import { serviceAccountsOf } from "./service-accounts";

const EKSCTL_VERSION = "1.34";
const EKSCTL_REGION = "us-west-2";

/** One pass over a ClusterConfig. */
export function configFrom(root: Field, admins: readonly string[], remedies: Remedies): Parts<Config> {
  for (const key of ["apiVersion", "kind"]) root.at(key).needless();
  const metadata = root.at("metadata");
  const name = required(metadata.at("name"), "my-cluster");
  const [, ofZones] = /^([a-z-]+-\d)[a-z]$/.exec(root.at("availabilityZones").items()[0]?.text() ?? "") ?? [];
  const region = required(metadata.at("region"), ofZones ?? EKSCTL_REGION);
  const version = versionOf(metadata.at("version"));
  const network = networkOf(root, region.value);
  const sameVersion = !/^1\./.test(metadata.at("version").text() ?? "") || version.from !== undefined;
  const addons = new Addons(root, { region: region.value, offline: network.offline, sameVersion });
  const boundaries: Field[] = [
    root.at("iam", "serviceRolePermissionsBoundary"),
    root.at("iam", "fargatePodExecutionRolePermissionsBoundary"),
    root.at("autoModeConfig", "permissionsBoundaryARN"),
  ];
  const account = admins[0]?.split(":")[4];
  const context: Context = {
    root,
    name: name.value,
    region: region.value,
    sameVersion,
    account,
    remedies,
    network,
    addons,
    boundaries,
  };

  // These ask for add-ons and name boundaries, so they come first.
  const compute = {
    nodeGroups: selfManagedGroupsOf(context),
    managedNodeGroups: managedGroupsOf(context),
    fargateProfiles: fargateProfilesOf(context),
  };
  const serviceAccounts = serviceAccountsOf(context);
  const installed = addons.settings(context);

  const oidc = root.at("iam", "withOIDC");
  const needsOidc = addons.usesIrsa || root.at("iam", "serviceAccounts").isSet || compute.fargateProfiles !== undefined;
  if (needsOidc) oidc.always(true, "the roles of this cluster's pods need the OIDC provider, so it is made.");
  return {
    apiVersion: API_VERSION,
    name,
    region,
    kubernetesVersion: version,
    tags: metadata.at("tags").gives(some(metadata.at("tags").asTextMap())),
    vpc: network.vpc,
    iam: some(iamOf(context)),
    cluster: { ...controlPlaneOf(root, network), irsa: oidc.flag() || needsOidc },
    access: accessOf(root, admins),
    ...compute,
    serviceAccounts,
    ...installed,
  };
}

/** What every config must have, such as a name that a template was to fill in. */
function required(field: Field, fallback: string): Marked<string> {
  if (!field.isWritten) field.report("eksctl requires this, and so does ekstack.");
  return field.asText() ?? noted(fallback, `Replace this: ${field} gave nothing to use.`);
}

function versionOf(field: Field): Marked<string> {
  const known = Object.keys(KUBERNETES_VERSIONS);
  const [oldest = EKSCTL_VERSION] = known;
  const given = field.text();
  const newest = known.at(-1) ?? oldest;
  if (given === "latest") return noted(newest, 'The newest that ekstack knows, for "latest".');
  const wanted = given === undefined || given === "auto" || given === "default" ? undefined : given;
  const version = wanted ?? EKSCTL_VERSION;
  if (minorOf(version) < minorOf(oldest)) {
    return noted(oldest, `Kubernetes ${version} has ended on EKS, so convert chose the oldest version that has not.`);
  }
  if (minorOf(version) > minorOf(newest)) {
    field.leave(
      `ekstack knows the add-ons' versions up to ${newest}, so it chose that. For ${version}, give them too.`,
    );
    return noted(newest, undefined);
  }
  return field.gives(wanted) ?? noted(version, "The file names no version to use, so this is eksctl's default.");
}

function iamOf({ root, region, boundaries }: Context): Parts<NonNullable<Config["iam"]>> {
  const iam = root.at("iam");
  const clusterRoleArn = iam.at("serviceRoleARN").asText();
  const controller = (iam.at("vpcResourceControllerPolicy").flag() ?? true) && !clusterRoleArn;
  return {
    clusterRoleArn,
    clusterPolicyArns: controller ? [awsPolicyArn(region, "AmazonEKSVPCResourceController")] : undefined,
    fargateRoleArn: iam.at("fargatePodExecutionRoleARN").asText(),
    autoModeNodeRoleArn: root.at("autoModeConfig", "nodeRoleARN").asText(),
    permissionsBoundaryArn: boundaryOf(boundaries),
  };
}

/** eksctl has a boundary for each role, and we have one for all. */
function boundaryOf(fields: readonly Field[]): Draft<string> {
  // Checked here, or the same bad one on many roles would take a pass over the file for each.
  const [first, ...others] = fields.filter((field) => {
    const [problem] = (field.isSet && check(policyArn, field.text()).problems) || [];
    return problem ? field.leave(problem.message) : field.isSet;
  });
  for (const other of others.filter((each) => each.text() !== first?.text())) {
    other.leave(`ekstack puts one boundary on all its roles, and takes that of ${first}.`);
  }
  return first?.gives(first.text(), "It bounds every role that ekstack makes, the add-ons' roles too.");
}
