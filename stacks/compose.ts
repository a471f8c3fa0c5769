import type { Construct } from "constructs";
import type { Config, Spec } from "../config/spec";
import { validateConfig } from "../config/validate";
import type { Addon } from "../modules/k8s-addons/installer";
import { AsgNodegroupStack } from "./asg-nodegroup";
import { ClusterStack } from "./cluster";
import { IamStack } from "./iam";
import { K8sAddonsStack } from "./k8s-addons";
import { STACK_DEPENDENCIES, STACK_NAMES, stateHome } from "./layout";
import { VpcStack } from "./vpc";

export interface EksStacksOptions {
  /**
   * Where local state goes.
   * @default `EKSTACK_STATE_DIR`, else `.ekstack/state`
   */
  readonly stateDir?: string;
  /**
   * Put before each stack's name, so that one app can hold several clusters.
   * @default none
   */
  readonly prefix?: string;
  /**
   * Add-ons of your own.
   * @default none
   */
  readonly customAddons?: readonly Addon[];
}

/** The five stacks of one cluster, added to an app. Throws a `ConfigError` with every problem of the config. */
export class EksStacks {
  readonly spec: Spec;
  readonly vpc: VpcStack;
  readonly iam: IamStack;
  readonly cluster: ClusterStack;
  readonly nodes: AsgNodegroupStack;
  readonly addons: K8sAddonsStack;

  constructor(app: Construct, config: Config, { stateDir, prefix = "", customAddons }: EksStacksOptions = {}) {
    const spec = validateConfig(config);
    const props = { spec, prefix, home: stateHome(spec, stateDir) };
    const vpc = new VpcStack(app, props);
    const iam = new IamStack(app, props);
    const cluster = new ClusterStack(app, props, { vpc, iam });
    const nodes = new AsgNodegroupStack(app, props, { vpc, iam, cluster });
    const addons = new K8sAddonsStack(app, props, { vpc, iam, cluster, nodes }, customAddons);

    const stacks = { vpc, iam, cluster, asg_nodegroup: nodes, "k8s-addons": addons };
    for (const name of STACK_NAMES) {
      for (const earlier of STACK_DEPENDENCIES[name]) stacks[name].addDependency(stacks[earlier]);
    }
    this.spec = spec;
    this.vpc = vpc;
    this.iam = iam;
    this.cluster = cluster;
    this.nodes = nodes;
    this.addons = addons;
  }
}
