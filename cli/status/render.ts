import { minorOf } from "../../modules/shared/kubernetes-versions";
import { describeAttempt } from "../state";
import { count, table } from "../ui";
import type { GroupStatus, NodeCounts } from "./groups";
import type { Status } from "./status";
import type { Support } from "./support";

/** One screen: the facts, then what to do about them. */
export function render(status: Status): string {
  const { name, region, account, state, kubernetesVersion, support, addons, lastApply } = status;
  const head = [
    `${name} in ${region}, account ${account}: ${state.toLowerCase()}`,
    `Kubernetes ${kubernetesVersion}, ${supportText(support)}`,
    lastApply ? describeAttempt(lastApply) : "No apply by ekstack is on record.",
  ];
  const addonRows = addons.map((addon) => [addon.name, addon.version ?? "", addon.detail]);
  const parts = [
    head.join("\n"),
    headed(["GROUP", "READY", "SIZE", "OUT OF DATE", "VERSION", "AMI AGE", ""], nodeRows(status)),
    headed(["ADD-ON", "VERSION", "HEALTH"], addonRows),
    advice(status).join("\n"),
  ];
  return parts.filter(Boolean).join("\n\n");
}

function headed(heading: readonly string[], rows: readonly string[][]): string {
  return rows.length > 0 ? table([heading, ...rows]) : "";
}

function supportText({ phase, standardUntil, extendedUntil }: Support): string {
  if (phase === "standard") return `in standard support until ${standardUntil}`;
  if (phase === "extended") return `in extended support, which costs more, until ${extendedUntil}`;
  return phase === "ended" ? `whose support ended on ${extendedUntil}` : "whose end of support is not known";
}

function nodeRows({ groups, missingGroups, otherNodes, unreachable }: Status): string[][] {
  const readyOf = ({ ready, nodes }: NodeCounts): string => `${unreachable ? "?" : ready}/${nodes}`;
  return [
    ...groups.map((group) => [
      group.name,
      readyOf(group),
      `${group.min}-${group.max}`,
      String(group.outOfDate),
      group.versions.join(", "),
      group.ami?.ageDays === undefined ? "" : count(group.ami.ageDays, "day"),
      remarksOn(group).join(", "),
    ]),
    ...missingGroups.map((name) => [name, "", "", "", "", "", "not created yet"]),
    ...Object.entries(otherNodes).map(([source, own]) => [
      `(${source})`,
      readyOf(own),
      "",
      "",
      own.versions.join(", "),
    ]),
  ];
}

function remarksOn({ managed, state, heldAt, newerAmi }: GroupStatus): string[] {
  const remarks = [managed && "managed", state !== "in service" && state, heldAt && `held at ${heldAt}`];
  return [...remarks, newerAmi && "newer AMI available"].filter((remark): remark is string => !!remark);
}

function advice({ groups, issues, kubernetesVersion, configVersion, unreachable }: Status): string[] {
  const lines = [...issues, ...groups.flatMap((group) => group.issues.map((issue) => `${group.name}: ${issue}`))];
  const advise = (applies: (group: GroupStatus) => unknown, fact: string, command: string): void => {
    const names = groups.filter(applies).map(({ name }) => name);
    if (names.length > 0) lines.push(`${fact} in ${names.join(", ")}: run "ekstack ${command}".`);
  };
  if (unreachable) lines.push(unreachable);
  if (minorOf(configVersion) > minorOf(kubernetesVersion)) {
    lines.push(`The config is at ${configVersion}: run "ekstack upgrade".`);
  } else if (configVersion !== kubernetesVersion) {
    lines.push(`The config is still at ${configVersion}: set kubernetesVersion to "${kubernetesVersion}".`);
  }
  const inService = ({ state }: GroupStatus): boolean => state === "in service";
  advise(({ state }) => state === "rolling", "A roll has not finished", "roll");
  advise(({ state }) => state === "draining", "A drain has not finished", "drain GROUP");
  advise((group) => inService(group) && group.outOfDate > 0, "Nodes are out of date", "roll");
  advise((group) => inService(group) && group.newerAmi, "A newer AMI can be used", "roll --update-ami");
  return lines;
}
