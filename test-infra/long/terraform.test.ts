import { readFileSync } from "node:fs";
import { join } from "node:path";
import { App, TerraformLocal, TerraformOutput, TerraformStack } from "cdktf";
import fc from "fast-check";
import { loadConfig } from "../../config/load";
import { literal } from "../../modules/shared/text";
import { EXAMPLES, exampleFile } from "../support/examples";
import { sandboxScenario, useProject } from "../support/scenario";
import { type Json, synth } from "../support/synth";

sandboxScenario("Terraform and OpenTofu", () => {
  const project = useProject({ label: "validate" });

  // Under one name, the stacks that examples have in common are validated once.
  const stacks = new Map<string, string>();
  const providers = {};
  beforeAll(() => {
    for (const example of EXAMPLES) {
      for (const [name, stack] of Object.entries<Json>(
        synth({ ...loadConfig(exampleFile(example)), name: "a" }).stacks,
      )) {
        stacks.set(JSON.stringify(stack), `${example}/${name}`);
        Object.assign(providers, stack.terraform.required_providers);
      }
    }
  });

  test.concurrent.each(["terraform", "tofu"])("every example passes %s validate", async (program) => {
    project.write(`${program}/cdk.tf.json`, JSON.stringify({ terraform: { required_providers: providers } }));
    await project.run([program, `-chdir=${program}`, "init", "-backend=false"]);
    const findings: Record<string, unknown> = {};
    for (const [text, name] of stacks) {
      project.write(`${program}/cdk.tf.json`, text);
      const { diagnostics } = JSON.parse(
        (await project.attempt([program, `-chdir=${program}`, "validate", "-json"])).stdout,
      );
      if (diagnostics.length > 0) findings[name] = diagnostics;
    }
    expect(stacks.size).toBeGreaterThan(EXAMPLES.length);
    expect(findings).toEqual({});
  });

  test("any text arrives unchanged, before, between and after tokens", async () => {
    const marks = fc.constantFrom("$", "%", "{", "}", "${", "%{", "$${", '"', "\\", "\n", "a", "é", "1e3", "~");
    const text = fc.string({ unit: marks, maxLength: 6 });
    const samples = fc.sample(fc.array(text, { minLength: 1, maxLength: 3 }), 1000);
    const app = new App({ outdir: join(project.dir, "text") });
    const stack = new TerraformStack(app, "text");
    const token = new TerraformLocal(stack, "token", "<token>").asString;
    new TerraformOutput(stack, "texts", { value: samples.map((parts) => literal(parts.join(token))) });
    stack.addOverride("terraform.backend.local.path", join(project.stateDir, "text.tfstate"));
    app.synth();
    await project.run(["terraform", "-chdir=text/stacks/text", "init"]);
    await project.run(["terraform", "-chdir=text/stacks/text", "apply", "-auto-approve"]);
    const { outputs } = JSON.parse(readFileSync(join(project.stateDir, "text.tfstate"), "utf8"));
    expect(outputs.texts.value).toEqual(samples.map((parts) => parts.join("<token>")));
  });
});
