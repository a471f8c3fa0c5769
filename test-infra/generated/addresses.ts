import { loadConfig } from "../../config/load";
import { exampleFile } from "../support/examples";
import { type Json, synth } from "../support/synth";

/** The attributes that give a resource its identity at AWS or in the cluster. */
const NAMING = [
  "name",
  "name_prefix",
  "node_group_name",
  "node_group_name_prefix",
  "fargate_profile_name",
  "addon_name",
  "cidr_block",
];

/** What a user's state holds of an example: each resource's address, and its physical name. */
export function addresses(example: string): string {
  const lines = Object.entries(synth(loadConfig(exampleFile(example))).stacks).flatMap(([stack, json]) =>
    Object.entries<Json>(json.resource).flatMap(([type, resources]) =>
      Object.entries<Json>(resources).map(([id, resource]) => {
        const name = NAMING.map((key) => resource[key] ?? resource.metadata?.[key]).find(Boolean);
        const fixed = resource.triggers_replace && JSON.stringify(resource.triggers_replace);
        return [stack, `${type}.${id}`, name ?? fixed].filter(Boolean).join("  ");
      }),
    ),
  );
  return `${lines.sort().join("\n")}\n`;
}
