import { execFile } from "node:child_process";
import { cp, mkdtemp, readdir, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { promisify } from "node:util";
import { jsonResponse } from "../account/protocol";
import { asset } from "../paths";
import type { AwsResponse } from "../world";
import { definitionOf, TRAITS } from "./traits";

interface Chart {
  readonly name: string;
  readonly version: string;
}

/**
 * A request for a repository's index does not say which chart is wanted, so the index offers whatever a release
 * could mean: each word of its `chart`, which may be an expression, at its version.
 */
export function chartsIn(root: string): Chart[] {
  const releases: Record<string, { chart?: string; version?: string }> = JSON.parse(root).resource?.helm_release ?? {};
  return Object.values(releases).flatMap(({ chart = "", version = "" }) =>
    /^v?\d+\.\d+\.\d+[\w.+-]*$/.test(version)
      ? (chart.match(/[a-z0-9][\w-]*/g) ?? []).map((name) => ({ name, version }))
      : [],
  );
}

/** In a root, and in the modules that are its folders. Any of them may be deleted at any moment. */
async function chartsBelow(folder: string, depth: number): Promise<Chart[]> {
  const found = (await readdir(folder).catch(() => [])).map((name) => {
    const path = join(folder, name);
    if (!name.endsWith(".tf.json")) return depth > 0 ? chartsBelow(path, depth - 1) : [];
    return readFile(path, "utf8")
      .then(chartsIn)
      .catch(() => []);
  });
  return (await Promise.all(found)).flat();
}

/** A Helm repository that has a placeholder for every chart that Terraform is about to ask for. */
export class ChartRepository {
  private readonly offered = new Map<string, Chart>();
  private readonly archives = new Map<string, Promise<Buffer>>();

  constructor(
    private readonly dir: string,
    private readonly helm: string,
  ) {}

  async serve(file: string): Promise<AwsResponse> {
    if (file === "index.yaml") return jsonResponse(await this.index());
    const chart = this.offered.get(file);
    if (!chart) return { status: 404, headers: {}, body: `No chart ${file}` };
    const archive = this.archives.get(file) ?? this.pack(file, chart);
    this.archives.set(file, archive);
    return { status: 200, headers: { "content-type": "application/gzip" }, body: await archive };
  }

  private async index(): Promise<object> {
    // shell/terraform.sh notes each folder that it runs in. Those of the runs still going are among the last.
    const visited = (await readFile(join(this.dir, "visited"), "utf8")).split("\n").slice(-100, -1);
    for (const folder of new Set(visited)) {
      for (const chart of await chartsBelow(folder, 1)) this.offered.set(`${chart.name}-${chart.version}.tgz`, chart);
    }
    const entries = new Map<string, object[]>();
    for (const [file, chart] of this.offered) {
      entries.set(chart.name, [...(entries.get(chart.name) ?? []), { apiVersion: "v2", ...chart, urls: [file] }]);
    }
    return { apiVersion: "v1", entries: Object.fromEntries(entries) };
  }

  private async pack(file: string, chart: Chart): Promise<Buffer> {
    const { kind = "Deployment", values = {}, resources = [] } = TRAITS[chart.name] ?? {};
    const folder = await mkdtemp(join(this.dir, "tmp/chart-"));
    await cp(asset("charts/placeholder"), folder, { recursive: true });
    const description = "A placeholder made by ekstack-sandbox";
    const files: [string, object][] = [
      ["Chart.yaml", { apiVersion: "v2", ...chart, description, annotations: { kind } }],
      ["values.yaml", values],
      ...resources.map((resource, index): [string, object] => [`templates/crd-${index}.yaml`, definitionOf(resource)]),
    ];
    for (const [name, content] of files) await writeFile(join(folder, name), JSON.stringify(content));
    await promisify(execFile)(this.helm, ["package", folder, "--destination", folder], { env: { HOME: folder } });
    return readFile(join(folder, file));
  }
}
