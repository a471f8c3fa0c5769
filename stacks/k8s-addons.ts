import type { Construct } from "constructs";
import { addonSettingsOf, computeOf } from "../config/workloads";
import type { Addon } from "../modules/k8s-addons/installer";
import { K8sAddons } from "../modules/k8s-addons/k8s-addons";
import type { AsgNodegroupStack } from "./asg-nodegroup";
import { BaseStack, type StackProps } from "./base";
import type { ClusterStack } from "./cluster";
import type { IamStack } from "./iam";
import { addKubernetesProviders } from "./providers";
import { StoredConfig } from "./stored-config";
import type { VpcStack } from "./vpc";

interface Upstream {
  readonly vpc: VpcStack;
  readonly iam: IamStack;
  readonly cluster: ClusterStack;
  readonly nodes: AsgNodegroupStack;
}

/** The only stack that talks to Kubernetes, and only with what the cluster stack has applied. */
export class K8sAddonsStack extends BaseStack {
  readonly addons: K8sAddons;

  constructor(scope: Construct, props: StackProps, upstream: Upstream, customAddons?: readonly Addon[]) {
    super(scope, "k8s-addons", props);
    const { spec } = props;
    const { vpc, iam, nodes } = upstream;
    const cluster = upstream.cluster.controlPlaneFor(this);
    addKubernetesProviders(this, cluster, spec.aws);
    this.addons = new K8sAddons(this, "addons", {
      ...addonSettingsOf(spec),
      cluster,
      network: vpc.networkFor(this),
      compute: computeOf(spec),
      customAddons,
    });
    new StoredConfig(this, "stored-config", { spec, stacks: [vpc, iam, upstream.cluster, nodes, this] });
  }
}
