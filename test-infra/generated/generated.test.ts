import { readFileSync } from "node:fs";
import { join } from "node:path";
import Ajv from "ajv";
import { parse } from "yaml";
import { jsonSchema } from "../../config/json-schema";
import { PACKAGE_ROOT } from "../sandbox/paths";
import { EXAMPLES, exampleFile } from "../support/examples";
import { GENERATED_FILES } from "./files";

// A line that leaves a list of addresses is a resource that users' next deploy would destroy: ship its moved block.
test.each(Object.entries(GENERATED_FILES))("%s is what `npm run generate` writes", (file, make) => {
  expect(make()).toBe(readFileSync(join(PACKAGE_ROOT, file), "utf8"));
});

test("an editor with the schema accepts every example, and marks a misspelt key", () => {
  const accepts = new Ajv({ strict: false, validateFormats: false }).compile(jsonSchema());
  const configs = EXAMPLES.map((name) => parse(readFileSync(exampleFile(name), "utf8"), { merge: true }));
  expect(configs.filter((config) => !accepts(config))).toEqual([]);
  expect(accepts({ ...configs[0], nodegroups: {} })).toBe(false);
});
