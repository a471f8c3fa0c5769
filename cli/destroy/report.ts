import { count } from "../ui";
import { listed, type Thing } from "./leftover";
import type { Survey } from "./survey";
import type { Outcome } from "./teardown";

const section = (title: string, things: readonly Thing[]): string[] =>
  things.length > 0 ? [`${title}\n${listed(things)}`] : [];

export function preview({ spec, stacks, outside, kept, blockers }: Survey): string {
  if (stacks.length + outside.length === 0) return [nothingLeft(spec), ...section("Kept:", kept)].join("\n\n");
  const contents = stacks.map(({ name, resources }) => ({
    kind: "stack",
    id: name,
    detail: count(resources, "resource"),
  }));
  return [
    ...section(`Destroying ${spec.name} in ${spec.region} deletes:`, [...contents, ...outside]),
    ...section("It keeps:", kept),
    ...section("The VPC stays for as long as these are in it, which are not ekstack's:", blockers),
  ].join("\n\n");
}

export function result({ spec, stacks }: Survey, { removed, kept, blockers }: Outcome): string {
  const done = `Destroyed ${spec.name} in ${spec.region}${blockers.length > 0 ? ", all but its VPC" : ""}.`;
  return [
    stacks.length > 0 ? done : nothingLeft(spec),
    ...section("Removed on the way:", removed),
    ...section("Kept:", kept),
  ].join("\n\n");
}

const nothingLeft = ({ name, region }: Survey["spec"]): string =>
  `There is nothing of ${name} in ${region} to destroy.`;

export function asJson({ spec, stacks }: Survey, { removed, kept, blockers }: Outcome, destroyed: boolean): object {
  const plain = (things: readonly Thing[]): Thing[] => things.map(({ kind, id, detail }) => ({ kind, id, detail }));
  const { name, region } = spec;
  return { name, region, destroyed, stacks, removed: plain(removed), kept: plain(kept), blockers: plain(blockers) };
}
