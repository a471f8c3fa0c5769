import { DataAwsSubnet } from "@cdktf/provider-aws/lib/data-aws-subnet";
import type { Construct } from "constructs";
import { zonesOf } from "../config/network";
import { ownerOf, type Spec } from "../config/spec";
import { rule } from "../modules/cluster/live-rules";
import type { Network } from "../modules/shared/interfaces";
import { hasToken } from "../modules/shared/token";
import type { ExistingVpc } from "../modules/vpc/schema";
import { Vpc } from "../modules/vpc/vpc";
import { BaseStack, type StackProps } from "./base";
import { addPreflight } from "./preflight";

export class VpcStack extends BaseStack {
  /** Absent when the config names an existing one. */
  readonly vpc?: Vpc;
  private readonly spec: Spec;

  constructor(scope: Construct, props: StackProps) {
    super(scope, "vpc", props);
    const { spec } = props;
    this.spec = spec;
    addPreflight(this, spec);
    let network: Network;
    if ("id" in spec.vpc) {
      this.checkSubnets(spec.vpc);
      network = { ...spec.vpc, vpcId: spec.vpc.id };
    } else {
      this.vpc = new Vpc(this, "vpc", { ...ownerOf(spec), ...spec.vpc });
      network = this.vpc;
    }
    this.publish({
      vpc_id: network.vpcId,
      private_subnet_ids: network.privateSubnetIds,
      public_subnet_ids: network.publicSubnetIds,
      control_plane_subnet_ids: network.controlPlaneSubnetIds ?? network.privateSubnetIds,
    });
  }

  /** The network, as a later stack sees it. */
  networkFor(reader: BaseStack): Network {
    const state = reader.read(this);
    const zones = zonesOf(this.spec);
    const ids = (output: string, names: readonly string[]): Record<string, string> =>
      Object.fromEntries(names.map((zone) => [zone, state.getString(`${output}["${zone}"]`)]));
    return {
      vpcId: state.getString("vpc_id"),
      privateSubnetIds: ids("private_subnet_ids", zones.private),
      publicSubnetIds: ids("public_subnet_ids", zones.public),
      controlPlaneSubnetIds: ids("control_plane_subnet_ids", zones.controlPlane),
    };
  }

  /** A subnet under the wrong zone would give a node group another zone's name, and its volumes nowhere to attach. */
  private checkSubnets(vpc: ExistingVpc): void {
    if (hasToken(vpc.id)) return;
    for (const key of ["privateSubnetIds", "publicSubnetIds", "controlPlaneSubnetIds"] as const) {
      for (const [zone, id] of Object.entries(vpc[key] ?? {})) {
        const placed = rule(
          `self.vpc_id == "${vpc.id}" && self.availability_zone == "${zone}"`,
          `vpc.${key}.${zone}: this subnet is in \${self.availability_zone} of \${self.vpc_id}. Name one in ${zone} of ${vpc.id}.`,
        );
        new DataAwsSubnet(this, `${key}-${zone}`, { id, lifecycle: { postcondition: [placed] } });
      }
    }
  }
}
