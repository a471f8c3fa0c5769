import type { Spec } from "../../config/spec";
import { amiTypeOf } from "../../modules/managed_nodegroup/schema";
import { imageParameter } from "../../modules/node/image";
import { type Aws, unless } from "../aws";
import { templateOf } from "./asg";
import { configOf, type Group } from "./groups";

/** The AMI that the group would launch now. */
export async function currentImage(aws: Aws, { asgs: [asg] }: Group): Promise<string | undefined> {
  const { LaunchTemplateId, Version = "$Default" } = (asg && templateOf(asg)) ?? {};
  if (!LaunchTemplateId) return undefined;
  const found = await aws.ec2.describeLaunchTemplateVersions({ LaunchTemplateId, Versions: [Version] });
  return found.LaunchTemplateVersions?.[0]?.LaunchTemplateData?.ImageId;
}

/** The key of the config that keeps the group on one image, if there is one. */
export function imagePin(spec: Spec, { name, nodegroup }: Group): string | undefined {
  const config = configOf(spec, name);
  if (config?.ami) return "ami";
  if (config && "releaseVersion" in config && config.releaseVersion) return "releaseVersion";
  return nodegroup?.amiType === "CUSTOM" ? "launchTemplate" : undefined;
}

/** AWS's newest AMI for the group. Unknown where the image is pinned, or of a type that only EKS can look up. */
export async function newestImage(aws: Aws, spec: Spec, group: Group, version: string): Promise<string | undefined> {
  const config = configOf(spec, group.name);
  if (!config || imagePin(spec, group)) return undefined;
  const managed = group.nodegroup && spec.managedNodeGroups[group.name];
  if (managed && group.nodegroup?.amiType !== amiTypeOf({ ...managed, amiType: undefined })) return undefined;
  const call = aws.ssm.getParameter({ Name: imageParameter({ ...config, kubernetesVersion: undefined }, version) });
  return (await unless(call, "ParameterNotFound"))?.Parameter?.Value;
}
