import { DataAwsVpcEndpointService } from "@cdktf/provider-aws/lib/data-aws-vpc-endpoint-service";
import { SecurityGroup } from "@cdktf/provider-aws/lib/security-group";
import type { Subnet } from "@cdktf/provider-aws/lib/subnet";
import { VpcEndpoint } from "@cdktf/provider-aws/lib/vpc-endpoint";
import { VpcEndpointRouteTableAssociation } from "@cdktf/provider-aws/lib/vpc-endpoint-route-table-association";
import { VpcSecurityGroupIngressRule } from "@cdktf/provider-aws/lib/vpc-security-group-ingress-rule";
import type { TerraformResource } from "cdktf";
import { Construct } from "constructs";
import type { Owner } from "../shared/interfaces";
import { physicalName } from "../shared/names";
import { partitionOf } from "../shared/partition";
import { namedTags, tagsOf } from "../shared/tags";
import type { Routes } from "./routes";
import type { VpcSettings } from "./schema";

/** What nodes, Pod Identity, SSM sessions and the default add-ons call. */
const WITHOUT_NAT = [
  "autoscaling",
  "ec2",
  "ecr.api",
  "ecr.dkr",
  "eks",
  "eks-auth",
  "elasticloadbalancing",
  "logs",
  "sqs",
  "ssm",
  "ssmmessages",
  "sts",
];

interface EndpointsProps {
  readonly owner: Owner;
  readonly settings: VpcSettings;
  readonly vpcId: string;
  readonly routes: Routes;
  /** The private ones, by zone. */
  readonly subnets: Readonly<Record<string, Subnet>>;
}

/** Private paths to AWS's services. S3's is free and carries image layers, so every VPC has it. */
export class Endpoints extends Construct {
  readonly resources: TerraformResource[] = [];

  constructor(
    scope: Construct,
    id: string,
    private readonly props: EndpointsProps,
  ) {
    super(scope, id);
    const { owner, settings, vpcId, routes, subnets } = props;
    const s3 = new VpcEndpoint(this, "s3-gateway", {
      vpcId,
      serviceName: `com.amazonaws.${owner.region}.s3`,
      vpcEndpointType: "Gateway",
      tags: namedTags(owner, "s3-gateway"),
    });
    for (const zone of Object.keys(subnets)) {
      const routeTableId = routes.privateIn(zone).resource.id;
      new VpcEndpointRouteTableAssociation(this, `s3-gateway-${zone}`, { vpcEndpointId: s3.id, routeTableId });
    }

    const services = new Set([...(settings.nat === "none" ? WITHOUT_NAT : []), ...settings.endpoints]);
    if (services.size === 0) return;
    const group = this.addSecurityGroup();
    for (const service of services) {
      this.resources.push(
        new VpcEndpoint(this, `interface-${service}`, {
          vpcId,
          serviceName: this.serviceName(service),
          vpcEndpointType: "Interface",
          privateDnsEnabled: true,
          subnetIds: Object.values(subnets).map((subnet) => subnet.id),
          securityGroupIds: [group.id],
          tags: namedTags(owner, service),
          // S3's interface endpoint takes private DNS only beside its gateway.
          dependsOn: [s3],
        }),
      );
    }
  }

  private addSecurityGroup(): SecurityGroup {
    const { owner, settings, vpcId } = this.props;
    const group = new SecurityGroup(this, "security-group", {
      name: physicalName("securityGroup", owner, "endpoints"),
      description: "Interface endpoints",
      vpcId,
      tags: namedTags(owner, "endpoints"),
    });
    this.resources.push(
      new VpcSecurityGroupIngressRule(this, "https", {
        securityGroupId: group.id,
        description: "HTTPS from the VPC",
        ipProtocol: "tcp",
        fromPort: 443,
        toPort: 443,
        cidrIpv4: settings.cidr,
        tags: tagsOf(owner),
      }),
    );
    return group;
  }

  private serviceName(service: string): string {
    const { region } = this.props.owner;
    const name = `com.amazonaws.${region}.${service}`;
    if (partitionOf(region) !== "aws-cn") return name;
    // In China some services' names start with "cn.", by no rule.
    return new DataAwsVpcEndpointService(this, `service-${service}`, {
      serviceType: "Interface",
      filter: [{ name: "service-name", values: [name, `cn.${name}`] }],
    }).serviceName;
  }
}
