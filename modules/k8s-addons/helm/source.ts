import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { TerraformStack, TerraformVariable } from "cdktf";
import { addCustomSynthesis } from "cdktf/lib/synthesize/synthesizer";
import { Construct } from "constructs";
import { digest } from "../../shared/names";
import { literal } from "../../shared/text";
import type { Chart } from "../versions";

/** Where the helm provider finds a chart. */
export interface ChartSource {
  readonly repository?: string;
  readonly chart: string;
  readonly version?: string;
}

/** The stack's one construct with this id, made when it is first wanted. */
export function once<T extends Construct>(scope: Construct, id: string, make: (stack: Construct) => T): T {
  const stack = TerraformStack.of(scope);
  return (stack.node.tryFindChild(id) as T | undefined) ?? make(stack);
}

/** A chart from its own repository, or from the mirror when the variable names one. */
export function remoteChart(scope: Construct, { repository, chart, version }: Chart): ChartSource {
  once(scope, "chart_mirror", (stack) => {
    const variable = new TerraformVariable(stack, "chart_mirror", {
      type: "string",
      default: "",
      description: "A Helm repository, an OCI registry or a folder that serves every chart in place of upstream.",
      validation: [
        {
          condition: '${can(regex("^($|(https?|oci)://|/|[A-Za-z]:)", var.chart_mirror))}',
          errorMessage: "Terraform runs in each stack's own folder. Give chart_mirror as a URL or an absolute path.",
        },
      ],
    });
    variable.overrideLogicalId("chart_mirror");
    return variable;
  });
  // The provider takes an absolute folder in `repository` for a URL, so a folder goes into `chart`.
  const isFolder = 'var.chart_mirror != "" && !strcontains(var.chart_mirror, "://")';
  const name = chart.slice(chart.lastIndexOf("/") + 1);
  const archive = `format("%s/%s-%s.tgz", var.chart_mirror, "${name}", "${version}")`;
  const inFolder = `(fileexists(${archive}) ? ${archive} : format("%s/%s", var.chart_mirror, "${name}"))`;
  return {
    repository: `%{if var.chart_mirror == ""}${literal(repository)}%{else}\${${isFolder} ? "" : var.chart_mirror}%{endif}`,
    chart: `\${${isFolder} ? ${inFolder} : "${chart}"}`,
    version,
  };
}

/** A chart that is written beside its stack at synth. Its path changes with its content, which upgrades its releases. */
export class LocalChart extends Construct implements ChartSource {
  readonly chart: string;

  constructor(scope: Construct, id: string, files: Readonly<Record<string, string | Buffer>>) {
    super(scope, id);
    const entries = Object.entries(files).sort(([a], [b]) => (a < b ? -1 : 1));
    const folder = `assets/charts/${digest(entries)}`;
    this.chart = `./${folder}`;
    addCustomSynthesis(this, {
      onSynthesize: ({ manifest }) => {
        const root = join(manifest.outdir, manifest.forStack(TerraformStack.of(this)).workingDirectory, folder);
        for (const [path, content] of entries) {
          mkdirSync(dirname(join(root, path)), { recursive: true });
          writeFileSync(join(root, path), content);
        }
      },
    });
  }
}
