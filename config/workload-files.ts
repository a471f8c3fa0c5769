import { isUtf8 } from "node:buffer";
import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { objectProblems } from "../modules/k8s-addons/workloads/objects";
import { isMap } from "../modules/shared/maps";
import { type Problem, shown } from "../modules/shared/problems";
import { hasToken } from "../modules/shared/token";
import { ConfigError, type PlacedProblem } from "./errors";
import { LIMITS } from "./limits";
import { parseYaml, readText } from "./yaml-file";
import { YamlValues } from "./yaml-values";

type Settings = Record<string, unknown>;

/** In one folder of manifests or one chart. */
const MOST_FILES = 2000;

/**
 * Reads the manifest files and the chart folders that an unchecked config names, and puts their content in their
 * place. Resources and the stored config then depend on no file and no folder. Bad shapes are left to the schema.
 */
export function inlineFiles(config: unknown, folder: string): { config: unknown; problems: Problem[] } {
  if (!isMap(config)) return { config, problems: [] };
  const problems: Problem[] = [];
  const attempt = <T>(path: readonly PropertyKey[], read: () => T): T | undefined => {
    try {
      return read();
    } catch (error) {
      if (!(error instanceof ConfigError) && !Object.hasOwn(error as Error, "syscall")) throw error;
      problems.push({ path, message: (error as Error).message.replace(/\.\n +/g, ". ") });
      return undefined;
    }
  };

  const manifests = mapSettings(config.manifests, (name, { files, ...set }) => {
    const { objects = [] } = set;
    if (!Array.isArray(files) || !Array.isArray(objects) || !files.every(isName)) return undefined;
    const read = files.flatMap(
      (file, index) => attempt(["manifests", name, "files", index], () => objectsAt(resolve(folder, file))) ?? [],
    );
    return { ...set, objects: [...objects, ...read] };
  });
  const charts = mapSettings(config.charts, (name, { path, ...chart }) => {
    if (!isName(path) || chart.repository || chart.files) return undefined;
    const content = attempt(["charts", name, "path"], () => chartAt(resolve(folder, path)));
    return content && { ...chart, ...content };
  });
  return { config: { ...config, ...(manifests && { manifests }), ...(charts && { charts }) }, problems };
}

function isName(value: unknown): value is string {
  return typeof value === "string" && value !== "" && !value.includes("\0") && !hasToken(value);
}

function mapSettings(
  all: unknown,
  change: (name: string, each: Settings) => Settings | undefined,
): Settings | undefined {
  if (!isMap(all)) return undefined;
  return Object.fromEntries(
    Object.entries(all).map(([name, each]) => [name, (isMap(each) && change(name, each)) || each]),
  );
}

function fail(file: string, message: string): never {
  throw new ConfigError(file, [{ path: [], message }]);
}

/** Without what editors and archivers leave behind, such as "._a.yaml". */
function namesIn(folder: string): string[] {
  return readdirSync(folder)
    .filter((name) => !name.startsWith(".") || name === ".helmignore")
    .sort();
}

/** Of a file or, as with kubectl, of the YAML and JSON files directly in a folder. */
function objectsAt(path: string): Settings[] {
  const isFolder = statSync(path, { throwIfNoEntry: false })?.isDirectory();
  const names = isFolder ? namesIn(path).filter((name) => /\.(ya?ml|json)$/i.test(name)) : [""];
  if (names.length > MOST_FILES) fail(path, `this holds more than ${MOST_FILES} files. Split it into several sets.`);
  const objects = names.flatMap((name) => objectsIn(join(path, name)));
  // It would otherwise read as a wish to delete all that it held.
  if (objects.length === 0) fail(path, "this holds no Kubernetes object. Check the path, or remove it from the list.");
  return objects;
}

function objectsIn(file: string): Settings[] {
  const source = parseYaml(readText(file), file);
  const objects: Settings[] = [];
  const problems: PlacedProblem[] = [];
  for (const document of source.documents) {
    const values = new YamlValues(source, document);
    const add = (value: unknown, at: readonly PropertyKey[]): void => {
      if (!isMap(value)) {
        const message = `${shown(value)} is not a Kubernetes object. Give a map with apiVersion, kind and metadata.`;
        problems.push({ path: at, message, position: values.positionOf(at) });
      } else if (String(value.kind).endsWith("List") && Array.isArray(value.items)) {
        for (const [index, item] of value.items.entries()) add(item, [...at, "items", index]);
      } else {
        objects.push(value);
        for (const { path, message } of objectProblems(value)) {
          problems.push({ path, message, position: values.positionOf([...at, ...path]) });
        }
      }
    };
    if (values.value !== null) add(values.value, []);
    problems.push(...values.problems);
  }
  if (problems.length > 0) throw new ConfigError(file, problems);
  return objects;
}

function chartAt(folder: string): Settings {
  if (!existsSync(join(folder, "Chart.yaml"))) fail(folder, "there is no Chart.yaml here. Name a chart's folder.");
  const files: [string, string][] = [];
  const binaries: [string, string][] = [];
  const paths = namesIn(folder);
  let bytes = 0;
  // It grows as folders are met.
  for (const path of paths) {
    const stats = statSync(join(folder, path));
    if (stats.isDirectory()) paths.push(...namesIn(join(folder, path)).map((name) => `${path}/${name}`));
    bytes += stats.isFile() ? stats.size : 0;
    if (bytes > LIMITS.fileBytes / 2 || paths.length > MOST_FILES) {
      fail(
        folder,
        `this holds more than ${LIMITS.fileBytes / 2048} KiB or ${MOST_FILES} files. Serve it from a repository.`,
      );
    }
    if (!stats.isFile()) continue;
    const content = readFileSync(join(folder, path));
    if (isUtf8(content) && !content.includes(0) && !hasToken(content.toString()))
      files.push([path, content.toString()]);
    else binaries.push([path, content.toString("base64")]);
  }
  return {
    files: Object.fromEntries(files),
    binaryFiles: binaries.length > 0 ? Object.fromEntries(binaries) : undefined,
  };
}
