import { App, TerraformStack } from "cdktf";
import type { Spec } from "../config/spec";
import { EksStacks, type EksStacksOptions } from "./compose";

/** Writes `<outdir>/stacks/<name>/cdk.tf.json` for each stack, and returns the folder. By default it is cdktf's. */
export function synthesize(spec: Spec, outdir?: string, options?: EksStacksOptions): string {
  const app = new App({ outdir, stackTraces: false });
  new EksStacks(app, spec, options);
  // As `app.synth()`, without its first pass over every value for references between stacks. Ours have named outputs.
  for (const stack of app.node.children.filter(TerraformStack.isStack)) stack.synthesizer.synthesize(app);
  app.manifest.writeToFile();
  return app.outdir;
}
