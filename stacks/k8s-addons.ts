import type { Construct } from "constructs";
import type { AsgNodegroupStack } from "./asg-nodegroup";
import { BaseStack, type StackProps } from "./base";
import type { ClusterStack } from "./cluster";
import type { IamStack } from "./iam";
import type { VpcStack } from "./vpc";

interface Upstream {
  readonly vpc: VpcStack;
  readonly iam: IamStack;
  readonly cluster: ClusterStack;
  readonly nodes: AsgNodegroupStack;
}

export class K8sAddonsStack extends BaseStack {
  constructor(scope: Construct, props: StackProps, _upstream: Upstream) {
    super(scope, "k8s-addons", props);
  }
}
