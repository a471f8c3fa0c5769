import {
  lstatSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parse } from "yaml";
import { tokenCommand } from "../../stacks/token-command";
import { editKubeconfig } from "./file";
import { withEntry } from "./merge";

const entry = (server = "https://new", name = "demo") => ({
  name: "demo.us-east-1.111111111111",
  cluster: { server, "certificate-authority-data": "Q0E=" },
  user: { exec: tokenCommand({ name, region: "us-east-1" }, { profile: "prod" }) },
});
const add = (text: string, current = true) => withEntry(text, "config", entry(), current);

const OTHERS = `# work
apiVersion: v1
clusters:
- cluster:
    insecure-skip-tls-verify: yes
    server: https://other # keep
  name: 012345678901
contexts: null
current-context: other
kind: Config
users: []
`;

test("other entries keep their comments and their spelling", () => {
  const merged = add(OTHERS, false);
  expect(merged).toContain(OTHERS.slice(0, OTHERS.indexOf("contexts")));
  expect(parse(merged)).toMatchObject({
    "current-context": "other",
    contexts: [{ context: { cluster: entry().name, user: entry().name } }],
    users: [{ user: { exec: { command: "aws", args: expect.arrayContaining(["--profile", "prod"]) } } }],
  });
});

test("a second run renews the entry, and keeps the namespace that the user gave it", () => {
  const edited = add("").replace("  context:\n", "  context:\n    namespace: apps\n");
  const config = parse(withEntry(edited, "config", entry("https://newer"), true));
  expect(config.clusters).toEqual([{ name: entry().name, cluster: entry("https://newer").cluster }]);
  expect(config.contexts[0].context.namespace).toBe("apps");
  expect(config["current-context"]).toBe(entry().name);
});

test.each(["no", "123", "1e3", "null"])("a cluster named %s is text to kubectl", (name) => {
  const config = parse(withEntry("", "config", entry("https://a", name), true), { version: "1.1" });
  expect(config.users[0].user.exec.args[3]).toBe(name);
});

test.each([
  ["Windows line ends", OTHERS.replaceAll("\n", "\r\n")],
  ["a byte-order mark", `\uFEFF${OTHERS}`],
  ["a leading marker", `---\n${OTHERS}`],
])("a file with %s gives the same entries", (_, text) => {
  expect(parse(add(text))).toEqual(parse(add(OTHERS)));
});

test("a JSON kubeconfig stays JSON", () => {
  const config = JSON.parse(add('{"kind": "Config", "preferences": {"colors": true}, "users": null}'));
  expect(config).toMatchObject({ preferences: { colors: true }, users: [entry()].map(({ name }) => ({ name })) });
});

test.each([
  ["clusters: [", /not a kubeconfig.*line 1/],
  ["kind: Deployment", /its kind is Deployment/],
  ["apiVersion: ekstack/v1\nname: demo", /its apiVersion is ekstack\/v1/],
  ["users: admin", /users is not a list/],
  ["kind: Config\n---\nkind: Config", /multiple documents/],
])("%j is refused", (text, message) => {
  expect(() => add(text)).toThrow(message);
});

describe("the file", () => {
  let folder: string;
  beforeEach(() => {
    folder = mkdtempSync(join(tmpdir(), "kubeconfig-"));
  });
  afterEach(() => rmSync(folder, { recursive: true }));

  test("is made for its owner alone", () => {
    editKubeconfig(join(folder, ".kube/config"), add);
    expect(statSync(join(folder, ".kube/config")).mode & 0o777).toBe(0o600);
  });

  test("stays a link if it was one", () => {
    writeFileSync(join(folder, "real"), OTHERS);
    symlinkSync("real", join(folder, "config"));
    editKubeconfig(join(folder, "config"), add);
    expect(lstatSync(join(folder, "config")).isSymbolicLink()).toBe(true);
    expect(readFileSync(join(folder, "real"), "utf8")).toContain("https://new");
  });

  test("is untouched, and unlocked, after a refusal", () => {
    writeFileSync(join(folder, "config"), "kind: Pod");
    expect(() => editKubeconfig(join(folder, "config"), add)).toThrow("left as it is");
    expect(readdirSync(folder)).toEqual(["config"]);
    expect(readFileSync(join(folder, "config"), "utf8")).toBe("kind: Pod");
  });

  test("is refused if rewriting it would garble another entry's name", () => {
    writeFileSync(join(folder, "config"), "current-context: café", "latin1");
    expect(() => editKubeconfig(join(folder, "config"), add)).toThrow("is not UTF-8");
  });

  test("is not written while kubectl holds its lock", () => {
    writeFileSync(join(folder, "config.lock"), "");
    expect(() => editKubeconfig(join(folder, "config"), add)).toThrow("Another program is writing");
    expect(readdirSync(folder)).toEqual(["config.lock"]);
  });
});
