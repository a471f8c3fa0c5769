import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseConfig } from "../../config/load";
import { parseDuration } from "../options";
import { packagePath, prepareFolder } from "./folder";
import { init } from "./init";
import { starterConfig } from "./starter";

const ANSWERS = {
  name: "007",
  region: "ap-northeast-1",
  admin: ["arn:aws:iam::011122223333:role/admin"],
  publicAccessCidr: ["203.0.113.7/32"],
};
const folder = mkdtempSync(join(tmpdir(), "init "));
afterAll(() => rmSync(folder, { recursive: true }));

test("the first config is valid, pinned to the admin's account, and points editors to the schema", () => {
  const text = starterConfig(ANSWERS, packagePath(folder, "cluster.schema.json"));
  expect(parseConfig(text)).toMatchObject({
    name: "007",
    aws: { accountId: "011122223333" },
    vpc: { zones: ["ap-northeast-1a", "ap-northeast-1c", "ap-northeast-1d"] },
    cluster: { deletionProtection: true },
  });
  expect(existsSync(join(folder, /\$schema=(.*)/.exec(text)?.[1] ?? "nothing"))).toBe(true);
});

test("a bad answer is named by its flag", () => {
  expect(() => starterConfig({ ...ANSWERS, publicAccessCidr: ["203.0.113.7"] }, "")).toThrow(
    /^--public-access-cidr: .*"203.0.113.7\/32"/,
  );
});

test("an existing config is never written over", async () => {
  const file = join(folder, "mine.yaml");
  writeFileSync(file, "mine");
  await expect(init({ ...ANSWERS, file })).rejects.toThrow("never writes over");
  expect(readFileSync(file, "utf8")).toBe("mine");
});

test("the user's .gitignore keeps its lines and gains ours, once", () => {
  writeFileSync(join(folder, ".gitignore"), "node_modules/\r\nsecrets");
  expect(prepareFolder(folder)).toHaveLength(2);
  expect(prepareFolder(folder)).toEqual([]);
  expect(readFileSync(join(folder, ".gitignore"), "utf8")).toMatch(/^node_modules\/\r\nsecrets\n\.ekstack\/\n/);
});

test("a time needs its unit", () => {
  expect(["90s", "10m", "1h30m"].map(parseDuration)).toEqual([90_000, 600_000, 5_400_000]);
  expect(() => parseDuration("90")).toThrow("90s");
});
