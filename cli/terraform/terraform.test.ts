import { createHash } from "node:crypto";
import { once } from "node:events";
import * as fs from "node:fs";
import { connect } from "node:http2";
import { createConnection } from "node:net";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { findBinary, terraformEnvironment } from "./binary";
import { startChild } from "./child";
import { errorsOf, TerraformError } from "./diagnostics";
import { clearFolder } from "./host/files";
import { call, EMPTY, framed } from "./host/grpc";
import { Relay } from "./host/relay";
import { installProviders } from "./install";

let folder: string;
beforeEach(() => {
  folder = fs.mkdtempSync(join(tmpdir(), "tf-"));
  jest.replaceProperty(process, "env", { XDG_CACHE_HOME: folder, PATH: process.env.PATH });
  jest.spyOn(process.stderr, "write").mockReturnValue(true);
});
afterEach(() => {
  jest.restoreAllMocks();
  fs.rmSync(folder, { recursive: true, force: true });
});

function write(name: string, text: string) {
  const path = join(folder, name);
  fs.mkdirSync(dirname(path), { recursive: true });
  fs.writeFileSync(path, text, { mode: 0o755 });
  return path;
}
const program = (name: string, body: string) => write(name, `#!/bin/sh\n${body}\n`);

describe("finding Terraform", () => {
  test("a missing one is one line with where to get it", async () => {
    await expect(findBinary({ PATH: folder })).rejects.toThrow(
      /^Neither terraform nor tofu is on your PATH\..*https:.*$/,
    );
    await expect(findBinary({ PATH: folder, TERRAFORM_BINARY_NAME: "tofu" })).rejects.toThrow(
      /^TERRAFORM_BINARY_NAME.*$/,
    );
  });

  test.each(["1.5.7", "1.9.8", "1.10.5", "0.15.0"])("%s is too old, in one line", async (version) => {
    program("terraform", `echo Terraform v${version}`);
    await expect(findBinary({ PATH: folder })).rejects.toThrow(
      /^.* is Terraform [\d.]+, and ekstack needs 1\.11\.0 or later\..*$/,
    );
  });

  test.each(["1.11.0", "1.100.1", "2.0.0-beta1"])("OpenTofu %s will do", async (version) => {
    program("tofu", `echo OpenTofu v${version}`);
    expect(await findBinary({ PATH: folder })).toMatchObject({ product: "OpenTofu" });
  });

  test("no ambient cluster or argument reaches it", () => {
    const ambient = ["KUBE_HOST", "KUBECONFIG", "KUBERNETES_SERVICE_HOST", "HELM_KUBEAPISERVER", "TF_CLI_ARGS_plan"];
    const env = terraformEnvironment(
      Object.fromEntries([...ambient, "TF_VAR_chart_mirror"].map((name) => [name, "x"])),
    );
    expect(Object.keys(env).filter((name) => env[name] === "x")).toEqual(["TF_VAR_chart_mirror"]);
  });
});

describe("the shared install of the providers", () => {
  const sha = (text: string) => createHash("sha256").update(text);
  const checksum = sha(`${sha("genuine").digest("hex")}  terraform-provider-aws\n`).digest("base64");
  const required = (version: string) => ({ aws: { source: "hashicorp/aws", version } });
  const installs = () => fs.readFileSync(join(folder, "runs"), "utf8").length;
  const install = (version = "1.0.0", { product = "Terraform", env = {} } = {}) => {
    const place = `.terraform/providers/example.com/hashicorp/aws/${version}/linux_amd64`;
    const path = program(
      "terraform",
      `printf . >>'${folder}/runs'; mkdir -p ${place}; printf genuine >${place}/terraform-provider-aws
      printf 'provider "example.com/hashicorp/aws" {\\n  version = "${version}"\\n  hashes = ["h1:${checksum}"]\\n}\\n' >.terraform.lock.hcl`,
    );
    return installProviders({ path, product, version: "1.15.0" }, required(version), { ...process.env, ...env });
  };

  test("is made once, and again for another version, product or mirror", async () => {
    await install();
    await install();
    expect(installs()).toBe(1);
    await install("2.0.0");
    await install("1.0.0", { product: "OpenTofu" });
    await install("1.0.0", { env: { TF_CLI_CONFIG_FILE: write("rc", "provider_installation {}") } });
    expect(installs()).toBe(4);
  });

  test("is made again when its files are gone", async () => {
    fs.rmSync((await install()).pluginFolder, { recursive: true });
    expect(fs.readFileSync((await install()).providers[0].executable, "utf8")).toBe("genuine");
  });

  test("a provider that changes is refused, even with its size and time as they were", async () => {
    const [{ executable }] = (await install()).providers;
    fs.utimesSync(executable, 1000, 1000);
    await install();
    const stamped = fs.statSync(executable).ctimeMs;
    while (fs.statSync(executable).ctimeMs === stamped) {
      fs.writeFileSync(executable, "changed");
      fs.utimesSync(executable, 1000, 1000);
    }
    await expect(install()).rejects.toThrow("does not match its lock file");
  });
});

describe("the relay before a provider", () => {
  const field = (number: number, ...parts: (string | Buffer)[]) => {
    const value = Buffer.concat(parts.map((part) => Buffer.from(part)));
    const length = value.length < 128 ? [value.length] : [(value.length & 127) | 128, value.length >> 7];
    return Buffer.concat([Buffer.from([(number << 3) | 2, ...length]), value]);
  };
  const type = (map: number, name: string) => field(map, field(1, name), field(2, "x".repeat(300)));
  const [own, vpc, bucket, data] = [field(1, "own"), type(2, "aws_vpc"), type(2, "aws_s3_bucket"), type(3, "aws_vpc")];
  const optional = field(6, Buffer.from([16, 1]));

  let stops: (() => void)[] = [];
  afterEach(() => {
    for (const stop of stops) stop();
    stops = [];
  });

  /** Returns what its processes were asked, and a way to connect as Terraform does. */
  async function relay({ checksum = "h1:a", types = ["aws_vpc"], capabilities = optional } = {}) {
    const asked: string[] = [];
    let processes = 0;
    const start = () => {
      const number = ++processes;
      return {
        call: async (path: string) => {
          asked.push(`${number} ${path.split("/")[2]}`);
          if (path.endsWith("Hang")) await new Promise(() => {});
          return { status: "0", body: framed(Buffer.concat([own, vpc, bucket, data, capabilities])) };
        },
      };
    };
    const socket = join(folder, `${stops.length}.sock`);
    const server = new Relay({ provider: { name: "aws", checksum }, start, types: () => new Set(types) }).server();
    await once(server.listen(socket), "listening");
    stops.push(() => server.close());
    const client = () => {
      const session = connect("http://provider", { createConnection: () => createConnection(socket) });
      stops.push(() => session.destroy());
      return async (method: string, body = EMPTY) => (await call(session, `/tfplugin5.Provider/${method}`, body)).body;
    };
    return { asked, client };
  }

  test("gives the schema of the types in use, unchanged, and follows that list", async () => {
    const types = ["aws_vpc"];
    const ask = (await relay({ types })).client();
    expect(await ask("GetSchema")).toEqual(framed(Buffer.concat([own, vpc, data, optional])));
    types.push("aws_s3_bucket");
    expect(await ask("GetSchema")).toEqual(framed(Buffer.concat([own, vpc, bucket, data, optional])));
  });

  test("asks for the schema once, and again when the provider is another", async () => {
    const askedOf = async (checksum: string) => {
      const { asked, client } = await relay({ checksum });
      await client()("GetSchema");
      return asked.length;
    };
    expect([await askedOf("h1:a"), await askedOf("h1:a"), await askedOf("h1:b")]).toEqual([1, 0, 1]);
  });

  test("always asks a provider that needs to be asked", async () => {
    await (await relay({ capabilities: field(6) })).client()("GetSchema");
    const { asked, client } = await relay({ capabilities: field(6) });
    await client()("GetSchema");
    expect(asked).toEqual(["1 GetSchema"]);
  });

  test("runs with one configuration share a process, and another configuration gets its own", async () => {
    const { asked, client } = await relay();
    const runs = ["east", "west", "east"].map((region) => ({ region, ask: client() }));
    for (const { region, ask } of runs) await ask("Configure", framed(field(2, region)));
    for (const { ask } of runs) await ask("ReadResource");
    expect(asked).toEqual(["1 Configure", "2 Configure", "1 ReadResource", "2 ReadResource", "1 ReadResource"]);
  });

  test("passes on a run's stop only while that run has a call to stop", async () => {
    const { asked, client } = await relay();
    const [idle, busy] = [client(), client()];
    for (const ask of [idle, busy]) await ask("Configure", framed(field(2, "east")));
    busy("Hang").catch(() => {});
    jest.useFakeTimers({ doNotFake: ["nextTick", "setImmediate"] });
    for (const ask of [idle, busy]) await ask("Stop");
    jest.runAllTimers();
    jest.useRealTimers();
    expect(asked).toEqual(["1 Configure", "1 Hang", "1 Stop"]);
  });
});

test("Terraform gets one interrupt however often it is stopped, and its last words are read", async () => {
  const path = program(
    "terraform",
    "trap 'echo stopped; end=1' INT; echo ready; until [ $end ]; do sleep 0.02; done; sleep 0.1",
  );
  const onOutput = () => child.interrupt();
  const child = startChild(path, [], { cwd: folder, env: process.env, onOutput });
  expect(await child.ended).toEqual({ code: 0, output: "ready\nstopped\n" });
});

test("the working folder is cleared, but for a state that could not be saved", () => {
  write("work/plan-a/terraform.tfstate", "copy");
  write("work/vpc-b/errored.tfstate", "the only one");
  clearFolder(join(folder, "work"));
  expect(fs.readdirSync(join(folder, "work"))).toEqual(["vpc-b"]);
});

test("a failure is its errors under the stack's name, with no log", () => {
  const line = (diagnostic?: object) => JSON.stringify({ "@level": "info", "@message": "noise", diagnostic });
  const output = [
    line(),
    line({ severity: "warning", summary: "Deprecated" }),
    line({ severity: "error", summary: "no quota", detail: "Ask for more.", address: "module.vpc.aws_eip.nat" }),
    ...[1, 2].map(() =>
      line({ severity: "error", summary: "Resource postcondition failed", detail: "vpc.cidr: fixed." }),
    ),
  ].join("\n");
  expect(new TerraformError("plan", errorsOf(output)).message).toBe(
    "vpc: no quota\n  at aws_eip.nat\n  Ask for more.\n\nvpc.cidr: fixed.",
  );
  expect(new TerraformError("iam", errorsOf("Initializing...\n╷\n│ Error: no bucket\n│ \n│ Make it.\n╵")).message).toBe(
    "iam: no bucket\n  Make it.",
  );
});
