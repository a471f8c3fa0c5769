import type { Construct } from "constructs";
import { BaseStack, type StackProps } from "./base";
import type { ClusterStack } from "./cluster";
import type { IamStack } from "./iam";
import type { VpcStack } from "./vpc";

export class AsgNodegroupStack extends BaseStack {
  constructor(scope: Construct, props: StackProps, _upstream: { vpc: VpcStack; iam: IamStack; cluster: ClusterStack }) {
    super(scope, "asg_nodegroup", props);
  }
}
