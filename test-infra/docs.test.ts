import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { parse, stringify } from "yaml";
import { program } from "../cli/program";
import { parseConfig } from "../config/load";
import { KUBERNETES_VERSIONS } from "../modules/shared/kubernetes-versions";
import { PACKAGE_ROOT } from "./sandbox/paths";
import { MANUAL, PAGES, readPage, samples } from "./support/manual";
import { configWith } from "./support/synth";

// A sample is a whole config, or keys to merge over one with a node group. Other YAML has a title after its fence.
test.each(samples("yaml"))("%s is a valid config", (_, text) => {
  const sample = parse(text, { merge: true });
  const whole = sample.apiVersion
    ? text
    : stringify(configWith({ ...sample, nodeGroups: { nodes: { min: 2 }, ...sample.nodeGroups } }));
  expect(parseConfig(whole, join(PACKAGE_ROOT, "examples/all-addons/cluster.yaml")).apiVersion).toBe("ekstack/v1");
});

test("every command in a shell sample exists, with its flags", () => {
  const lines = samples("sh").flatMap(
    ([, text]) => text.replaceAll("\\\n", "").match(/\bekstack [a-z][^#|>&\n]*/g) ?? [],
  );
  const wrong = lines.filter((line) => {
    const words = line.trim().split(/\s+/);
    const top = program.commands.find((each) => each.name() === words[1]);
    const command = top?.commands.find((each) => each.name() === words[2]) ?? top;
    const flags = words.filter((word) => /^--?[a-z]/.test(word) && word !== "--help");
    return !command || flags.some((flag) => !command.options.some(({ short, long }) => [short, long].includes(flag)));
  });
  expect(lines.length).toBeGreaterThan(10);
  expect(wrong).toEqual([]);
});

test("each command's help has an example, and the manual lists the command", () => {
  const leaves = program.commands.flatMap((each) => (each.commands.length > 0 ? each.commands : each));
  for (const command of leaves) {
    let help = "";
    command.configureOutput({ writeOut: (text) => (help += text) }).outputHelp();
    expect(help).toMatch(/Examples?:\n.*ekstack /);
    expect(readPage("docs/commands.md")).toMatch(new RegExp(`\`(\\w+ )?${command.name()}\\b`));
  }
});

test("every link leads somewhere, and the README lists every page", () => {
  const anchors = (page: string) =>
    (readPage(page).match(/^#+ .*/gm) ?? []).map((line) =>
      line
        .toLowerCase()
        .replace(/^#+ |[^\w -]/g, "")
        .replaceAll(" ", "-"),
    );
  const broken = PAGES.flatMap((page) =>
    [...readPage(page).matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]+))?\)/g)].flatMap(([link, file, anchor]) => {
      const target = file ? join(dirname(page), file) : page;
      const found = existsSync(join(PACKAGE_ROOT, target)) && (!anchor || anchors(target).includes(anchor));
      return found ? [] : `${page}: ${link}`;
    }),
  );
  expect(broken).toEqual([]);
  expect(MANUAL.filter((page) => !readPage("README.md").includes(`(${page})`))).toEqual([]);
});

test("the support table is the code's", () => {
  const rows = Object.entries(KUBERNETES_VERSIONS).map(
    ([version, { standardUntil, extendedUntil }]) => `| ${version} | ${standardUntil} | ${extendedUntil} |`,
  );
  expect(readPage("docs/versions.md").match(/^\| 1\.\d+ .*/gm)).toEqual(rows.reverse());
});
