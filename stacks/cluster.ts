import type { Construct } from "constructs";
import { ownerOf, type Spec } from "../config/spec";
import { coreAddonsProps } from "../config/workloads";
import { Cluster } from "../modules/cluster/cluster";
import { CoreAddons } from "../modules/k8s-addons/core-addons";
import type { ControlPlane } from "../modules/shared/interfaces";
import { BaseStack, type StackProps } from "./base";
import type { IamStack } from "./iam";
import { originTags } from "./preflight";
import type { VpcStack } from "./vpc";

const OUTPUTS = {
  id: "cluster_name",
  arn: "cluster_arn",
  accountId: "account_id",
  endpoint: "endpoint",
  certificateAuthority: "certificate_authority",
  serviceCidr: "service_cidr",
  dnsAddress: "dns_address",
  securityGroupId: "security_group_id",
  oidcIssuer: "oidc_issuer",
} as const;
type Field = keyof typeof OUTPUTS;
const FIELDS = Object.keys(OUTPUTS) as Field[];

export class ClusterStack extends BaseStack {
  readonly cluster: Cluster;
  readonly coreAddons: CoreAddons;
  private readonly spec: Spec;

  constructor(scope: Construct, props: StackProps, { vpc, iam }: { vpc: VpcStack; iam: IamStack }) {
    super(scope, "cluster", props);
    const { spec } = props;
    this.spec = spec;
    this.cluster = new Cluster(this, "cluster", {
      ...ownerOf(spec),
      ...spec.cluster,
      kubernetesVersion: spec.kubernetesVersion,
      access: spec.access,
      network: vpc.networkFor(this),
      roles: iam.rolesFor(this),
    });
    this.cluster.resource.tags = { ...this.cluster.resource.tagsInput, ...originTags(spec) };
    this.coreAddons = new CoreAddons(this, "addons", { ...coreAddonsProps(spec), cluster: this.cluster });
    this.publish(Object.fromEntries(FIELDS.map((field) => [OUTPUTS[field], this.cluster[field]])));
  }

  /** The control plane, as a later stack sees it. */
  controlPlaneFor(reader: BaseStack): ControlPlane {
    const state = reader.read(this);
    const applied = Object.fromEntries(FIELDS.map((field) => [field, state.getString(OUTPUTS[field])]));
    const { kubernetesVersion, cluster } = this.spec;
    return {
      ...ownerOf(this.spec),
      kubernetesVersion,
      ipFamily: cluster.ipFamily,
      ...(applied as Record<Field, string>),
    };
  }
}
