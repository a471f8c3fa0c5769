/** Amazon EKS, after its API model and user guide, with a real Kubernetes control plane for each cluster. */
import { AutoScaling } from "@aws-sdk/client-auto-scaling";
import { CloudWatchLogs } from "@aws-sdk/client-cloudwatch-logs";
import { EC2 } from "@aws-sdk/client-ec2";
import { ElasticLoadBalancing } from "@aws-sdk/client-elastic-load-balancing";
import { ElasticLoadBalancingV2 } from "@aws-sdk/client-elastic-load-balancing-v2";
import { IAM } from "@aws-sdk/client-iam";
import { KMS } from "@aws-sdk/client-kms";
import { SSM } from "@aws-sdk/client-ssm";
import { startKubernetes } from "../kubernetes";
import { Machines } from "../kubernetes/machines";
import type { EksService, World } from "../world";
import { EksApi } from "./service";

export function createEks(world: World): EksService {
  const machines = new Machines(world);
  return new EksApi({
    log: (message) => world.log(message),
    startKubernetes: (record) => startKubernetes(world, machines, record),
    accountIn: (region) => ({
      autoscaling: new AutoScaling(world.clientSettings(region)),
      ec2: new EC2(world.clientSettings(region)),
      elb: new ElasticLoadBalancing(world.clientSettings(region)),
      elbv2: new ElasticLoadBalancingV2(world.clientSettings(region)),
      iam: new IAM(world.clientSettings(region)),
      kms: new KMS(world.clientSettings(region)),
      logs: new CloudWatchLogs(world.clientSettings(region)),
      ssm: new SSM(world.clientSettings(region)),
    }),
  });
}
