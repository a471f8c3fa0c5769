import { devNull } from "node:os";
import { HelmProvider } from "@cdktf/provider-helm/lib/provider";
import { KubernetesProvider } from "@cdktf/provider-kubernetes/lib/provider";
import { Fn } from "cdktf";
import type { Construct } from "constructs";
import type { Spec } from "../config/spec";
import type { ControlPlane } from "../modules/shared/interfaces";
import { literal } from "../modules/shared/text";
import { tokenCommand } from "./token-command";

/**
 * Each of these is otherwise read from a KUBE_* variable. The empty kubeconfig keeps the kubernetes provider from
 * reading KUBE_CONFIG_PATHS. Nothing keeps the helm provider from it: see ambient-kubeconfig.ts.
 */
const NOTHING_AMBIENT = {
  configPath: literal(devNull),
  configContext: "",
  configContextAuthInfo: "",
  configContextCluster: "",
  username: "",
  password: "",
  token: "",
  clientCertificate: "",
  clientKey: "",
  insecure: false,
  proxyUrl: "",
  tlsServerName: "",
};

/**
 * Adds the kubernetes and helm providers for one cluster, which must have been applied by an earlier stack. They
 * get a fresh token whenever they need one, so none is in a plan or a state, and none expires in a slow apply.
 */
export function addKubernetesProviders(
  scope: Construct,
  cluster: Pick<ControlPlane, "name" | "region" | "endpoint" | "certificateAuthority">,
  aws: Pick<Spec["aws"], "profile" | "assumeRoleArn"> = {},
): void {
  const command = tokenCommand(cluster, aws);
  const exec = { ...command, args: command.args.map(literal) };
  const access = {
    ...NOTHING_AMBIENT,
    host: cluster.endpoint,
    clusterCaCertificate: Fn.base64decode(cluster.certificateAuthority),
  };
  new KubernetesProvider(scope, "kubernetes", { ...access, exec: [exec] });
  new HelmProvider(scope, "helm", { helmDriver: "secret", kubernetes: { ...access, exec } });
}
