// A cluster and its nodes in a VPC of your own, beside your own resources, in one stack.
import { join, resolve } from "node:path";
import { InternetGateway } from "@cdktf/provider-aws/lib/internet-gateway";
import { AwsProvider } from "@cdktf/provider-aws/lib/provider";
import { Route } from "@cdktf/provider-aws/lib/route";
import { SqsQueue } from "@cdktf/provider-aws/lib/sqs-queue";
import { Subnet } from "@cdktf/provider-aws/lib/subnet";
import { Vpc } from "@cdktf/provider-aws/lib/vpc";
import { App, LocalBackend, TerraformStack } from "cdktf";
import { AsgNodeGroup, Cluster, CoreAddons, Iam, type Network, PodRole } from "ekstack";

const app = new App();
const stack = new TerraformStack(app, "platform");
const region = "us-east-1";
new LocalBackend(stack, { path: resolve(join(process.env.EKSTACK_STATE_DIR ?? ".", "platform.tfstate")) });
new AwsProvider(stack, "aws", { region, allowedAccountIds: ["123456789012"] });

const vpc = new Vpc(stack, "vpc", { cidrBlock: "10.7.0.0/16", enableDnsHostnames: true });
const internet = new Route(stack, "internet", {
  routeTableId: vpc.mainRouteTableId,
  destinationCidrBlock: "0.0.0.0/0",
  gatewayId: new InternetGateway(stack, "gateway", { vpcId: vpc.id }).id,
});
const subnetIds = Object.fromEntries(
  ["us-east-1a", "us-east-1b"].map((availabilityZone, index) => {
    const subnet = { vpcId: vpc.id, availabilityZone, cidrBlock: `10.7.${index * 32}.0/19`, dependsOn: [internet] };
    return [availabilityZone, new Subnet(stack, availabilityZone, subnet).id];
  }),
);
// Public subnets alone, to keep this short.
const network: Network = {
  vpcId: vpc.id,
  privateSubnetIds: {},
  publicSubnetIds: subnetIds,
  controlPlaneSubnetIds: subnetIds,
};

const roles = new Iam(stack, "iam", { name: "platform", region });
const cluster = new Cluster(stack, "cluster", {
  name: "platform",
  region,
  kubernetesVersion: "1.36",
  network,
  roles,
  publicAccessCidrs: ["203.0.113.0/24"],
  access: { admins: ["arn:aws:iam::123456789012:role/platform-admin"] },
  deletionProtection: false,
});
cluster.dependencies.push(...new CoreAddons(stack, "core", { cluster }).dependencies);
new AsgNodeGroup(stack, "workers", { cluster, network, roles, name: "workers", subnets: "public", min: 2, max: 4 });

const jobs = new SqsQueue(stack, "jobs", { name: "platform-jobs" });
new PodRole(stack, "worker-role", {
  cluster,
  serviceAccount: "apps/worker",
  statements: [{ Action: ["sqs:ReceiveMessage", "sqs:DeleteMessage"], Resource: jobs.arn }],
});

app.synth();
