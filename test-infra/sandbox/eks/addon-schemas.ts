/**
 * What the add-ons take as configuration. Only the EKS API serves the real schemas, so these were written from the user
 * guide and the upstream charts: as strict as the real ones about unknown keys and types, but shallower.
 */
import { z } from "zod";

const table = z.record(z.string(), z.unknown());
const texts = z.record(z.string(), z.string());
const list = z.array(table);
const flag = z.enum(["true", "false"]);

const only = (shape: z.ZodRawShape): z.ZodObject => z.strictObject(shape).partial();
const each = (names: string, type: z.ZodType): z.ZodRawShape =>
  Object.fromEntries(names.split(/\s+/).map((name) => [name, type]));

const resources = only({ limits: table, requests: table });
const pod = { resources, podAnnotations: texts, podLabels: texts };
const placed = { ...pod, affinity: table.nullable(), nodeSelector: texts, tolerations: list };

const CNI_ENV = `ADDITIONAL_ENI_TAGS ANNOTATE_POD_IP AWS_EC2_ENDPOINT AWS_EXTERNAL_SERVICE_CIDRS
  AWS_MANAGE_ENIS_NON_SCHEDULABLE AWS_VPC_CNI_NODE_PORT_SUPPORT AWS_VPC_ENI_MTU AWS_VPC_K8S_CNI_CUSTOM_NETWORK_CFG
  AWS_VPC_K8S_CNI_EXCLUDE_SNAT_CIDRS AWS_VPC_K8S_CNI_EXTERNALSNAT AWS_VPC_K8S_CNI_LOGLEVEL AWS_VPC_K8S_CNI_LOG_FILE
  AWS_VPC_K8S_CNI_RANDOMIZESNAT AWS_VPC_K8S_CNI_VETHPREFIX AWS_VPC_K8S_PLUGIN_LOG_FILE AWS_VPC_K8S_PLUGIN_LOG_LEVEL
  CLUSTER_ENDPOINT DISABLE_INTROSPECTION DISABLE_LEAKED_ENI_CLEANUP DISABLE_METRICS
  DISABLE_NETWORK_RESOURCE_PROVISIONING DISABLE_POD_V6 ENABLE_BANDWIDTH_PLUGIN ENABLE_POD_ENI ENABLE_PREFIX_DELEGATION
  ENABLE_SUBNET_DISCOVERY ENABLE_V4_EGRESS ENABLE_V6_EGRESS ENI_CONFIG_ANNOTATION_DEF ENI_CONFIG_LABEL_DEF
  INTROSPECTION_BIND_ADDRESS IP_COOLDOWN_PERIOD MAX_ENI MINIMUM_IP_TARGET NETWORK_POLICY_ENFORCING_MODE POD_MTU
  POD_SECURITY_GROUP_ENFORCING_MODE WARM_ENI_TARGET WARM_IP_TARGET WARM_PREFIX_TARGET`;

const SCHEMAS: Readonly<Record<string, z.ZodType>> = {
  "vpc-cni": only({
    ...pod,
    ...each("affinity eniConfig init livenessProbe readinessProbe nodeAgent", table),
    ...each("enableNetworkPolicy enableWindowsIpam enableWindowsPrefixDelegation", flag),
    env: only(each(CNI_ENV, z.string())),
    tolerations: list,
  }),
  "kube-proxy": only({ ...pod, ...each("ipvs conntrack", table), mode: z.enum(["iptables", "ipvs", "nftables"]) }),
  coredns: only({
    ...placed,
    ...each("computeType corefile", z.string()),
    replicaCount: z.int(),
    topologySpreadConstraints: list,
    autoScaling: z.strictObject({
      enabled: z.boolean(),
      minReplicas: z.int().min(2).max(1000).optional(),
      maxReplicas: z.int().min(2).max(1000).optional(),
    }),
    podDisruptionBudget: only({
      enabled: z.boolean(),
      ...each("minAvailable maxUnavailable", z.union([z.int(), z.string()])),
    }),
  }),
  "eks-pod-identity-agent": only({ ...placed, ...each("agent daemonsets init", table), imagePullSecrets: list }),
  "aws-ebs-csi-driver": only({
    ...each("sidecars proxy customLabels", table),
    ...each("fips debugLogs", z.boolean()),
    defaultStorageClass: only({ enabled: z.boolean() }),
    controller: z.looseObject({ ...placed, replicaCount: z.int().min(1), extraVolumeTags: texts }).partial(),
    node: z.looseObject({ ...placed, tolerateAllTaints: z.boolean() }).partial(),
  }),
};

export const schemaOf = (addon: string): z.ZodType => SCHEMAS[addon] ?? table;
