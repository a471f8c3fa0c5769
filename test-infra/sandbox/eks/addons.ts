import { randomUUID } from "node:crypto";
import * as Eks from "@aws-sdk/client-eks";
import { parseDocument } from "yaml";
import { z } from "zod";
import { KubeError, pathOf } from "../kubernetes/client";
import { defaultVersion, OFFERS, runsOn, versionsFor } from "./addon-catalog";
import { schemaOf } from "./addon-schemas";
import { issuesOf, namespaceOf, objectsOf } from "./addon-workloads";
import { check, checkOneOf, Failure, found, inUse } from "./errors";
import { page } from "./page";
import { addAssociation, checkAssociation } from "./pod-identity";
import { arnOf, type Call, clusterNamed, type Input, partitionOf, type RunningCluster, runningCluster } from "./state";
import { checkedTags } from "./tags";
import { SUPPORTED_VERSIONS } from "./versions";
import { begin, nearlyFinished, startUpdate, until } from "./work";

type Named = Input<Eks.DescribeAddonRequest>;
type Change = Input<Eks.UpdateAddonRequest>;

/** How long new pods have to become Ready before the add-on counts as degraded. */
const GRACE_MS = 3000;

const addonNamed = (call: Call, { clusterName, addonName }: Named): Eks.Addon =>
  found(
    clusterNamed(call, clusterName).addons.get(addonName),
    `No addon: ${addonName} found in cluster: ${clusterName}`,
  );

function checkConfiguration(name: string, text: string): void {
  const document = parseDocument(text);
  check(document.errors.length === 0, "ConfigurationValue provided in request is neither JSON nor YAML");
  const { error } = schemaOf(name).safeParse(document.toJS() ?? {});
  const reason = error && z.prettifyError(error).replace(/\s+/g, " ");
  check(!error, `ConfigurationValue provided in request is not supported: Json schema validation failed: ${reason}`);
}

function associationsOf(
  addon: Eks.Addon,
  { podIdentityAssociations = [] }: Change,
): Parameters<typeof addAssociation>[1][] {
  const common = { namespace: namespaceOf(addon), ownerArn: addon.addonArn };
  return podIdentityAssociations.map(({ serviceAccount = "", roleArn = "" }) => ({
    ...common,
    serviceAccount,
    roleArn,
  }));
}

async function checkChange(record: RunningCluster, addon: Eks.Addon, input: Change): Promise<void> {
  const { addonName, addonVersion, configurationValues = "" } = input;
  const offered = versionsFor(addonName, record.cluster.version);
  check(
    offered.length > 0,
    `Addon ${addonName} specified is not supported in ${record.cluster.version} kubernetes version`,
  );
  check(
    !addonVersion || runsOn(addonName, addonVersion, record.cluster.version),
    "Addon version specified is not supported",
  );
  checkOneOf("resolveConflicts", input.resolveConflicts, Eks.ResolveConflicts);
  checkConfiguration(addonName, configurationValues);
  for (const association of associationsOf(addon, input)) {
    check(
      OFFERS.get(addonName)?.identity?.[0] === association.serviceAccount,
      `Service account ${association.serviceAccount} in pod identity configuration is not supported for ${addonName}`,
    );
    await checkAssociation(record, association);
  }
}

function releaseAssociations({ associations }: RunningCluster, addon: Eks.Addon): void {
  for (const [id, { ownerArn }] of associations) if (ownerArn === addon.addonArn) associations.delete(id);
}

function associate(record: RunningCluster, addon: Eks.Addon, input: Change): void {
  if (!input.podIdentityAssociations) return;
  releaseAssociations(record, addon);
  const made = associationsOf(addon, input).map((association) => addAssociation(record, association));
  addon.podIdentityAssociations = made.map(({ associationArn = "" }) => associationArn);
}

/** EKS installs by server-side apply, so a field that somebody else has changed is a conflict. */
async function install(record: RunningCluster, addon: Eks.Addon, onConflict: Eks.ResolveConflicts): Promise<void> {
  for (const object of objectsOf(record, addon)) {
    await record.kubernetes.client.apply(object, "eks", onConflict === "OVERWRITE").catch((error: Error) => {
      if (!(error instanceof KubeError)) throw error;
      if (error.status !== 409) throw new Failure("AdmissionRequestDenied", error.message);
      if (onConflict !== "PRESERVE") throw new Failure("ConfigurationConflict", error.message);
    });
  }
  await until(() => issuesOf(record, addon).length === 0, GRACE_MS);
}

const markFailed =
  (addon: Eks.Addon, status: Eks.AddonStatus) =>
  ({ code, message }: Failure): void => {
    addon.status = status;
    addon.health = { issues: [{ code: code as Eks.AddonIssueCode, message }] };
  };

function offerOf(addonName: string, kubernetesVersions: readonly string[]): Eks.AddonInfo {
  const { type, identity, namespace = "kube-system" } = OFFERS.get(addonName) ?? {};
  const versions = new Set(kubernetesVersions.flatMap((version) => versionsFor(addonName, version)));
  const addonVersions = [...versions].map((addonVersion) => ({
    addonVersion,
    architecture: ["amd64", "arm64"],
    requiresConfiguration: false,
    requiresIamPermissions: identity !== undefined,
    compatibilities: kubernetesVersions
      .filter((version) => versionsFor(addonName, version).includes(addonVersion))
      .map((clusterVersion) => ({
        clusterVersion,
        platformVersions: ["*"],
        defaultVersion: addonVersion === defaultVersion(addonName, clusterVersion),
      })),
  }));
  return { addonName, type, addonVersions, owner: "aws", publisher: "eks", defaultNamespace: namespace };
}

export const addonActions = {
  async CreateAddon(call: Call, input: Input<Eks.CreateAddonRequest>): Promise<Eks.CreateAddonResponse> {
    const { clusterName, addonName, configurationValues, serviceAccountRoleArn } = input;
    const record = runningCluster(call, clusterName);
    if (record.addons.has(addonName)) throw inUse("Addon already exists.");
    const addon: Eks.Addon = {
      ...{ clusterName, addonName, configurationValues, serviceAccountRoleArn },
      addonArn: arnOf(call.region, "addon", clusterName, addonName, randomUUID()),
      addonVersion: input.addonVersion ?? defaultVersion(addonName, record.cluster.version),
      namespaceConfig: { namespace: namespaceOf(input) },
      status: "CREATING",
      health: { issues: [] },
      createdAt: new Date(),
      modifiedAt: new Date(),
      tags: checkedTags(input.tags),
    };
    await checkChange(record, addon, input);
    associate(record, addon, input);
    record.addons.set(addonName, addon);
    const job = async (): Promise<void> => {
      await install(record, addon, input.resolveConflicts === "OVERWRITE" ? "OVERWRITE" : "NONE");
      if (addon.status === "CREATING") addon.status = "ACTIVE";
    };
    begin(addon, job, markFailed(addon, "CREATE_FAILED"));
    return { addon };
  },

  async DescribeAddon(call: Call, input: Named): Promise<Eks.DescribeAddonResponse> {
    await nearlyFinished(addonNamed(call, input));
    const addon = addonNamed(call, input);
    const issues = addon.status === "ACTIVE" ? issuesOf(runningCluster(call, input.clusterName), addon) : [];
    return { addon: issues.length > 0 ? { ...addon, status: "DEGRADED", health: { issues } } : addon };
  },

  ListAddons(call: Call, input: Input<Eks.ListAddonsRequest>): Eks.ListAddonsResponse {
    const [addons, nextToken] = page([...clusterNamed(call, input.clusterName).addons.keys()].sort(), input);
    return { addons, nextToken };
  },

  async UpdateAddon(call: Call, input: Change): Promise<Eks.UpdateAddonResponse> {
    const record = runningCluster(call, input.clusterName);
    const addon = addonNamed(call, input);
    if (addon.status !== "ACTIVE") throw inUse(`Addon ${input.addonName} cannot be updated while ${addon.status}`);
    await checkChange(record, addon, input);
    const changed = {
      addonVersion: input.addonVersion ?? addon.addonVersion,
      configurationValues: (input.configurationValues ?? addon.configurationValues) || undefined,
      serviceAccountRoleArn: input.serviceAccountRoleArn || undefined,
      modifiedAt: new Date(),
    };
    const params = { AddonVersion: input.addonVersion, ConfigurationValues: input.configurationValues };
    const props = { type: "AddonUpdate", params, subject: addon, addonName: input.addonName } as const;
    const update = startUpdate(record, props, async () => {
      await install(record, { ...addon, ...changed }, input.resolveConflicts ?? "NONE");
      associate(record, Object.assign(addon, changed), input);
    });
    return { update };
  },

  DeleteAddon(call: Call, input: Input<Eks.DeleteAddonRequest>): Eks.DeleteAddonResponse {
    const addon = addonNamed(call, input);
    const record = runningCluster(call, input.clusterName);
    addon.status = "DELETING";
    const job = async (): Promise<void> => {
      const objects = input.preserve ? [] : objectsOf(record, addon).reverse();
      for (const object of objects) await record.kubernetes.client.remove(pathOf(object));
      releaseAssociations(record, addon);
      record.addons.delete(input.addonName);
    };
    begin(addon, job, markFailed(addon, "DELETE_FAILED"));
    return { addon };
  },

  DescribeAddonVersions(_: Call, input: Eks.DescribeAddonVersionsRequest): Eks.DescribeAddonVersionsResponse {
    const versions = SUPPORTED_VERSIONS.filter((version) => (input.kubernetesVersion ?? version) === version);
    const names = [...OFFERS.keys()].filter((name) => versions.length > 0 && (input.addonName ?? name) === name);
    const [shown, nextToken] = page(names, input);
    return { addons: shown.map((name) => offerOf(name, versions)), nextToken };
  },

  DescribeAddonConfiguration(
    { region }: Call,
    { addonName, addonVersion }: Input<Eks.DescribeAddonConfigurationRequest>,
  ): Eks.DescribeAddonConfigurationResponse {
    const isOffered = SUPPORTED_VERSIONS.some((version) => runsOn(addonName, addonVersion, version));
    check(isOffered, "Addon or addon version specified is not supported");
    const [serviceAccount, policy] = OFFERS.get(addonName)?.identity ?? [];
    const recommendedManagedPolicies = [`arn:${partitionOf(region)}:iam::aws:policy/${policy}`];
    return {
      addonName,
      addonVersion,
      configurationSchema: JSON.stringify(z.toJSONSchema(schemaOf(addonName))),
      podIdentityConfiguration: serviceAccount ? [{ serviceAccount, recommendedManagedPolicies }] : [],
    };
  },
};
