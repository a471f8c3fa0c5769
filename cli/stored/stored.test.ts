import { gzipSync } from "node:zlib";
import { parseConfig } from "../../config/load";
import { printConfig } from "../../config/print";
import { alternatives, definition } from "../../config/schema-walk";
import { specSchema } from "../../config/spec";
import { validateConfig } from "../../config/validate";
import { stateTagValue } from "../../stacks/layout";
import { FREE_FORM_KEYS } from "../../stacks/stored-format";
import { configWith, type Json, synth } from "../../test-infra/support/synth";
import { stateOf } from "./get-config";
import { storedInState } from "./read";

const SCRIPT = "#!/bin/bash\necho hunter2 ${HOME} $${x} %{if} e\u0301 \\n\n";
const CONFIG = {
  nodeGroups: { workers: { min: 1, userData: SCRIPT } },
  addons: { "metrics-server": { values: { password: "hunter2" } } },
  manifests: { app: { objects: [{ apiVersion: "v1", kind: "ConfigMap", metadata: { name: "hunter2" } }] } },
};

/** The state that Terraform would keep of these attributes. */
const stateWith = (secret: object, summary: object = {}): Json => ({
  resources: Object.entries({ kubernetes_secret_v1: secret, kubernetes_config_map_v1: { data: summary } }).map(
    ([type, attributes]) => ({ mode: "managed", type, name: "stored_config", instances: [{ attributes }] }),
  ),
});
const evaluated = (text: string) => text.replace(/([$%])\1\{/g, "$1{").normalize();
const summaryOf = (overrides: Json) => synth(overrides).one("kubernetes_config_map_v1", "stored_config").data;

const app = synth(CONFIG);
const summary = app.one("kubernetes_config_map_v1", "stored_config").data;
const secret = app.one("kubernetes_secret_v1", "stored_config");

test("the ConfigMap shows the config, but no user data, Helm values or manifests", () => {
  expect(JSON.stringify(summary)).not.toContain("hunter2");
  expect(JSON.parse(summary["config.json"]).nodeGroups.workers).toMatchObject({ min: 1, userData: "(in the Secret)" });
});

test("every key that takes anything at all is kept out of the ConfigMap", () => {
  const exposed = (schema: Json, path: string): string[] =>
    alternatives(schema).flatMap((each) => {
      const def: Json = definition(each);
      if (def.type === "unknown" || def.type === "any") return [path];
      const keys = Object.entries(def.shape ?? {}).filter(([key]) => !FREE_FORM_KEYS.has(key));
      const inner = def.valueType ?? def.element;
      return [
        ...keys.flatMap(([key, child]) => exposed(child, `${path}.${key}`)),
        ...(inner ? exposed(inner, path) : []),
      ];
    });
  expect(exposed(specSchema, "")).toEqual([]);
});

test("the printed config is the applied one, byte for byte", () => {
  const stored = storedInState(stateWith({ data: { "config.json": evaluated(secret.data["config.json"]) } }, summary));
  const printed = parseConfig(printConfig(stored.config));
  expect(JSON.stringify(printed)).toBe(JSON.stringify(validateConfig(configWith(CONFIG))));
  expect(printed.nodeGroups.workers.userData).toBe(SCRIPT);
});

test("it is written after everything else, so it never tells of a deploy that failed", () => {
  const releases = Object.keys(app.stacks["k8s-addons"].resource.helm_release).map((name) => `helm_release.${name}`);
  expect(secret.depends_on).toEqual(expect.arrayContaining(releases));
});

test("a stack's checksum changes with that stack alone", () => {
  const edited = { ...CONFIG, nodeGroups: { workers: { ...CONFIG.nodeGroups.workers, max: 20 } } };
  const [before, after] = [summary, summaryOf(edited)].map((data) => JSON.parse(data["checksums.json"]));
  expect(Object.keys(before)).toEqual(["vpc", "iam", "cluster", "asg_nodegroup", "k8s-addons"]);
  expect(Object.keys(before).filter((stack) => before[stack] !== after[stack])).toEqual(["asg_nodegroup"]);
});

test("a config too large for a Secret is compressed, and read back", () => {
  const large = synth({ ...CONFIG, addons: { "metrics-server": { values: { text: "a".repeat(950_000) } } } });
  expect(large.one("kubernetes_secret_v1", "stored_config").binary_data["config.json.gz"]).toMatch(/^\$\{base64gzip\(/);
  const binary_data = { "config.json.gz": gzipSync('{"apiVersion":"ekstack/v1"}').toString("base64") };
  expect(storedInState(stateWith({ data: null, binary_data })).config).toEqual({ apiVersion: "ekstack/v1" });
});

test("a later format is refused, not misread", () => {
  const state = stateWith({ data: { "config.json": "{}" } }, { format: "2", ekstackVersion: "3.0.0" });
  expect(() => storedInState(state)).toThrow(/format 2, from ekstack 3\.0\.0.*Install a newer one/);
});

test("the cluster's tag leads to its state bucket", () => {
  const state = { bucket: "my.states", prefix: "teams/platform", region: "eu-west-1" };
  const tagged = (value: string) => stateOf({ tags: { "ekstack:state": value } });
  expect(tagged(stateTagValue({ name: "demo", region: "us-east-1", state }))).toEqual(state);
  expect(tagged("local")).toBeUndefined();
});
