import type { ITerraformDependable } from "cdktf";
import type { Construct } from "constructs";
import type { ControlPlane, Network } from "../shared/interfaces";
import { parseProps, refuse } from "../shared/problems";
import { AddonSet, type Installers } from "./addon-set";
import { awsEbsCsiDriver } from "./addons/aws-ebs-csi-driver";
import { awsLoadBalancerController } from "./addons/aws-load-balancer-controller";
import { awsNodeTerminationHandler } from "./addons/aws-node-termination-handler";
import { certManager } from "./addons/cert-manager";
import { clusterAutoscaler } from "./addons/cluster-autoscaler";
import { coredns } from "./addons/coredns";
import { externalDns } from "./addons/external-dns";
import { karpenter } from "./addons/karpenter";
import { metricsServer } from "./addons/metrics-server";
import { nginxIngress } from "./addons/nginx-ingress";
import { nodeLocalDns } from "./addons/node-local-dns";
import { nvidiaDevicePlugin } from "./addons/nvidia-device-plugin";
import { prometheusNodeExporter } from "./addons/prometheus-node-exporter";
import { ADDON_CHECKS } from "./checks";
import { type Compute, steadyNodes } from "./compute";
import { type Addon, Installer, type Site } from "./installer";
import { RemovalGuard } from "./removal-guard";
import { type K8sAddonsConfig, k8sAddonsSchema } from "./schema";
import { StorageClasses } from "./storage-classes";
import { WORKLOAD_CHECKS } from "./workloads/checks";
import { Workloads } from "./workloads/workloads";

/** The config's keys for add-ons and workloads, with the same defaults. Their values may hold tokens. */
export interface K8sAddonsProps extends Readonly<K8sAddonsConfig> {
  readonly cluster: ControlPlane;
  readonly network: Network;
  readonly compute: Compute;
  /** @default none */
  readonly customAddons?: readonly Addon[];
  /**
   * The node groups and `CoreAddons`, when they are in the same stack.
   * @default nothing
   */
  readonly dependsOn?: readonly ITerraformDependable[];
}

/** Each comes after those that it waits for. */
const INSTALLERS: Installers<Site> = {
  coredns,
  karpenter,
  "aws-ebs-csi-driver": awsEbsCsiDriver,
  "cluster-autoscaler": clusterAutoscaler,
  "metrics-server": metricsServer,
  "aws-node-termination-handler": awsNodeTerminationHandler,
  "aws-load-balancer-controller": awsLoadBalancerController,
  "nginx-ingress": nginxIngress,
  "prometheus-node-exporter": prometheusNodeExporter,
  "node-local-dns": nodeLocalDns,
  "nvidia-device-plugin": nvidiaDevicePlugin,
  "external-dns": externalDns,
  "cert-manager": certManager,
};

/** All that needs nodes: add-ons, storage classes and the user's own workloads. It uses all three providers. */
export class K8sAddons extends AddonSet<Site> {
  readonly storageClasses: StorageClasses;
  readonly workloads: Workloads;

  constructor(scope: Construct, id: string, props: K8sAddonsProps) {
    super(scope, id);
    const { cluster, network, compute, customAddons = [], dependsOn = [], ...rest } = props;
    const settings = { ...parseProps(this, k8sAddonsSchema, rest), cluster, network, compute };
    refuse(
      this,
      [...ADDON_CHECKS, ...WORKLOAD_CHECKS].flatMap((find) => [...find(settings)]),
    );

    const ready = [...(cluster.dependencies ?? []), ...dependsOn];
    this.workloads = new Workloads(this, "workloads", settings, ready);
    const site = {
      ...settings,
      ...this.workloads.resolved({ addons: settings.addons, eksAddons: settings.eksAddons }),
    };
    const guard = new RemovalGuard(this, "removal-guard", site);

    // Without a steady group, the others may have only Karpenter's nodes to run on.
    const first = steadyNodes(compute) > 0 ? ["coredns"] : ["coredns", "karpenter"];
    const before = [...ready, ...this.workloads.groundwork];
    this.install(site, INSTALLERS, false, (name) => {
      const mark = guard.marks.get(name);
      return [...before, ...this.resourcesOf(first), ...(mark ? [mark] : [])];
    });
    this.storageClasses = new StorageClasses(this, "storage", site, ready);

    const platform = (): ITerraformDependable[] => [...before, ...this.resourcesOf(), ...this.storageClasses.resources];
    for (const custom of customAddons) {
      const { name, namespace = "kube-system" } = custom;
      const addon = new Installer<object>(this, name, { site, namespace, settings: {}, dependsOn: platform() });
      custom.install(addon);
      this.addons.set(name, addon);
    }
    this.workloads.install(platform());
  }
}
