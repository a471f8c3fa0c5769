import { readFileSync } from "node:fs";
import { join } from "node:path";
import Ajv from "ajv";
import fc from "fast-check";
import PostalMime from "postal-mime";
import { parse as parseToml } from "smol-toml";
import { parse } from "yaml";
import { asgNodeGroupSchema } from "../../asg_nodegroup/schema";
import { identityOf } from "../identity";
import { userDataOf } from ".";

const cluster = {
  name: "demo",
  endpoint: "https://api.example.com",
  certificateAuthority: "Q0E=",
  serviceCidr: "10.100.0.0/16",
  dnsAddress: "10.100.0.10",
};

function render(settings: object) {
  const group = asgNodeGroupSchema.parse(settings);
  return userDataOf(group, { cluster, ...identityOf("web", group) });
}

/** Each part's bytes, as RFC 2046 has them: the line break before a boundary belongs to the boundary. */
function partsOf(mime: string) {
  const boundary = /boundary="(.*)"/.exec(mime)?.[1];
  return mime
    .split(`\n--${boundary}`)
    .slice(1, -1)
    .map((part) => {
      const start = part.indexOf("\n\n") + 2;
      const encoding = part.slice(0, start).includes("base64") ? "base64" : "utf8";
      return Buffer.from(part.slice(start), encoding).toString();
    });
}

const nodeConfig = (settings: object) => parse(partsOf(render(settings))[0] ?? "", { version: "1.1" });
// biome-ignore lint/suspicious/noExplicitAny: tests look into the settings freely
const toml = (settings: object): any => parseToml(render({ os: "bottlerocket", ...settings })).settings;

const awkward = fc
  .array(
    fc.oneof(
      fc.constantFrom("${HOME}", "$${x}", "%{if}", '"', "'", "\\", "\n", "\r\n", "\t", "e\u0301", "\n--ekstack-part\n"),
      fc.string({ unit: "binary", maxLength: 4 }),
    ),
  )
  .map((pieces) => pieces.join(""));

const EVERYTHING = {
  instanceTypes: ["g6.xlarge"],
  instanceStorage: true,
  labels: { "example.com/tier": "web", on: "no" },
  taints: { dedicated: ["gpu:NoSchedule", "gpu:NoExecute"], bare: "NoSchedule" },
  kubelet: { maxPods: 50, kubeReserved: { cpu: "1" } },
  clusterDns: "169.254.20.10",
};

describe("AL2023", () => {
  test("the NodeConfig names the cluster, and holds the group's labels, taints, kubelet settings and disks", () => {
    expect(nodeConfig(EVERYTHING).spec).toEqual({
      cluster: {
        name: "demo",
        apiServerEndpoint: cluster.endpoint,
        certificateAuthority: "Q0E=",
        cidr: "10.100.0.0/16",
      },
      instance: { localStorage: { strategy: "RAID0" } },
      kubelet: {
        config: { clusterDNS: ["169.254.20.10"], kubeReserved: { cpu: "1" }, maxPods: 50 },
        flags: [
          "--node-labels=ekstack.io/node-group=web,example.com/tier=web,k8s.amazonaws.com/accelerator=nvidia," +
            "node.kubernetes.io/lifecycle=on-demand,nvidia.com/gpu.present=true,on=no",
          "--register-with-taints=bare:NoSchedule,dedicated=gpu:NoSchedule,dedicated=gpu:NoExecute",
        ],
      },
    });
  });

  const data = process.env.EKSTACK_REFERENCE_DATA;
  const title = "the NodeConfig fits nodeadm's own schema, with no field that it does not know";
  (data ? test : test.skip)(data ? title : `${title} (needs EKSTACK_REFERENCE_DATA)`, () => {
    const definition = parse(readFileSync(join(data ?? "", "aws/nodeadm-nodeconfig-schema.yaml"), "utf8"));
    const closed = JSON.parse(JSON.stringify(definition.spec.versions[0].schema.openAPIV3Schema), (key, value) => {
      // The kubelet's fields are any JSON, though the generated schema calls each an object.
      if (key === "config" && value.additionalProperties) return { type: "object" };
      return value?.properties ? { ...value, additionalProperties: false } : value;
    });
    const fits = new Ajv({ strict: false, validateFormats: false }).compile(closed);
    for (const settings of [{}, EVERYTHING, { instanceStorage: "raid10" }]) {
      expect([fits(nodeConfig(settings)), fits.errors]).toEqual([true, null]);
    }
    expect(fits({ spec: { cluster: { serviceCidr: "10.100.0.0/16" } } })).toBe(false);
  });

  test("a mail parser finds the user's parts after ours, each under the type that its first line calls for", async () => {
    const userData = ["#!/bin/sh\necho é\n", "#cloud-config\npackages: [jq]\n", "kind: NodeConfig\nspec: {}\n"];
    const { attachments } = await PostalMime.parse(render({ userData }));
    expect(attachments.map(({ mimeType }) => mimeType)).toEqual([
      "application/node.eks.aws",
      "text/x-shellscript",
      "text/cloud-config",
      "application/node.eks.aws",
    ]);
    expect(Buffer.from(attachments[1]?.content as ArrayBuffer).toString()).toBe(userData[0]);
  });

  test("any script and any kubelet value arrive byte for byte, in text that Terraform cannot normalise", () => {
    fc.assert(
      fc.property(awkward, (text) => {
        const script = `#!/bin/sh\n${text}`;
        const mime = render({ userData: script, kubelet: { note: text } });
        expect(mime).toMatch(/^[\t\n -~]*$/);
        const [config = "", ...others] = partsOf(mime);
        expect([parse(config, { version: "1.1" }).spec.kubelet.config.note, others]).toEqual([text, [script]]);
      }),
    );
  });
});

describe("Bottlerocket", () => {
  test("the same settings become its own, and its GPU nodes do not ask for the device plugin", () => {
    expect(toml(EVERYTHING)).toEqual({
      kubernetes: {
        "cluster-name": "demo",
        "api-server": cluster.endpoint,
        "cluster-certificate": "Q0E=",
        "cluster-dns-ip": "169.254.20.10",
        "max-pods": 50,
        "kube-reserved": { cpu: "1" },
        "node-labels": {
          "ekstack.io/node-group": "web",
          "example.com/tier": "web",
          "k8s.amazonaws.com/accelerator": "nvidia",
          "node.kubernetes.io/lifecycle": "on-demand",
          on: "no",
        },
        "node-taints": { bare: [":NoSchedule"], dedicated: ["gpu:NoSchedule", "gpu:NoExecute"] },
      },
      "bootstrap-commands": {
        "instance-storage": {
          commands: [
            ["apiclient", "ephemeral-storage", "init"],
            "apiclient ephemeral-storage bind --dirs /var/lib/containerd /var/lib/kubelet /var/log/pods".split(" "),
          ],
          essential: true,
          mode: "always",
        },
      },
    });
  });

  test("pods get the cluster's own name server by default", () => {
    expect(toml({}).kubernetes["cluster-dns-ip"]).toBe("10.100.0.10");
  });

  test("the admin container is off until it or an SSH key is asked for", () => {
    expect(toml({})["host-containers"]).toBeUndefined();
    expect(toml({ sshKeyName: "ops" })["host-containers"]).toEqual({ admin: { enabled: true } });
    const bottlerocket = { adminContainer: { superpowered: false } };
    expect(toml({ bottlerocket })["host-containers"]).toEqual({ admin: { enabled: true, superpowered: false } });
  });

  test("the user's settings merge into ours, and win", () => {
    const { kubernetes } = toml({
      kubelet: { maxPods: 5 },
      bottlerocket: { settings: { kubernetes: { "max-pods": 9 } } },
    });
    expect(kubernetes).toMatchObject({ "max-pods": 9, "cluster-name": "demo" });
  });

  test("any text arrives as it is, as a key and as a value", () => {
    fc.assert(
      fc.property(awkward, (text) => {
        const settings = { motd: text, kernel: { sysctl: { [`key${text}`]: "1" } } };
        expect(toml({ bottlerocket: { settings } })).toMatchObject(settings);
      }),
    );
  });
});

test.each(["al2023", "bottlerocket"])("on %s, reordering keys in the config changes no node", (os) => {
  const written = (keys: string[]) => {
    const map = (value: string) => Object.fromEntries(keys.map((key) => [key, value]));
    return render({ os, labels: map("x"), taints: map("NoSchedule"), kubelet: { kubeReserved: map("1") } });
  };
  expect(written(["memory", "cpu"])).toBe(written(["cpu", "memory"]));
});
