import { z } from "zod";
import { identityShape, namespacedName, permissionShape, podRoleProblems } from "../pod_role/schema";
import { type Problem, reporting } from "../shared/problems";
import { suggest } from "../shared/suggest";
import { ec2Id, kmsKeyArn, knownAs, orToken, roleArn, setOf, tags } from "../shared/values";
import { nodePoolSchema } from "./karpenter/schema";
import { chartShape, freeForm, objectName, workloadShape } from "./workloads/schema";

const addonVersion = orToken(
  knownAs(/^v?\d+\.\d+\.\d+[\w.+-]*$/, "an add-on's version", 'Use one such as "v1.2.3-eksbuild.1".'),
);

const eksShape = {
  version: addonVersion.optional().describe("By default the one that ekstack pins for the Kubernetes version."),
  values: freeForm.optional().describe("Configuration values, merged over ekstack's."),
};

const zoneIds = setOf(
  orToken(knownAs(/^Z[A-Z0-9]{1,31}$/, "a hosted zone's id", 'Use one such as "Z0123456789ABCDEFGHIJ".')),
).max(100);

/** `true`, `false` or settings. */
function addon<Shape extends z.ZodRawShape>(
  description: string,
  shape: Shape,
): z.ZodOptional<z.ZodUnion<readonly [z.ZodBoolean, z.ZodObject<Shape, z.core.$strict>]>> {
  const settings = z.strictObject(shape).superRefine(reporting(podRoleProblems as () => Iterable<Problem>));
  return z.union([z.boolean(), settings]).optional().describe(description);
}

const addonsShape = {
  "vpc-cni": addon("Pod networking. On by default.", {
    ...eksShape,
    ...identityShape,
    prefixDelegation: z
      .boolean()
      .optional()
      .describe("Give nodes /28 prefixes, for more pods on each. By default off."),
    networkPolicy: z.boolean().optional().describe("Enforce NetworkPolicy objects. By default off."),
  }),
  "kube-proxy": addon("Routes to Services. On by default.", eksShape),
  "eks-pod-identity-agent": addon("Hands pods their roles. On by default.", eksShape),
  coredns: addon("Cluster DNS, scaled with the cluster. On by default.", eksShape),
  "aws-ebs-csi-driver": addon("EBS volumes. On by default.", { ...eksShape, ...identityShape }),
  "cluster-autoscaler": addon("Sizes the node groups. On by default when a group autoscales.", {
    ...chartShape,
    ...identityShape,
    imageTag: knownAs(/^\w[\w.-]{0,127}$/, "an image's tag", 'Use one such as "v1.36.1".')
      .optional()
      .describe("By default the release that matches the Kubernetes version."),
  }),
  "metrics-server": addon("Serves kubectl top and pod autoscaling. On by default.", chartShape),
  "aws-node-termination-handler": addon("Drains self-managed nodes before they end. On by default with them.", {
    ...chartShape,
    ...identityShape,
  }),
  "aws-load-balancer-controller": addon("Makes ALBs and NLBs. On with nginx-ingress.", {
    ...chartShape,
    ...identityShape,
  }),
  "nginx-ingress": addon("F5's NGINX ingress controller, behind an NLB.", {
    ...chartShape,
    scheme: z.enum(["internal", "internet-facing"]).optional().describe("Who can reach the NLB. By default internal."),
  }),
  "prometheus-node-exporter": addon("Each node's metrics, for Prometheus.", chartShape),
  "node-local-dns": addon("A DNS cache on each node.", chartShape),
  "nvidia-device-plugin": addon("Offers GPUs to pods. On by default with an AL2023 GPU group.", chartShape),
  "external-dns": addon("Writes Route 53 records for Services and Ingresses.", {
    ...chartShape,
    ...identityShape,
    zoneIds: zoneIds.min(1).describe("The hosted zones that it may change."),
  }),
  "cert-manager": addon("Issues certificates.", {
    ...chartShape,
    ...identityShape,
    zoneIds: zoneIds.optional().describe("The hosted zones in which it may answer DNS-01 challenges. By default none."),
  }),
  karpenter: addon("Launches nodes to fit pending pods.", {
    ...chartShape,
    ...identityShape,
    nodePools: z
      .record(objectName, nodePoolSchema)
      .optional()
      .describe("What it may launch, by name. By default none."),
    nodePolicyArns: permissionShape.policyArns.describe("More policies for its nodes' role."),
    securityGroupIds: setOf(ec2Id("sg")).optional().describe("More security groups for its nodes."),
  }),
};

function unknownAddon(name: string): string {
  return `there is no such add-on. ${suggest(name, Object.keys(addonsShape))} Any other goes under eksAddons or charts.`;
}

const addonsSchema = z.strictObject(addonsShape, {
  error: (issue) => (issue.code === "unrecognized_keys" ? issue.keys.map(unknownAddon).join("\n") : undefined),
});

export type AddonsSettings = z.output<typeof addonsSchema>;
export type AddonName = keyof AddonsSettings;
/** One add-on's settings. `true` stands for none. */
export type SettingsOf<Name extends AddonName> = Partial<Exclude<AddonsSettings[Name], boolean | undefined>>;

const eksAddon = z.strictObject({
  version: addonVersion.optional().describe("By default ekstack's pin if it has one, else EKS's default at creation."),
  configuration: z
    .union([z.string(), freeForm])
    .optional()
    .describe("Its configuration values: a map, or JSON or YAML text that is sent as it is."),
  serviceAccount: namespacedName.optional().describe("The namespace/name of the account that gets a new role."),
  ...permissionShape,
  podIdentity: z
    .record(objectName, roleArn)
    .optional()
    .describe("Existing roles for Pod Identity, by service account."),
  serviceAccountRoleArn: roleArn.optional().describe("An existing role for IRSA."),
  tags: tags.optional().describe("Tags for the add-on."),
});

export type EksAddonSettings = z.output<typeof eksAddon>;

function* eksAddonProblems(settings: EksAddonSettings): Iterable<Problem> {
  const permitted = settings.policyArns?.length || settings.statements?.length;
  if (permitted && !settings.serviceAccount) {
    const message =
      'a role needs an account to bind to. Add serviceAccount: "aws eks describe-addon-configuration" names it.';
    yield { path: [], message };
  }
  if (settings.serviceAccount && !permitted) {
    yield { path: ["serviceAccount"], message: "its role would allow nothing. Give policyArns or statements." };
  }
  if (settings.serviceAccount && settings.serviceAccountRoleArn) {
    yield { path: ["serviceAccountRoleArn"], message: "serviceAccount asks for a new role. Keep one of the two." };
  }
}

const storageClass = z.strictObject({
  type: z
    .enum(["gp3", "gp2", "io2", "io1", "st1", "sc1"])
    .optional()
    .describe("The volumes' type. By default the built-in class's, or gp3."),
  default: z.boolean().optional().describe("Use it for claims that name no class. By default only gp3 is."),
  kmsKeyArn: kmsKeyArn.optional().describe("The volumes' key. By default the account's key for EBS."),
  reclaimPolicy: z
    .enum(["Delete", "Retain"])
    .optional()
    .describe("A volume's fate after its claim. By default Delete."),
  parameters: z.record(z.string(), z.string()).optional().describe("More of the driver's parameters, such as iops."),
});

export type StorageClassSettings = z.output<typeof storageClass>;

/** The keys that a config and the `K8sAddons` construct share. */
export const k8sAddonsShape = {
  addons: addonsSchema.default({}).describe("ekstack's add-ons, each true, false or settings."),
  eksAddons: z
    .record(
      knownAs(/^[a-z0-9][\w.-]{0,99}$/i, "an add-on's name", 'Use one that "aws eks describe-addon-versions" lists.'),
      z.union([z.boolean(), eksAddon.superRefine(reporting(eksAddonProblems))]),
    )
    .default({})
    .describe("Any EKS add-on by name, with nothing added. It takes the place of ekstack's add-on of that name."),
  storageClasses: z
    .record(objectName, z.union([z.boolean(), storageClass]))
    .default({})
    .describe("Encrypted EBS classes by name, over the five that come with the driver. false removes one."),
  imageRegistry: orToken(
    knownAs(
      /^[a-z0-9]([a-z0-9.-]*[a-z0-9])?(:\d+)?(\/[a-z0-9][a-z0-9._-]*)*$/,
      "a registry",
      'Give its host and an optional path, with no "https://" and no last slash.',
    ),
  )
    .optional()
    .describe("Pull the chart add-ons' images from <imageRegistry>/<upstream host>/<upstream path>."),
  ...workloadShape,
};

export const k8sAddonsSchema = z.strictObject(k8sAddonsShape);
export type K8sAddonsSettings = z.output<typeof k8sAddonsSchema>;
export type K8sAddonsConfig = z.input<typeof k8sAddonsSchema>;
