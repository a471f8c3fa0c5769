import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import fc from "fast-check";
import { parse, stringify } from "yaml";
import { ConfigError } from "./errors";
import { loadConfig, parseConfig } from "./load";
import { validateConfig } from "./validate";

const CLEAN = `apiVersion: ekstack/v1
name: demo
region: us-east-1
kubernetesVersion: "1.36"
vpc:
  zones: [us-east-1a, us-east-1b]
cluster:
  publicAccessCidrs: [203.0.113.0/24]
access:
  admins:
    - arn:aws:iam::123456789012:role/admin
nodeGroups:
  workers:
    min: 2
    max: 4
    userData: |
      #!/bin/bash
      echo hello
`;

const folder = mkdtempSync(join(tmpdir(), "café au lait "));
afterAll(() => rmSync(folder, { recursive: true }));

function load(content: string | Buffer) {
  writeFileSync(join(folder, "cluster.yaml"), content);
  return loadConfig(join(folder, "cluster.yaml"));
}

function errorOf(read: () => unknown): string {
  try {
    read();
  } catch (error) {
    if (error instanceof ConfigError) return error.message.replace(/\n +/g, " ");
    throw error;
  }
  throw new Error("The config was accepted.");
}

describe("a file as people save it gives the same result as a clean one", () => {
  test.each([
    ["CRLF", CLEAN.replaceAll("\n", "\r\n")],
    ["CR alone", CLEAN.replaceAll("\n", "\r")],
    ["a byte-order mark", `\ufeff${CLEAN}`],
    ["comments", `# ours\n${CLEAN.replace("name: demo", "name: demo # for now")}`],
    ["a leading and a trailing ---", `---\n${CLEAN}---\n`],
    ["JSON, indented with tabs", JSON.stringify(parse(CLEAN), null, "\t")],
    ["keys left empty", `${CLEAN}tags:\naws:\nstate:\niam:\naddons:\nserviceAccounts:\n`],
    ["an anchor and a merge key", CLEAN.replace("    min: 2\n", "    <<: &sizes { min: 2, max: 9 }\n")],
    ["a number in quotes", CLEAN.replace("min: 2", 'min: "2"')],
    ["an unquoted version", CLEAN.replace('"1.36"', "1.36")],
  ])("%s", (_, text) => {
    expect(load(text)).toEqual(parseConfig(CLEAN));
  });
});

describe("values are taken as typed", () => {
  test("an unquoted 1.40 stays that version, and 1.30 is refused as that version", () => {
    const at = (version: string) => CLEAN.replace('"1.36"', version).replace(/nodeGroups:.*/s, "");
    const pinned = "addons: { vpc-cni: false, kube-proxy: false, eks-pod-identity-agent: false }";
    expect(parseConfig(at("1.40") + pinned).kubernetesVersion).toBe("1.40");
    expect(errorOf(() => parseConfig(at("1.30")))).toContain("EKS no longer runs 1.30");
  });

  test("an unquoted account id keeps its leading zeros", () => {
    expect(parseConfig(`${CLEAN}aws: { accountId: 001234567012 }`).aws.accountId).toBe("001234567012");
  });

  test("numbers and booleans as tags and labels", () => {
    const values = "{ a: 007, b: 1.10, c: True, d: 1e3, e: 0x1F, f: no, 2024: x }";
    const spec = parseConfig(`${CLEAN}    labels: ${values}\ntags: ${values}`);
    const typed = { a: "007", b: "1.10", c: "True", d: "1e3", e: "0x1F", f: "no", 2024: "x" };
    expect([spec.tags, spec.nodeGroups.workers.labels]).toEqual([typed, typed]);
  });

  test("Helm values mean what they would in a values file", () => {
    const values = `{ mode: 0644, enabled: no, quoted: "no", ratio: 0.5 }`;
    const spec = parseConfig(`${CLEAN}addons: { metrics-server: { values: ${values} } }`);
    expect(spec.addons["metrics-server"]).toMatchObject({
      values: { mode: 420, enabled: false, quoted: "no", ratio: 0.5 },
    });
  });

  test("a parsed config is itself a valid config, and the same one", () => {
    const spec = parseConfig(CLEAN);
    expect(validateConfig(spec)).toEqual(spec);
    expect(parseConfig(stringify(spec))).toEqual(spec);
  });
});

describe("an error names the place, the cause and the fix", () => {
  test("all problems come together, in the file's order", () => {
    const text = CLEAN.replace("us-east-1b", "eu-west-1b").replace("nodeGroups", "nodegroups").replace("demo", "-demo");
    expect(errorOf(() => parseConfig(text)).split("\n")).toEqual([
      expect.stringMatching(/^cluster.yaml:2:1 {2}name: "-demo" is not a name that EKS takes. Use /),
      'cluster.yaml:6:23  vpc.zones[1]: eu-west-1b is not in us-east-1. Use one of its zones, such as "us-east-1b".',
      'cluster.yaml:12:1  nodegroups: unknown key. Did you mean "nodeGroups"?',
    ]);
  });

  test.each([
    ["a key given twice", `${CLEAN}name: other\n`, /:19:1 {2}name: this key is also on line 2/],
    ["a tab", CLEAN.replace("  zones", "\tzones"), /:6:1 .*tab as indentation/],
    ["a no-break space after a key", CLEAN.replace("name: ", "name:\u00a0"), /:2:6 .*no-break space/],
    ["no-break spaces as indentation", CLEAN.replace("  zones", "\u00a0\u00a0zones"), /:6:1 .*no-break space/],
    ["a Markdown fence", `\`\`\`yaml\n${CLEAN}\`\`\`\n`, /:1:1 .*Markdown fence/],
    ["several documents", `${CLEAN}---\n${CLEAN}`, /:19:1 .*second YAML document/],
    ["an eksctl file", "apiVersion: eksctl.io/v1alpha5\nkind: ClusterConfig\n", /ekstack convert/],
    ["a later apiVersion", CLEAN.replace("/v1", "/v2"), /Install a newer ekstack/],
    ["an empty file", "# nothing\n", /empty/],
    ["a list in place of the config", "- a\n", /Give a map/],
    ["UTF-16", Buffer.from(`\ufeff${CLEAN}`, "utf16le"), /Save it as UTF-8/],
    ["a Windows code page", Buffer.from(`# café\n${CLEAN}`, "latin1"), /Save it as UTF-8/],
    ["an alias with no anchor", `${CLEAN}tags: *common\n`, /no anchor &common/],
    ["a file past the size limit", `# ${"x".repeat(2 ** 20)}`, /limit of 1024 KiB/],
    ["deep nesting", `a: ${"[".repeat(100_000)}`, /limit of 64 levels/],
    ["an alias inside its own anchor", "tags: &a { b: *a }", /limit of 64 levels/],
  ])("%s", (_, content, message) => {
    expect(errorOf(() => load(content))).toMatch(message);
  });

  test("aliases that multiply", () => {
    const levels = Array.from({ length: 12 }, (_, n) => `k${n + 1}: &k${n + 1} [${Array(9).fill(`*k${n}`)}]`);
    expect(errorOf(() => parseConfig(["k0: &k0 x", ...levels].join("\n")))).toMatch(/aliases make this file larger/);
  });

  test.each([
    ["vpc", { cidr: "10.0.0.0/24" }, /vpc.cidr: .*too small.*\/22/],
    ["vpc", { cidr: "10.0.0.1/16" }, /vpc.cidr: .*Write that/],
    ["vpc", { zones: ["us-east-1a", "us-east-1a"] }, /vpc.zones: too few/],
    ["vpc", { subnets: { public: { "us-east-1a": "10.0.32.0/24" } } }, /us-east-1a: .*overlaps the private subnet/],
    ["cluster", { serviceCidr: "10.0.0.0/20" }, /cluster.serviceCidr: .*overlaps vpc.cidr/],
    ["cluster", { publicAccessCidrs: [] }, /cluster: nothing could reach the API/],
    ["cluster", { publicAccessCidrs: ["10.1.0.0/16"] }, /Move it to privateAccessCidrs/],
    ["cluster", { privateAccess: false }, /nodes join through the private endpoint/],
    ["cluster", { ipFamily: "ipv6" }, /"ipv6: true" under vpc/],
    ["cluster", { zones: ["us-east-1a", "us-east-1d"] }, /cluster.zones\[1\]: .*no subnet/],
    ["access", { admins: [] }, /access.admins: nobody could manage/],
    ["access", { admins: ["arn:aws:sts::123456789012:assumed-role/ci/run"] }, /"arn:aws:iam::123456789012:role\/ci"/],
    ["access", { viewers: ["arn:aws-cn:iam::123456789012:role/a"] }, /viewers\[0\]: .*another partition/],
    ["tags", { "aws:team": "a" }, /AWS keeps "aws:"/],
    ["tags", { team: "a,b" }, /tags.team: AWS refuses/],
    ["tags", { team: "a", Team: "b" }, /same key/],
    ["state", { bucket: "s3://mine" }, /state.bucket: .*without "s3:\/\/"/],
  ])("%s: %j", (key, patch, message) => {
    const config = parse(CLEAN);
    expect(errorOf(() => validateConfig({ ...config, [key]: { ...config[key], ...patch } }))).toMatch(message);
  });

  test("no damage to a file gives anything but a config or a ConfigError", () => {
    const damage = fc.tuple(fc.nat(CLEAN.length), fc.nat(30), fc.stringMatching(/^[\n :&*[\]{}#|>!"'?a1,-]{0,6}$/));
    fc.assert(
      fc.property(damage, ([at, cut, inserted]) => {
        try {
          expect(parseConfig(CLEAN.slice(0, at) + inserted + CLEAN.slice(at + cut)).apiVersion).toBe("ekstack/v1");
        } catch (error) {
          expect(error).toBeInstanceOf(ConfigError);
        }
      }),
    );
  });
});
