import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { parse } from "yaml";
import { convertEksctl } from "../../config/eksctl/convert";
import { parseConfig } from "../../config/load";
import { pathText } from "../../modules/shared/problems";
import { REFERENCE_DATA, skipped } from "../support/scenario";
import { ADMIN_ARN, type Json, synth } from "../support/synth";

const HEAD = { apiVersion: "eksctl.io/v1alpha5", kind: "ClusterConfig" };
const METADATA = { name: "demo", region: "us-west-2" };
const ROLE = "arn:aws:iam::123456789012:role/";
const TITLE = "converting by eksctl's own examples and schema";

function convertText(source: string) {
  const { text, config, leftBehind } = convertEksctl(source, { file: "eksctl.yaml", admins: [ADMIN_ARN] });
  return { text, config: config as Json, left: leftBehind.map(({ path }) => pathText(path)) };
}

function expectToSynthesize(text: string) {
  const spec = parseConfig(text);
  expect(synth(spec).one("aws_eks_cluster").name).toBe(spec.name);
}

if (REFERENCE_DATA) describe(TITLE, () => againstUpstream(join(REFERENCE_DATA ?? "", "eksctl")));
else skipped(TITLE, "Set EKSTACK_REFERENCE_DATA to a folder that holds eksctl/.");

function againstUpstream(folder: string) {
  const examples = readdirSync(folder).filter((file) => file.endsWith(".yaml"));
  const { definitions } = JSON.parse(readFileSync(join(folder, "schema.json"), "utf8"));
  const fields = [...fieldsOf(definitions, definitions.ClusterConfig, [])].filter(({ path }) => !(path[0] in HEAD));
  const read = (prefix: string) =>
    readFileSync(join(folder, examples.find((file) => file.startsWith(prefix)) ?? prefix), "utf8");
  const example = (prefix: string) => convertText(read(prefix));

  test("every example becomes a valid config that synthesizes, and that names what it lacks", () => {
    expect(examples.length).toBeGreaterThan(20);
    for (const file of examples) {
      const { text, left } = example(file);
      expectToSynthesize(text);
      for (const path of left) expect(text).toContain(`# - ${path}: `);
    }
  });

  test.each<[string, Json]>([
    ["05", { nodeGroups: { "ng1-public": { min: 2, max: 8, autoscaling: true, volume: { size: 100, type: "gp2" } } } }],
    ["09", { vpc: { nat: "per-zone" } }],
    ["11", { cluster: { logs: { types: ["audit", "authenticator", "controllerManager"], retentionDays: 60 } } }],
    [
      "13",
      {
        serviceAccounts: { "backend-apps/s3-reader": { irsa: true } },
        addons: { "aws-load-balancer-controller": true },
      },
    ],
    ["15", { managedNodeGroups: { "managed-ng-public": { maxUnavailable: 3, taints: { key2: "NoExecute" } } } }],
    ["19", { cluster: { kmsKeyArn: expect.stringContaining(":key/") } }],
    ["26", { managedNodeGroups: { "spot-2": { capacity: "spot", instanceTypes: ["m5.large"] } } }],
    ["28", { nodeGroups: { ng: { instanceFamily: "compute-optimized", instanceSize: "large" } } }],
    ["30", { vpc: { ipv6: true }, cluster: { ipFamily: "ipv6" } }],
    ["37", { vpc: { nat: "none" }, cluster: { privateAccessCidrs: ["192.168.0.0/16"] } }],
    [
      "39",
      {
        serviceAccounts: {
          "default/cross-account-s3-reader": { disableSessionTags: true },
          "dev/nginx": { create: false },
        },
      },
    ],
    ["41", { cluster: { zonalShift: true } }],
    ["47", { cluster: { autoMode: expect.anything() } }],
  ])("example %s keeps %j", (prefix, expected) => {
    expect(example(prefix).config).toMatchObject(expected);
  });

  test.each([
    ["01", []],
    ["32", ["nodeGroups[0].amiFamily", "nodeGroups[1].amiFamily"]],
    ["35", ["outpost"]],
    ["43", ["remoteNetworkConfig"]],
  ])("example %s leaves behind %j", (prefix, paths) => {
    expect(example(prefix).left).toEqual(paths);
  });

  /** The fields that are neither, because they ask for what ekstack does in any case. */
  const ALREADY_SO = [
    "accessConfig.bootstrapClusterCreatorAdminPermissions",
    "addons[0].useDefaultPodIdentityAssociations",
    "addons[0].wellKnownPolicies.efsCSIController",
    "addonsConfig.autoApplyPodIdentityAssociations",
    "fargateProfiles[0].status",
    "iamIdentityMappings[0].noDuplicateARNs",
    "identityProviders[0].type",
    "karpenter.createServiceAccount",
    "managedNodeGroups[0].propagateASGTags",
    "nodeGroups[0].propagateASGTags",
    "vpc.controlPlaneOnPrivateSubnets",
    "vpc.manageSharedNodeSecurityGroupRules",
  ];

  test("every field of the schema is carried over or reported", () => {
    expect(fields.length).toBeGreaterThan(350);
    const ignored = fields.filter(({ path, values }) => {
      const base = { ...HEAD, metadata: METADATA, managedNodeGroups: [{ name: "home" }], [path[0]]: AROUND[path[0]] };
      const before = JSON.stringify(convertText(JSON.stringify(withValue(base, path, undefined))).config);
      return !values.some((value) => {
        const { config, left } = convertText(JSON.stringify(withValue(base, path, value)));
        return JSON.stringify(config) !== before || left.some((each) => isWithin(pathText(path), each));
      });
    });
    expect(ignored.map(({ path }) => pathText(path))).toEqual(ALREADY_SO);
  });

  test("any mix of examples, with any fields set to anything, becomes a valid config that synthesizes", () => {
    const parts = fc.array(fc.constantFrom(...examples), { minLength: 1, maxLength: 3 });
    const edit = fc
      .constantFrom(...fields)
      .chain(({ path, values }) =>
        fc.tuple(fc.constant(path), fc.oneof(fc.constantFrom(...values), fc.constantFrom(...ODD_VALUES))),
      );
    fc.assert(
      fc.property(parts, fc.array(edit, { maxLength: 25, size: "max" }), (files, edits) => {
        const base = Object.assign({}, ...files.map((file) => parse(read(file))));
        const edited = edits.reduce((file, [path, value]) => withValue(file, path, value), base);
        expectToSynthesize(convertText(JSON.stringify(edited)).text);
      }),
      { numRuns: 25 },
    );
  });
}

const ODD_VALUES = [
  null,
  "",
  0,
  -1,
  1e9,
  false,
  "${x}",
  "constructor",
  "10.0.0.0/24",
  "us-west-2d",
  `${ROLE}x`,
  ["x"],
  { x: 1 },
];

/** Enough of each part of a file for its other fields to count. */
const AROUND: Json = {
  metadata: METADATA,
  accessConfig: { accessEntries: [{ principalARN: `${ROLE}dev` }] },
  addons: [{ name: "aws-efs-csi-driver" }],
  autoModeConfig: { enabled: true },
  fargateProfiles: [{ name: "a", selectors: [{ namespace: "dev" }] }],
  iam: {
    serviceAccounts: [{ metadata: { name: "a" } }],
    podIdentityAssociations: [{ namespace: "dev", serviceAccountName: "b" }],
  },
  iamIdentityMappings: [{ arn: `${ROLE}dev` }],
  identityProviders: [{ type: "oidc", issuerURL: "https://id.example.com", clientID: "a" }],
  karpenter: { version: "1.5.0" },
  managedNodeGroups: [{ name: "a", nodeRepairConfig: { enabled: true } }],
  nodeGroups: [{ name: "a", instancesDistribution: { onDemandPercentageAboveBaseCapacity: 50 } }],
};

/** Each leaf of a JSON Schema, with values to try in it. */
function* fieldsOf(definitions: Json, schema: Json, path: Json[]): Iterable<{ path: Json[]; values: Json[] }> {
  const { $ref, properties, items, additionalProperties: each, type } = schema;
  if ($ref) yield* fieldsOf(definitions, definitions[$ref.split("/").pop()], path);
  else if (properties) {
    for (const [key, child] of Object.entries(properties)) yield* fieldsOf(definitions, child, [...path, key]);
  } else if (items) yield* fieldsOf(definitions, items, [...path, 0]);
  else if (each) yield* fieldsOf(definitions, each, [...path, "key"]);
  else
    yield {
      path,
      values: schema.enum ?? { boolean: [true, false], integer: [3], number: [3] }[type as string] ?? ["x"],
    };
}

function withValue(parent: Json, [key, ...rest]: Json[], value: Json): Json {
  const copy = typeof key === "number" ? [...(parent ?? [])] : { ...parent };
  copy[key] = rest.length > 0 ? withValue(copy[key], rest, value) : value;
  return copy;
}

function isWithin(path: string, outer: string): boolean {
  return path === outer || path.startsWith(`${outer}.`) || path.startsWith(`${outer}[`);
}
