import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { refuseAmbientKubeconfig } from "./ambient-kubeconfig";

const folder = mkdtempSync(join(tmpdir(), "ekstack-kubeconfig-"));
afterAll(() => rmSync(folder, { recursive: true }));

function checking(cluster: object, user: object) {
  const file = join(folder, "config");
  const kubeconfig = {
    "current-context": "other",
    contexts: [{ name: "other", context: { cluster: "a", user: "b" } }],
    clusters: [{ name: "a", cluster: { server: "https://other.invalid", ...cluster } }],
    users: [
      { name: "unused", user: { token: "unused" } },
      { name: "b", user },
    ],
  };
  writeFileSync(file, JSON.stringify(kubeconfig));
  return () => refuseAmbientKubeconfig(file);
}

test("a kubeconfig that would lend Helm its credentials or its proxy stops the run", () => {
  expect(checking({}, { token: "hunter2" })).toThrow(/take token from its context "other".*\s+Unset/);
  expect(checking({ "proxy-url": "http://proxy.invalid" }, {})).toThrow(/take proxy-url/);
  expect(checking({}, { exec: { env: [{ name: "AWS_PROFILE", value: "other" }] } })).toThrow(/take exec.env/);
  expect(() => refuseAmbientKubeconfig(join(folder, "missing"))).toThrow(/fail to read/);
});

test("one whose settings are all replaced does not", () => {
  expect(checking({ "certificate-authority-data": "AA==" }, { exec: { command: "aws" } })).not.toThrow();
  expect(() => refuseAmbientKubeconfig("")).not.toThrow();
});
