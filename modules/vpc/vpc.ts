import { DefaultSecurityGroup } from "@cdktf/provider-aws/lib/default-security-group";
import { RouteTableAssociation } from "@cdktf/provider-aws/lib/route-table-association";
import { Subnet } from "@cdktf/provider-aws/lib/subnet";
import { Vpc as VpcResource } from "@cdktf/provider-aws/lib/vpc";
import { Fn } from "cdktf";
import { Construct } from "constructs";
import type { Network, Owner, Tags } from "../shared/interfaces";
import { takeOwner } from "../shared/owner";
import { parseProps, refuse } from "../shared/problems";
import { namedTags } from "../shared/tags";
import { Endpoints } from "./endpoints";
import { FlowLogs } from "./flow-logs";
import type { VpcProps } from "./props";
import { Routes } from "./routes";
import { type VpcSettings, vpcSchema } from "./schema";
import { type PlannedSubnet, type SubnetTier, subnetPlan } from "./subnet-plan";
import { zoneProblems } from "./zones";

const TIER_TAGS: Readonly<Record<SubnetTier, Tags>> = {
  public: { "kubernetes.io/role/elb": "1" },
  private: { "kubernetes.io/role/internal-elb": "1" },
  controlPlane: {},
};

/** A VPC for one cluster, with a public and a private subnet in each zone. */
export class Vpc extends Construct implements Network {
  readonly resource: VpcResource;
  /** The underlying subnets, by zone. */
  readonly subnets: Readonly<Record<SubnetTier, Record<string, Subnet>>> = {
    public: {},
    private: {},
    controlPlane: {},
  };
  readonly vpcId: string;
  readonly privateSubnetIds: Readonly<Record<string, string>>;
  readonly publicSubnetIds: Readonly<Record<string, string>>;
  readonly controlPlaneSubnetIds?: Readonly<Record<string, string>>;

  constructor(scope: Construct, id: string, props: VpcProps) {
    super(scope, id);
    const [owner, rest] = takeOwner(this, props);
    const settings = parseProps(this, vpcSchema, rest);
    refuse(
      this,
      zoneProblems(owner.region, settings.zones, (_, index) => ["zones", index]),
    );

    this.resource = new VpcResource(this, "Resource", {
      cidrBlock: settings.cidr,
      enableDnsSupport: true,
      enableDnsHostnames: true,
      assignGeneratedIpv6CidrBlock: settings.ipv6,
      tags: namedTags(owner),
    });
    const vpcId = this.resource.id;
    this.vpcId = vpcId;
    new DefaultSecurityGroup(this, "default", { vpcId, ingress: [], egress: [], tags: namedTags(owner, "default") });
    for (const planned of subnetPlan(settings)) this.addSubnet(owner, planned, settings);

    const routes = new Routes(this, "routes", { owner, settings, vpcId, publicSubnets: this.subnets.public });
    const endpoints = new Endpoints(this, "endpoints", {
      owner,
      settings,
      vpcId,
      routes,
      subnets: this.subnets.private,
    });
    if (settings.flowLogs) {
      new FlowLogs(this, "flow-logs", { owner, vpcId, ...(settings.flowLogs === true ? {} : settings.flowLogs) });
    }

    // The ids come from the associations, so that what is put in a subnet waits for its way out.
    const associate = (tier: SubnetTier): Record<string, string> =>
      Object.fromEntries(
        Object.entries(this.subnets[tier]).map(([zone, subnet]) => {
          const table = tier === "public" ? routes.public : routes.privateIn(zone);
          const association = new RouteTableAssociation(this, `${tier}-${zone}-routes`, {
            subnetId: subnet.id,
            routeTableId: table.resource.id,
            dependsOn: [...table.routes, ...(tier === "private" ? endpoints.resources : [])],
          });
          return [zone, association.subnetId];
        }),
      );
    this.publicSubnetIds = associate("public");
    this.privateSubnetIds = associate("private");
    this.controlPlaneSubnetIds = settings.controlPlaneSubnets ? associate("controlPlane") : undefined;
  }

  private addSubnet(
    owner: Owner,
    { tier, zone, cidr, ipv6Block }: PlannedSubnet,
    { ipv6, publicIpOnLaunch }: VpcSettings,
  ): void {
    this.subnets[tier][zone] = new Subnet(this, `${tier}-${zone}`, {
      vpcId: this.resource.id,
      availabilityZone: zone,
      cidrBlock: cidr,
      mapPublicIpOnLaunch: tier === "public" && publicIpOnLaunch,
      ipv6CidrBlock: ipv6 ? Fn.cidrsubnet(this.resource.ipv6CidrBlock, 8, ipv6Block) : undefined,
      assignIpv6AddressOnCreation: ipv6,
      tags: { ...namedTags(owner, tier === "controlPlane" ? "control-plane" : tier, zone), ...TIER_TAGS[tier] },
      // So that endpoints leave a removed zone's subnet before Terraform tries to delete it.
      lifecycle: { createBeforeDestroy: true },
    });
  }
}
