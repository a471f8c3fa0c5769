import { EgressOnlyInternetGateway } from "@cdktf/provider-aws/lib/egress-only-internet-gateway";
import { Eip } from "@cdktf/provider-aws/lib/eip";
import { InternetGateway } from "@cdktf/provider-aws/lib/internet-gateway";
import { NatGateway } from "@cdktf/provider-aws/lib/nat-gateway";
import { Route, type RouteConfig } from "@cdktf/provider-aws/lib/route";
import { RouteTable } from "@cdktf/provider-aws/lib/route-table";
import type { Subnet } from "@cdktf/provider-aws/lib/subnet";
import { Construct } from "constructs";
import type { Owner } from "../shared/interfaces";
import { namedTags } from "../shared/tags";
import type { VpcSettings } from "./schema";

interface RoutesProps {
  readonly owner: Owner;
  readonly settings: VpcSettings;
  readonly vpcId: string;
  readonly publicSubnets: Readonly<Record<string, Subnet>>;
}

interface Table {
  readonly resource: RouteTable;
  readonly routes: readonly Route[];
}

type Target = Pick<RouteConfig, "gatewayId" | "natGatewayId" | "egressOnlyGatewayId">;

/** The ways out of a VPC. Every zone has a private table of its own, so a change of `nat` only edits routes. */
export class Routes extends Construct {
  readonly public: Table;
  private readonly private = new Map<string, Table>();

  constructor(
    scope: Construct,
    id: string,
    private readonly props: RoutesProps,
  ) {
    super(scope, id);
    const { owner, vpcId, settings } = props;
    const internet = new InternetGateway(this, "internet", { vpcId, tags: namedTags(owner) });
    const direct = { gatewayId: internet.id };
    this.public = this.addTable("public", direct, settings.ipv6 ? direct : undefined);

    const zones = settings.zones.toSorted();
    const natZone = settings.natZone ?? zones[0];
    const nats = new Map<string | undefined, Target>();
    for (const [zone, subnet] of Object.entries(props.publicSubnets)) {
      if (settings.nat === "per-zone" || (settings.nat === "single" && zone === natZone)) {
        nats.set(zone, { natGatewayId: this.addNat(zone, subnet, internet).id });
      }
    }
    const egress =
      settings.ipv6 && settings.nat !== "none"
        ? { egressOnlyGatewayId: new EgressOnlyInternetGateway(this, "egress", { vpcId, tags: namedTags(owner) }).id }
        : undefined;
    for (const zone of zones) {
      this.private.set(zone, this.addTable(`private-${zone}`, nats.get(zone) ?? nats.get(natZone), egress));
    }
  }

  privateIn(zone: string): Table {
    return this.private.get(zone) as Table;
  }

  private addNat(zone: string, subnet: Subnet, internet: InternetGateway): NatGateway {
    const tags = namedTags(this.props.owner, "nat", zone);
    const address = new Eip(this, `nat-${zone}-address`, { domain: "vpc", tags, dependsOn: [internet] });
    return new NatGateway(this, `nat-${zone}`, {
      allocationId: address.id,
      subnetId: subnet.id,
      tags,
      // So that routes move to another gateway before this one goes.
      lifecycle: { createBeforeDestroy: true },
    });
  }

  private addTable(name: string, ipv4?: Target, ipv6?: Target): Table {
    const resource = new RouteTable(this, name, { vpcId: this.props.vpcId, tags: namedTags(this.props.owner, name) });
    const routeTableId = resource.id;
    const routes: Route[] = [];
    if (ipv4)
      routes.push(new Route(this, `${name}-ipv4`, { routeTableId, destinationCidrBlock: "0.0.0.0/0", ...ipv4 }));
    if (ipv6) routes.push(new Route(this, `${name}-ipv6`, { routeTableId, destinationIpv6CidrBlock: "::/0", ...ipv6 }));
    return { resource, routes };
  }
}
