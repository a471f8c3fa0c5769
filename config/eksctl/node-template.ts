import type { z } from "zod";
import type { templateShape } from "../../modules/node/schema";
import type { VolumeSettings } from "../../modules/node/volume";
import { partitionOf } from "../../modules/shared/partition";
import { type Draft, noted, type Parts, some } from "../draft";
import type { Context } from "./context";
import type { Field } from "./field";
import { systemOf } from "./hardware";

type Values = Record<string, unknown>;
type Template = Parts<z.input<z.ZodObject<typeof templateShape>>>;

const DEFAULT_VOLUME_SIZE = 80;
const DEFAULT_PROVISIONED_IOPS = 100;
const POD_METADATA_NOTE = "Pods can take the node's role, as under eksctl without disablePodIMDS. 1 is safer.";

/** The settings that go into the launch template that ekstack makes. */
export function templateOf(context: Context, group: Field, moreSecurityGroups: readonly Draft<string>[]): Template {
  group.at("disableIMDSv1").always(true, "ekstack's nodes always require IMDSv2.");
  group.at("containerRuntime").oneOf({ containerd: true });
  const security = group.at("securityGroups");
  for (const key of ["withShared", "withLocal"]) {
    security.at(key).always(true, "ekstack's nodes are always in the cluster's security group.");
  }
  const maxPods = group.at("maxPodsPerNode");
  const kubelet = group.at("kubeletExtraConfig").entries();
  const monitoring = group.at("enableDetailedMonitoring");
  return {
    ami: imageOf(group),
    volume: volumeOf(context, group),
    sshKeyName: sshKeyOf(group.at("ssh")),
    securityGroupIds: security.gives(some([...security.at("attachIDs").asTexts(), ...moreSecurityGroups])),
    metadataHopLimit: group.at("disablePodIMDS").flag() ? undefined : noted(2, POD_METADATA_NOTE),
    detailedMonitoring: monitoring.gives(monitoring.flag() || undefined),
    clusterDns: group.at("clusterDNS").asText(),
    kubelet: group.at("kubeletExtraConfig").gives(
      some({
        ...Object.fromEntries(kubelet.map(([key, field]) => [key, field.gives(field.data())])),
        ...(maxPods.number() && { maxPods: maxPods.asNumber() }),
      }),
    ),
    userData: userDataOf(group),
    bottlerocket: bottlerocketOf(group.at("bottlerocket")),
  };
}

function imageOf(group: Field): Draft<string> {
  const field = group.at("ami");
  const ami = field.text();
  if (ami === undefined || /^(auto|auto-ssm|static)$/.test(ami)) return undefined;
  return systemOf(group)
    ? field.asText()
    : field.leave("an image of that family would never join with AL2023's user data.");
}

function volumeOf({ region, account }: Context, group: Field): Draft<VolumeSettings> {
  group.at("volumeEncrypted").always(true, "ekstack always encrypts a node's volume.");
  group.at("volumeName").oneOf({ [systemOf(group) === "bottlerocket" ? "/dev/xvdb" : "/dev/xvda"]: true });
  const type = group.at("volumeType").oneOf({ gp3: "gp3", gp2: "gp2", io1: "io1", io2: "io2" });
  const field = group.at("volumeKmsKeyID");
  const key = field.text();
  const bare = key !== undefined && /^(mrk-)?[0-9a-f-]+$/.test(key) && account !== undefined;
  return {
    size: group.at("volumeSize").asNumber() ?? DEFAULT_VOLUME_SIZE,
    type: group.at("volumeType").gives(type),
    iops: group.at("volumeIOPS").asNumber() ?? (type?.startsWith("io") ? DEFAULT_PROVISIONED_IOPS : undefined),
    throughput: group.at("volumeThroughput").asNumber(),
    kmsKeyArn: bare
      ? field.gives(`arn:${partitionOf(region)}:kms:${region}:${account}:key/${key}`, "In the admin's account.")
      : field.asText(),
  };
}

function sshKeyOf(ssh: Field): Draft<string> {
  ssh.at("enableSsm").always(true, "ekstack's nodes can always be reached through SSM.");
  const allow = ssh.at("allow");
  if (allow.flag() === false) {
    ssh.needless();
    return undefined;
  }
  const upload = 'eksctl uploads a key, and ekstack does not. Run "aws ec2 import-key-pair" and set sshKeyName.';
  const keys = [ssh.at("publicKeyPath"), ssh.at("publicKey")];
  for (const field of keys) field.leave(upload);
  const name = ssh.at("publicKeyName");
  if (![name, ...keys].some((field) => field.isWritten)) allow.leave(upload);
  const rule = "ekstack does not open port 22. Use SSM, or admit it in a group of your own in securityGroupIds.";
  ssh.at("sourceSecurityGroupIds").leave(rule);
  return name.gives(name.text(), `Unlike eksctl, ${rule}`);
}

/** eksctl makes a script of each command, and on AL2023 the override is a NodeConfig. */
function userDataOf(group: Field): Draft<string[]> {
  const commands = group.at("preBootstrapCommands");
  const override = group.at("overrideBootstrapCommand");
  if (systemOf(group) === "bottlerocket") {
    for (const field of [commands, override]) field.leave("Bottlerocket runs no scripts.");
    return undefined;
  }
  const scripts = commands.items().map((item) => item.gives(item.text()?.replace(/^/, "#!/bin/bash\n")));
  const nodeConfig = /^\s*"?kind"?: *["']?NodeConfig\b|"kind": *"NodeConfig"/m.test(override.text() ?? "");
  if (!nodeConfig)
    override.leave("ekstack joins nodes itself, through nodeadm. Put the kubelet's settings in kubelet.");
  return (commands.isSet ? commands : override).gives(some([...scripts, nodeConfig ? override.asText() : undefined]));
}

function bottlerocketOf(bottlerocket: Field): Template["bottlerocket"] {
  const settings = bottlerocket.at("settings");
  return bottlerocket.gives(
    some({
      adminContainer: bottlerocket.at("enableAdminContainer").flag(),
      settings: settings.isSet ? settings.gives(settings.data() as Values) : undefined,
    }),
  );
}
