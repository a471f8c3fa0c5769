import { existsSync } from "node:fs";
import { IAM } from "@aws-sdk/client-iam";
import { PACKAGE_ROOT } from "../sandbox/paths";
import { eventually, sandboxScenario, useProject } from "../support/scenario";

// The sandbox stands in for the real account: the inner run reaches it only by the settings that the AWS SDK reads.
sandboxScenario("the switch to a real account", () => {
  const project = useProject({ label: "switch" });
  const fixture = ["--testMatch", "**/real-account.fixture.ts"];
  const runFixture = (env) =>
    project.start(["jest", "--selectProjects", "long", "-i", ...fixture], {
      cwd: PACKAGE_ROOT,
      env: {
        EKSTACK_SANDBOX: undefined,
        EKSTACK_TEST_ACCOUNT: "123456789012",
        EKSTACK_TEST_CIDR: "198.51.100.7/32",
        ...env,
      },
    });
  const rolesOf = async (cluster) => {
    const { Roles } = await new IAM(project.sdk).listRoles({ MaxItems: 1000 });
    return Roles.filter(({ RoleName }) => RoleName.includes(cluster));
  };

  test("credentials of another account stop the run before it makes anything", async () => {
    const calls = await project.callsDuring(async () => {
      const { status, output } = await runFixture({ EKSTACK_TEST_ACCOUNT: "210987654321" }).result;
      expect(output).toContain("EKSTACK_TEST_ACCOUNT is 210987654321, but the credentials are of 123456789012");
      expect(status).toBe(1);
    });
    expect(calls).toEqual({ "sts:GetCallerIdentity": 1 });
  });

  test.each([
    ["fails", "fail"],
    ["is killed", "hang"],
  ])("a run warns of the cost, and leaves nothing when it %s", async (_, ENDING) => {
    const run = runFixture({ ENDING });
    await run.printedMatch(/deployed \S+\n/);
    const [, cluster] = /deployed (\S+)/.exec(run.output);
    const [, folder] = /costs money\.[\s\S]*the states are in (.+)\.\n/.exec(run.output);
    expect(cluster).toMatch(/^fixture-[0-9a-f]{6}$/);
    if (ENDING === "hang") {
      expect(await rolesOf(cluster)).not.toEqual([]);
      await run.kill("SIGKILL");
      await eventually(() => expect(existsSync(folder)).toBe(false));
    } else {
      const { output } = await run.result;
      expect(output).toMatch(/Tests: +1 failed, 1 skipped, 1 passed/);
      expect(existsSync(folder)).toBe(false);
    }
    expect(await rolesOf(cluster)).toEqual([]);
  });
});
