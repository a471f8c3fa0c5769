import type { ManagedNodeGroupConfig } from "../../modules/managed_nodegroup/schema";
import { type Architecture, type InstanceFamily, sizesOf, traitsOf } from "../../modules/node/instance-types";
import { noted, type Parts } from "../draft";
import type { Field } from "./field";

type Hardware = Parts<
  Pick<ManagedNodeGroupConfig, "instanceTypes" | "instanceFamily" | "instanceSize" | "architecture" | "os" | "amiType">
>;

const DEFAULT_TYPE = "m5.large";
/** By GiB of memory for each vCPU. */
const FAMILIES: Readonly<Record<number, InstanceFamily>> = {
  2: "compute-optimized",
  4: "general-purpose",
  8: "memory-optimized",
};
/** Two vCPUs with less memory than any other family has, by GiB. */
const SMALL_BURSTABLE: Readonly<Record<number, string>> = { 2: "small" };

/** Which of our systems a group's image family is, if it is one. */
export function systemOf(group: Field): "al2023" | "bottlerocket" | undefined {
  const family = group.at("amiFamily").text()?.toLowerCase() ?? "amazonlinux2023";
  if (family.startsWith("bottlerocket")) return "bottlerocket";
  return family === "amazonlinux2023" ? "al2023" : undefined;
}

/** A group's instance types and image. With `inTemplate`, the user's launch template may name the type. */
export function hardwareOf(group: Field, list: Field, { managed = false, inTemplate = false } = {}): Hardware {
  const single = group.at("instanceType");
  const listed = list.asTexts();
  if (single.text() !== "mixed" && listed.length > 0) single.leave(`${list} names the types.`);
  const types = listed.length > 0 || single.text() === "mixed" ? listed : [single.asText() ?? []].flat();
  const selected = types.length === 0 ? selectedBy(group.at("instanceSelector")) : undefined;
  const architecture = selected?.architecture ?? traitsOf(types[0]?.value ?? DEFAULT_TYPE).architecture;

  const family = group.at("amiFamily");
  const os = systemOf(group);
  if (!os) family.leave("ekstack runs AL2023 and Bottlerocket, so this group has AL2023. Check its scripts.");
  const fips = /fips$/i.test(family.text() ?? "");
  if (fips && !managed) family.leave("only a managed group has the FIPS image, so this one has plain Bottlerocket.");
  const fallback = selected || inTemplate ? undefined : [DEFAULT_TYPE];
  return {
    instanceTypes: types.length > 0 ? (listed.length > 0 ? list : single).gives(types) : fallback,
    ...selected,
    architecture: architecture === "arm64" ? architecture : undefined,
    os: os === "bottlerocket" ? os : undefined,
    ...(fips &&
      managed && { amiType: family.gives(`BOTTLEROCKET_${architecture === "arm64" ? "ARM_64" : "x86_64"}_FIPS`) }),
  };
}

/** eksctl asks EC2 for every type of a shape. Offline, the preset of that shape stands in. */
function selectedBy(selector: Field): (Hardware & { architecture: Architecture }) | undefined {
  if (!selector.isSet) return undefined;
  const architecture = selector.at("cpuArchitecture").oneOf({ x86_64: "x86_64", amd64: "x86_64", arm64: "arm64" });
  const memory = selector.at("memory");
  const gib = Number(/^([\d.]+) ?(gib|gi|gb|g)?$/i.exec(memory.text() ?? "")?.[1]);
  const cpus = selector.at("vCPUs").number() || Math.max(2, gib / 4 || 2);
  const small = cpus === 2 ? SMALL_BURSTABLE[gib] : undefined;
  const family = small ? "burstable" : FAMILIES[memory.isSet ? gib / cpus : 4];
  const size = small ?? { 2: "large", 4: "xlarge" }[cpus] ?? `${cpus / 4}xlarge`;
  const accelerated = ["gpus", "neuron_devices"].map((key) => selector.at(key).number()).some(Boolean);
  if (accelerated || !family || !sizesOf(family, architecture ?? "x86_64").includes(size)) {
    selector.leave(`ekstack has no preset of this shape, so the group has ${DEFAULT_TYPE}. Give it instanceTypes.`);
    return undefined;
  }
  const note = "eksctl would ask EC2 for types that fit instanceSelector. convert chose the preset of that shape.";
  return { instanceFamily: noted(family, note), instanceSize: size, architecture: architecture ?? "x86_64" };
}
