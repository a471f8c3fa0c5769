import { z } from "zod";
import { accessSchema } from "../modules/cluster/access-schema";
import { clusterSchema } from "../modules/cluster/schema";
import { iamSchema } from "../modules/iam/schema";
import type { Owner } from "../modules/shared/interfaces";
import { kubernetesVersion } from "../modules/shared/kubernetes-versions";
import { roleSettingsShape } from "../modules/shared/owner";
import { accountId, clusterName, knownAs, region, roleArn, setOf, tags } from "../modules/shared/values";
import { existingVpcSchema, vpcSchema } from "../modules/vpc/schema";
import { computeShape } from "./compute";
import { workloadShape } from "./workloads";

export const API_VERSION = "ekstack/v1";

const aws = z.strictObject({
  accountId: accountId.optional().describe("Stop when the credentials are for any other account."),
  assumeRoleArn: roleArn.optional().describe("The role for every call: providers, state and the Kubernetes token."),
  profile: knownAs(/^[^\s-].*$/, "a profile's name", "Use one from your AWS config.")
    .optional()
    .describe("The AWS profile for every call."),
  ignoreTags: setOf(z.string().min(1))
    .default([])
    .describe("Keys of tags that others set, which ekstack leaves alone."),
});

export const bucketName = knownAs(
  /^(?!.*\.\.)[a-z0-9][a-z0-9.-]{1,61}[a-z0-9]$/,
  "a bucket's name",
  'Give the name alone, without "s3://": 3 to 63 lower-case letters, digits, dots and hyphens.',
);

const state = z.strictObject({
  bucket: bucketName.describe("The S3 bucket that holds the five states."),
  region: region.optional().describe("The bucket's region. By default the cluster's."),
  prefix: knownAs(/^(?=.{1,128}$)[\w-][\w.-]*(\/[\w-][\w.-]*)*$/, "a key prefix", 'Use one such as "teams/platform".')
    .default("ekstack")
    .describe("States are kept at <prefix>/<region>/<name>/<stack>.tfstate."),
});

export const specSchema = z.strictObject({
  apiVersion: z.literal(API_VERSION).describe("The version of this format."),
  name: clusterName.describe("The cluster's name. With the region, it says which state this config is for."),
  region: region.describe("The cluster's region."),
  kubernetesVersion: kubernetesVersion.describe('The control plane\'s version, such as "1.36".'),
  adopted: z.boolean().default(false).describe("Set by adopt: ekstack adds no tag or role that was not asked for."),
  tags: tags.default({}).describe("Tags for everything that ekstack makes."),
  aws: aws.prefault({}).describe("Which account, and as whom."),
  state: state.optional().describe("State in S3, with its native locking. By default in local files."),
  vpc: z.union([vpcSchema, existingVpcSchema]).describe("A VPC to make or, with id, an existing one."),
  iam: iamSchema.safeExtend(roleSettingsShape).prefault({}).describe("The roles of the cluster and its nodes."),
  cluster: clusterSchema.prefault({}).describe("The control plane."),
  access: accessSchema.describe("Who may use the cluster."),
  ...computeShape,
  ...workloadShape,
});

/** A config as it is written. */
export type Config = z.input<typeof specSchema>;
/** A config that has passed every check, with its defaults filled in. It is a valid `Config` too. */
export type Spec = z.output<typeof specSchema>;

export function ownerOf(spec: Spec): Owner {
  const { path, permissionsBoundaryArn } = spec.iam;
  const { name, adopted } = spec;
  return { name, region: spec.region, tags: spec.tags, adopted, roleSettings: { path, permissionsBoundaryArn } };
}
