import { z } from "zod";
import { keyProblem } from "../../node/labels";
import { namespacedName, podRoleProblems, podRoleShape } from "../../pod_role/schema";
import { type Problem, reporting } from "../../shared/problems";
import { dnsLabel, known, knownAs, orToken, setOf } from "../../shared/values";
import { objectProblems } from "./objects";

/** Helm values and the like, which only their chart can judge. */
export const freeForm = z.record(z.string(), z.unknown());
export type Values = Readonly<Record<string, unknown>>;

function nameUpTo(longest: number): z.ZodString {
  return knownAs(
    new RegExp(`^(?=.{1,${longest}}$)[a-z0-9]([a-z0-9-]*[a-z0-9])?(\\.[a-z0-9]([a-z0-9-]*[a-z0-9])?)*$`),
    "a name that Kubernetes takes here",
    `Use up to ${longest} lower-case letters, digits and hyphens, starting and ending with a letter or digit.`,
  );
}

export const objectName = nameUpTo(63);

const metadataShape = {
  labels: z
    .record(known(keyProblem), orToken(knownAs(/^(\w([\w.-]{0,61}\w)?)?$/, "a label's value", "Use an annotation.")))
    .optional()
    .describe("Its labels."),
  annotations: z.record(known(keyProblem), z.string()).optional().describe("Its annotations."),
};

/** The usual message would quote what was written, which here is likely the secret itself. */
const NEVER_WRITTEN = 'a secret is never written in the config. Refer to it, as in "{ ssm: /prod/db/password }".';

const secretSource = z
  .strictObject(
    {
      variable: knownAs(/^[A-Za-z_]\w*$/, "a variable's name", "Use letters, digits and underscores.")
        .refine(
          (name) => !/^(chart_mirror|source|version|providers|count|for_each|lifecycle|depends_on|locals)$/.test(name),
          "this name is taken. Use another.",
        )
        .optional()
        .describe("A Terraform variable, which TF_VAR_<name> sets."),
      ssm: orToken(knownAs(/^[\w./:-]+$/, "a parameter's name", 'Use one such as "/prod/db/password".'))
        .optional()
        .describe("The name or ARN of an SSM parameter."),
      secretsManager: orToken(knownAs(/^[\w/+=.@:!-]+$/, "a secret's name", 'Use one such as "prod/db".'))
        .optional()
        .describe("The name or ARN of a secret in Secrets Manager."),
      key: z.string().min(1).optional().describe("Read the value as JSON, and take this key of it."),
    },
    { error: (issue) => (issue.code === "invalid_type" ? NEVER_WRITTEN : undefined) },
  )
  .refine(
    ({ variable, ssm, secretsManager }) => [variable, ssm, secretsManager].filter(Boolean).length === 1,
    "a secret comes from one place. Give one of variable, ssm and secretsManager.",
  );

export type SecretSource = z.output<typeof secretSource>;

/** What every Helm release takes. */
export const chartShape = {
  version: knownAs(/^v?\d+\.\d+\.\d+([-+][\w.+-]+)?$/, "an exact version", 'Use one such as "1.2.3".')
    .optional()
    .describe("The chart's version. An add-on's is by default the one that ekstack pins."),
  values: freeForm.optional().describe("Helm values, merged last. Plans show them: keep secrets in secrets."),
  timeoutSeconds: z.int().min(1).max(7200).optional().describe("How long to wait for it to be ready. By default 600."),
};

const dependsOn = setOf(z.string())
  .optional()
  .describe('Parts to install first, such as "charts.redis" or "manifests.quotas".');

const chartFile = knownAs(
  /^(?!(.*\/)?\.\.?(\/|$))[^/\\:\0]+(\/[^/\\\0]+)*$/,
  "a path inside a chart",
  'Use one such as "templates/service.yaml".',
);

const chart = z.strictObject({
  repository: orToken(knownAs(/^(https?|oci):\/\/\S+$/, "a repository's URL", "Start it with https:// or oci://."))
    .optional()
    .describe("A Helm repository or an OCI registry."),
  chart: knownAs(/^\w[\w./-]*$/, "a chart's name", "Use the name that its repository lists.")
    .optional()
    .describe("The chart's name in the repository. By default the release's."),
  path: z.string().min(1).optional().describe("A chart's folder, relative to the config, in place of a repository."),
  files: z.record(chartFile, z.string()).optional().describe("A chart's text files by path. path is read into this."),
  binaryFiles: z.record(chartFile, z.base64()).optional().describe("Its other files, in base64."),
  namespace: dnsLabel
    .default("default")
    .describe("Where it is installed. It is created if missing, and never deleted."),
  ...chartShape,
  wait: z.boolean().optional().describe("Wait until its workloads are ready. By default true."),
  dependsOn,
});

function* chartProblems({ repository, path, files, chart: name, version }: ChartSettings): Iterable<Problem> {
  if ([repository, path, files].filter(Boolean).length !== 1) {
    yield { path: [], message: "a chart comes from one place. Give repository or path." };
  } else if (repository && !version) {
    yield { path: [], message: "the chart could change under you. Pin its version." };
  } else if (!repository && (name || version)) {
    yield { path: [name ? "chart" : "version"], message: "a local chart decides this itself. Remove it." };
  }
}

const manifests = z.strictObject({
  namespace: dnsLabel.default("default").describe("For objects that name none. It is created if missing."),
  objects: z
    .array(freeForm.superRefine(reporting(objectProblems)))
    .default([])
    .describe("Kubernetes objects, as kubectl takes them."),
  files: z
    .array(z.string().min(1))
    .optional()
    .describe("YAML or JSON files, or folders of them, relative to the config."),
  wait: z.boolean().optional().describe("Wait until its workloads are ready. By default true."),
  timeoutSeconds: chartShape.timeoutSeconds,
  dependsOn,
});

const serviceAccount = z.strictObject({
  ...podRoleShape,
  create: z
    .boolean()
    .optional()
    .describe('Make the ServiceAccount and its namespace. By default true, unless it is named "default".'),
  ...metadataShape,
});

const secret = z.strictObject({
  data: z
    .record(knownAs(/^[\w.-]{1,253}$/, "a Secret's key", "Use letters, digits and -_.."), secretSource)
    .describe("Where each key's value is read from."),
  type: z.string().min(1).optional().describe("The Secret's type. By default Opaque."),
  revision: z.int().min(1).optional().describe("Raise it to read the values again after they were rotated."),
  ...metadataShape,
});

/** Helm takes 53 characters as a release's name, and a set of manifests adds to its own. */
const LONGEST = { chart: 53, manifests: 40 } as const;

/** What users put in the cluster themselves. */
export const workloadShape = {
  serviceAccounts: z
    .record(namespacedName, serviceAccount.superRefine(reporting(podRoleProblems)))
    .default({})
    .describe("Service accounts with an AWS role, by namespace/name."),
  secrets: z.record(namespacedName, secret).default({}).describe("Secrets by namespace/name, read from elsewhere."),
  charts: z
    .record(nameUpTo(LONGEST.chart), chart.superRefine(reporting(chartProblems)))
    .default({})
    .describe("Helm charts, by the name of their release."),
  manifests: z.record(nameUpTo(LONGEST.manifests), manifests).default({}).describe("Sets of raw manifests, by name."),
};

export type WorkloadSettings = z.output<z.ZodObject<typeof workloadShape>>;
export type ReleaseSettings = z.output<z.ZodObject<typeof chartShape>>;
export type ChartSettings = z.output<typeof chart>;
export type ManifestSettings = z.output<typeof manifests>;
export type ServiceAccountSettings = z.output<typeof serviceAccount>;
export type SecretSettings = z.output<typeof secret>;
