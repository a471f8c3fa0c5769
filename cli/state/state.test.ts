import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { describeAttempt, lastAttempt, recordingAttempt, StateStore, withLease } from ".";
import { Lease, readHolder } from "./lease";

const cluster = { name: "demo", region: "us-east-1" };
let store: StateStore;
let folder: string;

beforeEach(() => {
  folder = mkdtempSync(join(tmpdir(), "state é-"));
  jest.replaceProperty(process, "env", { EKSTACK_STATE_DIR: folder });
  jest.spyOn(process.stderr, "write").mockReturnValue(true);
  store = StateStore.for(cluster);
});
afterEach(() => {
  jest.restoreAllMocks();
  rmSync(folder, { recursive: true });
});

const deadPid = () => spawnSync("true").pid;
const leaveLease = (holder: object) =>
  store.files.write("lease.json", JSON.stringify({ ...new Lease(store, "roll").holder, ...holder }));
const tryLease = () => withLease(cluster, "apply", async () => "held");

test("a second command is refused, naming the first, until that one has ended", async () => {
  await withLease(cluster, "roll", () =>
    expect(tryLease()).rejects.toThrow(new RegExp(`held by "ekstack roll" by .+@.+ \\(process ${process.pid},`)),
  );
  expect(await tryLease()).toBe("held");
});

test("a command that fails leaves no lease", async () => {
  await expect(withLease(cluster, "roll", () => Promise.reject(new Error("no")))).rejects.toThrow("no");
  expect(readdirSync(store.home.folder)).toEqual([]);
});

test.each([
  ["a free lease", async () => {}],
  ["the lease of a dead process", () => leaveLease({ pid: deadPid() })],
])("of many commands at once, exactly one gets %s", async (_, prepare) => {
  await prepare();
  const leases = Array.from({ length: 20 }, () => new Lease(store, "apply"));
  const results = await Promise.allSettled(leases.map((lease) => lease.take()));
  const winners = leases.filter((_, index) => results[index].status === "fulfilled");
  expect(winners.map(({ holder }) => holder.id)).toEqual([(await readHolder(store)).id]);
});

test("a lease from another machine is never taken to be stale", async () => {
  await leaveLease({ pid: deadPid(), machine: "elsewhere", since: "2020-01-01T00:00:00Z" });
  await expect(tryLease()).rejects.toThrow('run "ekstack unlock"');
});

test("a dead command's lease is kept until its Terraform has ended", async () => {
  const terraform = spawn("cat");
  const exit = once(terraform, "exit");
  await leaveLease({ pid: deadPid(), runs: { vpc: { pid: terraform.pid } } });
  jest.spyOn(process.stderr, "write").mockImplementation(() => Boolean(terraform.stdin.end()));
  expect(await withLease(cluster, "apply", async () => terraform.exitCode)).toBe(0);
  await exit;
});

test("a command whose lease was taken away stops, and leaves the new holder's alone", async () => {
  await withLease(cluster, "apply", async (lease) => {
    await leaveLease({ id: "new" });
    await expect(lease.record("vpc", { pid: 1 })).rejects.toThrow("released this run's lease");
  });
  expect(await readHolder(store)).toMatchObject({ id: "new" });
});

test("a failed attempt says which stacks are left, and why", async () => {
  const failing = withLease(cluster, "apply", (lease) =>
    recordingAttempt(lease, ["vpc", "cluster", "k8s-addons"], async (finished) => {
      await finished("vpc");
      expect(await lastAttempt(store)).toMatchObject({ outcome: "running" });
      throw new Error("cluster: no quota.\nMore");
    }),
  );
  await expect(failing).rejects.toThrow("no quota");
  expect(describeAttempt(await lastAttempt(store))).toMatch(
    /did not finish: it failed with cluster, k8s-addons still to do \(cluster: no quota\)\. Run "ekstack apply" again\.$/,
  );
});

test("an attempt whose command is gone reads as interrupted", async () => {
  await leaveLease({ id: "gone", pid: deadPid() });
  await store.files.write("attempt.json", JSON.stringify({ outcome: "running", lease: "gone" }));
  expect(await lastAttempt(store)).toMatchObject({ outcome: "interrupted" });
});

test("a damaged state is an error that quotes none of it, and is never taken for an empty one", async () => {
  await store.files.write("vpc.tfstate", '{"version": 4, "password": hunter2');
  await expect(store.readStates()).rejects.toThrow(/vpc\.tfstate is damaged: it is not JSON\. Restore it[^"]*$/);
});

test("a state that an editor saved with a byte-order mark and CRLF is read", async () => {
  await store.files.write("vpc.tfstate", '\ufeff{\r\n"version": 4,\r\n"serial": 7\r\n}\r\n');
  expect(await store.readStates()).toEqual({ vpc: { version: 4, serial: 7 } });
});
