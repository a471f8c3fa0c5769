import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { inlineFiles } from "./workload-files";

const root = mkdtempSync(join(tmpdir(), "ekstack files é-"));
afterAll(() => rmSync(root, { recursive: true }));

function folderWith(files: Record<string, string | Buffer>) {
  const folder = mkdtempSync(join(root, "case-"));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
  return folder;
}

function read(files: Record<string, string | Buffer>, named = Object.keys(files)) {
  const { config, problems } = inlineFiles({ manifests: { set: { files: named } } }, folderWith(files));
  const { objects } = (config as { manifests: { set: { objects: object[] } } }).manifests.set;
  return { objects, problems: problems.map(({ message }) => message) };
}

const text = (name: string) =>
  `apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: ${name}\ndata:\n  a: |\n    \${b}\n`;
const object = (name: string) => ({ apiVersion: "v1", kind: "ConfigMap", metadata: { name }, data: { a: "${b}\n" } });

test.each([
  ["two documents", `${text("a")}---\n${text("b")}`],
  ["CRLF and a byte-order mark", `\ufeff${text("a")}---\n${text("b")}`.replaceAll("\n", "\r\n")],
  ["empty documents and comments", `---\n# one\n---\n${text("a")}---\n---\n${text("b")}---\n# end\n`],
  ["a List in JSON", JSON.stringify({ apiVersion: "v1", kind: "List", items: [object("a"), object("b")] }, null, "\t")],
])("a file with %s gives the same objects", (_, content) => {
  expect(read({ "a.yaml": content })).toEqual({ objects: [object("a"), object("b")], problems: [] });
});

test("a folder gives its YAML files in order, without hidden files and other kinds", () => {
  const files = { "m/b.YML": text("b"), "m/a.yaml": text("a"), "m/._a.yaml": "\0", "m/README.md": "# Notes" };
  expect(read(files, ["m"])).toEqual({ objects: [object("a"), object("b")], problems: [] });
});

test("file modes and yes mean what they do to kubectl", () => {
  const [first] = read({ "a.yaml": `${text("a")}mode: 0644\nimmutable: yes\n` }).objects;
  expect(first).toMatchObject({ mode: 0o644, immutable: true });
});

test.each([
  ["an emptied file, which would delete its objects,", "# nothing\n", /holds no Kubernetes object/],
  ["an object with no name", `${text("a")}---\napiVersion: v1\nkind: Pod\n`, /a\.yaml:9:1 .*needs metadata.name/],
  ["text that is no object", "hello\n", /a\.yaml:1:1 .*not a Kubernetes object/],
  ["a tab", "a:\n\tb: 1\n", /a\.yaml:2:1 .*tab/],
])("%s is refused with its place", (_, content, message) => {
  expect(read({ "a.yaml": content }).problems).toEqual([expect.stringMatching(message)]);
});

test("a missing file is named", () => {
  expect(read({}, ["gone.yaml"]).problems).toEqual([expect.stringMatching(/gone\.yaml: there is no such file/)]);
});

test("a chart's folder is read whole, so the config no longer depends on where it is", () => {
  const files = {
    "c/Chart.yaml": "name: c\n",
    "c/templates/a.yaml": "{{ . }}",
    "c/charts/d.tgz": Buffer.from([31, 139]),
  };
  expect(inlineFiles({ charts: { c: { path: "c" } } }, folderWith(files))).toEqual({
    config: {
      charts: {
        c: {
          files: { "Chart.yaml": "name: c\n", "templates/a.yaml": "{{ . }}" },
          binaryFiles: { "charts/d.tgz": "H4s=" },
        },
      },
    },
    problems: [],
  });
});

test("a folder that is no chart, or too large for one, is refused", () => {
  const problems = (files: Record<string, string>) =>
    inlineFiles({ charts: { c: { path: "." } } }, folderWith(files)).problems;
  expect(problems({})).toMatchObject([
    { path: ["charts", "c", "path"], message: expect.stringMatching(/no Chart.yaml/) },
  ]);
  expect(problems({ "Chart.yaml": "#".repeat(600_000) })).toMatchObject([
    { message: expect.stringMatching(/512 KiB/) },
  ]);
});
