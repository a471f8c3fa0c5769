import type { ITerraformDependable } from "cdktf";
import type { Construct } from "constructs";
import type { ControlPlane } from "../shared/interfaces";
import { parseProps, refuse } from "../shared/problems";
import { AddonSet, type Installers } from "./addon-set";
import { vpcCni } from "./addons/vpc-cni";
import { versionProblems } from "./checks";
import type { Compute } from "./compute";
import type { Site } from "./installer";
import { type K8sAddonsConfig, k8sAddonsSchema } from "./schema";

export interface CoreAddonsProps {
  readonly cluster: ControlPlane;
  /**
   * As for `K8sAddons`. Only vpc-cni, kube-proxy and eks-pod-identity-agent count here.
   * @default all three are on
   */
  readonly addons?: K8sAddonsConfig["addons"];
  /**
   * As for `K8sAddons`, and again only those three count.
   * @default none
   */
  readonly eksAddons?: K8sAddonsConfig["eksAddons"];
  /** @default nodes that need all three */
  readonly compute?: Compute;
}

type CoreSite = Omit<Site, "network">;

const INSTALLERS: Installers<CoreSite> = {
  "eks-pod-identity-agent": (addon) => addon.eksAddon({}),
  "kube-proxy": (addon) => addon.eksAddon({}),
  "vpc-cni": vpcCni,
};

/** The EKS add-ons without which no node becomes Ready. They need only the aws provider. */
export class CoreAddons extends AddonSet<CoreSite> {
  /** What nodes in the same stack must wait for. */
  readonly dependencies: readonly ITerraformDependable[];

  constructor(scope: Construct, id: string, { cluster, compute = {}, ...rest }: CoreAddonsProps) {
    super(scope, id);
    const { addons, eksAddons } = parseProps(this, k8sAddonsSchema.pick({ addons: true, eksAddons: true }), rest);
    const site = { cluster, compute, addons, eksAddons };
    refuse(this, versionProblems(site, true));
    this.install(site, INSTALLERS, true, () => []);
    this.dependencies = this.resourcesOf();
  }
}
