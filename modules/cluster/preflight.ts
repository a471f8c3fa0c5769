import { DataAwsAvailabilityZones } from "@cdktf/provider-aws/lib/data-aws-availability-zones";
import { DataAwsEksCluster } from "@cdktf/provider-aws/lib/data-aws-eks-cluster";
import { DataAwsEksClusters } from "@cdktf/provider-aws/lib/data-aws-eks-clusters";
import { DataAwsSubnet } from "@cdktf/provider-aws/lib/data-aws-subnet";
import type { Postcondition } from "cdktf";
import { Construct } from "constructs";
import type { Owner } from "../shared/interfaces";
import { liveRules, rule } from "./live-rules";
import type { ClusterSettings } from "./schema";

/** By id, since a zone's name differs from account to account. */
const REFUSED_ZONE_IDS = ["use1-az3", "usw1-az2", "cac1-az3"];

export interface PreflightProps {
  readonly owner: Owner;
  readonly kubernetesVersion: string;
  readonly settings: ClusterSettings;
  /** The zones in which the network can hold the control plane. */
  readonly zones: readonly string[];
  /** More conditions on the live cluster. */
  readonly clusterRules?: Iterable<Postcondition>;
  /** Conditions on each subnet of the live cluster. */
  readonly subnetRules?: Iterable<Postcondition>;
}

/**
 * Fails the plan of a change that EKS would refuse, or answer by replacing the cluster. It asks AWS, not a state,
 * and is made of data sources alone, so any stack can hold one.
 */
export class Preflight extends Construct {
  constructor(scope: Construct, id: string, props: PreflightProps) {
    super(scope, id);
    const { owner, kubernetesVersion, settings, clusterRules = [], subnetRules = [] } = props;
    const all = new DataAwsEksClusters(this, "names");
    const live = new DataAwsEksCluster(this, "cluster", {
      name: owner.name,
      lifecycle: { postcondition: [...liveRules(owner, kubernetesVersion, settings), ...clusterRules] },
    });
    live.addOverride("for_each", `\${setintersection(${all.fqn}.names, ["${owner.name}"])}`);
    // Explicit subnets say nothing of their zones at synth. EKS itself refuses a change, and deletes nothing.
    if (settings.subnetIds) return;

    const postcondition = [...subnetRules];
    const subnets = new DataAwsSubnet(this, "subnet", {
      id: "${each.key}",
      lifecycle: postcondition.length > 0 ? { postcondition } : undefined,
    });
    subnets.addOverride("for_each", `\${toset(flatten([for live in ${live.fqn} : live.vpc_config[0].subnet_ids]))}`);

    const zones = (settings.zones ?? props.zones).toSorted();
    const wanted = `toset(${JSON.stringify(zones)})`;
    const current = `toset([for subnet in ${subnets.fqn} : subnet.availability_zone])`;
    const usable = `[for index, name in self.names : name if !contains(${JSON.stringify(REFUSED_ZONE_IDS)}, self.zone_ids[index])]`;
    new DataAwsAvailabilityZones(this, "zones", {
      lifecycle: {
        postcondition: [
          rule(
            `length(${current}) == 0 || ${current} == ${wanted}`,
            `cluster.zones: the control plane's zones are fixed at creation. Keep them in the VPC, and pin them with "zones: [\${join(", ", ${current})}]" under cluster. Other zones may then come and go.`,
          ),
          rule(
            `length(setsubtract(${wanted}, ${usable})) == 0`,
            `vpc.zones: in this account, EKS cannot put a control plane in \${join(", ", setsubtract(${wanted}, ${usable}))}. Choose from \${join(", ", ${usable})}, in vpc.zones or in cluster.zones.`,
          ),
        ],
      },
    });
  }
}
