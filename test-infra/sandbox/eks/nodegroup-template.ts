/** From a managed group's settings and the user's launch template to the launch template that EKS really uses. */
import type { _InstanceType, RequestLaunchTemplateData } from "@aws-sdk/client-ec2";
import type { LaunchTemplateSpecification } from "@aws-sdk/client-eks";
import { parse as parseToml, stringify as toToml } from "smol-toml";
import { serviceCidrOf } from "../kubernetes/join";
import { mimeParts, NODE_CONFIG_TYPE, textOf } from "../kubernetes/user-data";
import { type Account, ignoreMissing } from "./account";
import { check, Failure, invalid } from "./errors";
import type { ClusterRecord, NodegroupRecord } from "./state";

export interface Template {
  readonly specification?: LaunchTemplateSpecification;
  readonly data: RequestLaunchTemplateData;
}

export interface Image {
  readonly id: string;
  readonly version?: string;
  readonly releaseVersion: string;
}

const architectureOf = (amiType: string): string => (amiType.includes("ARM_64") ? "arm64" : "x86_64");

export async function readTemplate({ ec2 }: Account, asked?: LaunchTemplateSpecification): Promise<Template> {
  if (!asked) return { data: {} };
  check(!asked.id !== !asked.name, "Either provide launch template ID or launch template name in the request.");
  const { LaunchTemplateVersions: [template] = [] } = await ec2
    .describeLaunchTemplateVersions({
      LaunchTemplateId: asked.id,
      LaunchTemplateName: asked.name,
      Versions: [asked.version ?? "$Default"],
    })
    .catch((error: Error) => Promise.reject(invalid(`Launch template could not be found: ${error.message}`)));
  check(template, "Launch template version could not be found");
  const data = (template.LaunchTemplateData ?? {}) as RequestLaunchTemplateData;
  const forbidden = {
    "an instance profile": data.IamInstanceProfile?.Arn ?? data.IamInstanceProfile?.Name,
    "a subnet": data.NetworkInterfaces?.some(({ SubnetId }) => SubnetId),
    "spot options": data.InstanceMarketOptions?.MarketType === "spot",
    hibernation: data.HibernationOptions?.Configured,
    "a shutdown behavior": data.InstanceInitiatedShutdownBehavior,
  };
  for (const [what, isSet] of Object.entries(forbidden)) check(!isSet, `The launch template must not specify ${what}`);
  const { LaunchTemplateId: id, LaunchTemplateName: name, VersionNumber } = template;
  return { specification: { id, name, version: String(VersionNumber) }, data };
}

function parameterFolder(amiType: string, version: string): string {
  const architecture = architectureOf(amiType);
  if (amiType.startsWith("AL2023_")) {
    const variant = amiType.split("_").at(-1)?.toLowerCase();
    return `/aws/service/eks/optimized-ami/${version}/amazon-linux-2023/${architecture}/${variant}/recommended`;
  }
  check(amiType.startsWith("BOTTLEROCKET_"), `The sandbox has no AMI of type ${amiType}`);
  const suffix = amiType
    .replace(/^.*_64/, "")
    .replaceAll("_", "-")
    .toLowerCase();
  return `/aws/service/bottlerocket/aws-k8s-${version}${suffix}/${architecture}/latest`;
}

/** EKS's newest AMI of the type, or the release that is asked for. */
export async function eksImage(
  { ssm, ec2 }: Account,
  amiType: string,
  version: string,
  release?: string,
): Promise<Image> {
  const folder = parameterFolder(amiType, version);
  const read = async (name: string): Promise<string | undefined> =>
    (await ssm.getParameter({ Name: `${folder}/${name}` }).catch(ignoreMissing))?.Parameter?.Value;
  const id = await read("image_id");
  const newest = await read(amiType.startsWith("AL2023_") ? "release_version" : "image_version");
  check(id && newest, `AMI type ${amiType} is not supported for Kubernetes ${version}`);
  if (!release || release === newest) return { id, version, releaseVersion: newest };

  // An image's name ends in its release: the date for Amazon Linux, and the version for Bottlerocket.
  const { Images: [latest] = [] } = await ec2.describeImages({ ImageIds: [id] });
  const name = latest?.Name?.replace(/-v[\d.]+$/, `-v${release.replace(`${version}.0-`, "")}`) ?? "";
  const { Images: [older] = [] } = await ec2.describeImages({ Filters: [{ Name: "name", Values: [name] }] });
  check(older?.ImageId, `Requested release version ${release} is not valid for kubernetes version ${version}.`);
  return { id: older.ImageId, version, releaseVersion: release };
}

export async function checkInstanceTypes({ ec2 }: Account, types: readonly string[], amiType: string): Promise<void> {
  const { InstanceTypes = [] } = await ec2
    .describeInstanceTypes({ InstanceTypes: types as _InstanceType[] })
    .catch((error: Error) => Promise.reject(invalid(`The instance types are not valid: ${error.message}`)));
  for (const { InstanceType, ProcessorInfo } of amiType === "CUSTOM" ? [] : InstanceTypes) {
    const fits = ProcessorInfo?.SupportedArchitectures?.some((each) => each === architectureOf(amiType));
    check(fits, `[${InstanceType}] is not a valid instance type for requested amiType ${amiType}`);
  }
}

const badUserData = (message: string): Failure => new Failure("Ec2LaunchTemplateInvalidConfiguration", message);

async function withNodeConfig({ cluster }: ClusterRecord, own: string): Promise<string> {
  const parts = own ? await mimeParts(own) : [];
  if (!parts) throw badUserData("User data was not in the MIME multipart format.");
  const details = {
    name: cluster.name,
    apiServerEndpoint: cluster.endpoint,
    certificateAuthority: cluster.certificateAuthority?.data,
    cidr: serviceCidrOf(cluster),
  };
  const config = { apiVersion: "node.eks.aws/v1alpha1", kind: "NodeConfig", spec: { cluster: details } };
  const boundary = "//eks-managed//";
  const body = [{ type: NODE_CONFIG_TYPE, content: JSON.stringify(config) }, ...parts]
    .map(({ type, content }) => `--${boundary}\nContent-Type: ${type}\n\n${content}\n`)
    .join("");
  return `MIME-Version: 1.0\nContent-Type: multipart/mixed; boundary="${boundary}"\n\n${body}--${boundary}--\n`;
}

function withBottlerocketSettings({ cluster }: ClusterRecord, own: string): string {
  try {
    const document = parseToml(own) as { settings?: { kubernetes?: object } };
    const kubernetes = {
      "cluster-name": cluster.name,
      "api-server": cluster.endpoint,
      "cluster-certificate": cluster.certificateAuthority?.data,
      ...document.settings?.kubernetes,
    };
    return toToml({ ...document, settings: { ...document.settings, kubernetes } });
  } catch (error) {
    throw badUserData(`User data was not valid TOML: ${error}`);
  }
}

/** With a custom AMI, the user data is the user's alone. With security groups of the user's, EKS adds none. */
export async function ownTemplateData(
  record: ClusterRecord,
  { nodegroup, ownName }: NodegroupRecord,
  { data }: Template,
  image: Image,
): Promise<RequestLaunchTemplateData> {
  const { amiType = "" } = nodegroup;
  let { UserData } = data;
  if (amiType !== "CUSTOM") {
    const own = textOf(Buffer.from(UserData ?? "", "base64"));
    const merged = amiType.startsWith("AL2023_")
      ? await withNodeConfig(record, own)
      : withBottlerocketSettings(record, own);
    UserData = Buffer.from(merged).toString("base64");
  }
  const hasGroups = data.SecurityGroupIds?.length || data.NetworkInterfaces?.some(({ Groups }) => Groups?.length);
  const clusterGroup = record.cluster.resourcesVpcConfig?.clusterSecurityGroupId ?? "";
  return {
    ...data,
    ...(hasGroups ? {} : { SecurityGroupIds: [clusterGroup] }),
    ImageId: image.id,
    IamInstanceProfile: { Name: ownName },
    UserData,
  };
}
