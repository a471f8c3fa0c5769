/** The run that real-account.test.ts starts. It deploys the cheapest stack, and then ends badly. */
import { setTimeout } from "node:timers/promises";
import { expect, test } from "@jest/globals";
import { readConfig } from "../support/config-file";
import { sandboxScenario, scenario, useProject } from "../support/scenario";

scenario("on a real account", () => {
  const project = useProject({ label: "fixture", example: "basic" });

  test("the example admits this machine", () => {
    expect(readConfig(project.configFile)).toMatchObject({ cluster: { publicAccessCidrs: ["198.51.100.7/32"] } });
  });

  test("a scenario goes wrong", async () => {
    await project.cdktf("deploy", "iam", "--auto-approve");
    process.stderr.write(`deployed ${project.name}\n`);
    if (process.env.ENDING === "hang") await setTimeout(600_000);
    throw new Error("It fails on purpose.");
  });
});

sandboxScenario("with faults", () => {
  test("this must not run", () => Promise.reject(new Error("It ran.")));
});
