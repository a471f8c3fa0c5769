import { jsonSchema } from "../../config/json-schema";
import { EXAMPLES } from "../support/examples";
import { addresses } from "./addresses";
import { apiReport } from "./api-report";
import { configReference } from "./config-reference";

/** The checked-in files that are made from the code, so that a change to any of them shows in review. */
export const GENERATED_FILES: Readonly<Record<string, () => string>> = {
  "cluster.schema.json": () => `${JSON.stringify(jsonSchema(), null, 2)}\n`,
  "docs/config.md": () => configReference(jsonSchema()),
  "stacks/api-report.txt": apiReport,
  ...Object.fromEntries(EXAMPLES.map((name) => [`test-infra/generated/addresses/${name}.txt`, () => addresses(name)])),
};
