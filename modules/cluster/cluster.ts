import { DataAwsCallerIdentity } from "@cdktf/provider-aws/lib/data-aws-caller-identity";
import { EksAccessEntry } from "@cdktf/provider-aws/lib/eks-access-entry";
import { EksCluster } from "@cdktf/provider-aws/lib/eks-cluster";
import { Fn, type ITerraformDependable } from "cdktf";
import { Construct } from "constructs";
import { z } from "zod";
import type { ControlPlane, IpFamily, RoleSettings, Tags } from "../shared/interfaces";
import { Key } from "../shared/key";
import { kubernetesVersion } from "../shared/kubernetes-versions";
import { takeOwner } from "../shared/owner";
import { parseProps, refuse } from "../shared/problems";
import { tagsOf } from "../shared/tags";
import { Access } from "./access";
import { accessSchema } from "./access-schema";
import { clusterArguments } from "./arguments";
import { LogGroup } from "./log-group";
import { addIdentityProvider, addIrsaProvider } from "./oidc";
import { Preflight } from "./preflight";
import type { ClusterProps } from "./props";
import { autoModePools, clusterSchema, controlPlaneSubnets, logGroupName, placementProblems } from "./schema";
import { ClusterSecurityGroup } from "./security-group";

const besideSettings = z.object({ kubernetesVersion, access: accessSchema });

/** An EKS control plane with its key, logs and access entries. Its nodes need `CoreAddons` to become Ready. */
export class Cluster extends Construct implements ControlPlane {
  readonly resource: EksCluster;
  readonly key?: Key;
  readonly logGroup?: LogGroup;
  readonly name: string;
  readonly region: string;
  readonly tags?: Tags;
  readonly roleSettings?: RoleSettings;
  readonly adopted?: boolean;
  readonly id: string;
  readonly kubernetesVersion: string;
  readonly ipFamily: IpFamily;
  readonly arn: string;
  readonly accountId: string;
  readonly endpoint: string;
  readonly certificateAuthority: string;
  readonly serviceCidr: string;
  readonly dnsAddress: string;
  readonly securityGroupId: string;
  readonly oidcIssuer: string;
  readonly dependencies: ITerraformDependable[] = [];

  constructor(scope: Construct, id: string, props: ClusterProps) {
    super(scope, id);
    const [owner, { network, roles, access, kubernetesVersion: version, ...rest }] = takeOwner(this, props);
    const checked = parseProps(this, besideSettings, { kubernetesVersion: version, access });
    const settings = parseProps(this, clusterSchema, rest);
    const zones = Object.keys(controlPlaneSubnets(network));
    refuse(this, placementProblems(settings, { adopted: owner.adopted, zones }));
    if (autoModePools(settings)?.length && !roles.autoModeNodeRoleArn) {
      const message = 'Auto Mode needs a role for its nodes. Add "auto-mode" to the nodeKinds of Iam.';
      refuse(this, [{ path: ["roles", "autoModeNodeRoleArn"], message }]);
    }
    this.name = owner.name;
    this.region = owner.region;
    this.tags = owner.tags;
    this.roleSettings = owner.roleSettings;
    this.adopted = owner.adopted;
    this.kubernetesVersion = version;
    this.ipFamily = settings.ipFamily;
    this.accountId = new DataAwsCallerIdentity(this, "account").accountId;
    new Preflight(this, "preflight", { owner, kubernetesVersion: version, settings, zones });

    const { logs, deletionProtection: preventDestroy } = settings;
    if (settings.kmsKeyArn === undefined) {
      const { accountId } = this;
      const key = { owner, purpose: "secrets", accountId, logGroupName: logGroupName(owner), preventDestroy };
      this.key = new Key(this, "key", key);
    }
    const keyArn = this.key?.resource.arn ?? (settings.kmsKeyArn || undefined);
    if (logs) {
      // Logs that are kept would be unreadable once our key had gone with the cluster.
      const kmsKeyArn = logs.kmsKeyArn ?? (logs.keepOnDestroy && this.key ? undefined : keyArn);
      this.logGroup = new LogGroup(this, "logs", { ...logs, owner, kmsKeyArn: kmsKeyArn || undefined });
    }

    this.resource = new EksCluster(this, "Resource", {
      ...clusterArguments(settings, { network, roles, keyArn, adopted: owner.adopted }),
      name: owner.name,
      version,
      tags: tagsOf(owner, settings.clusterTags),
      dependsOn: [...(roles.dependencies ?? []), ...(this.logGroup ? [this.logGroup.resource] : [])],
      lifecycle: {
        preventDestroy,
        // These matter only at creation, yet a difference would replace the cluster.
        ignoreChanges: [
          "bootstrap_self_managed_addons",
          "access_config[0].bootstrap_cluster_creator_admin_permissions",
        ],
      },
    });
    const { kubernetesNetworkConfig: services, vpcConfig, identity } = this.resource;
    const issuerUrl = identity.get(0).oidc.get(0).issuer;
    this.id = this.resource.id;
    this.arn = this.resource.arn;
    this.endpoint = this.resource.endpoint;
    this.certificateAuthority = this.resource.certificateAuthority.get(0).data;
    this.serviceCidr = settings.ipFamily === "ipv6" ? services.serviceIpv6Cidr : services.serviceIpv4Cidr;
    this.dnsAddress = Fn.cidrhost(this.serviceCidr, 10);
    this.securityGroupId = vpcConfig.clusterSecurityGroupId;
    this.oidcIssuer = Fn.trimprefix(issuerUrl, "https://");

    const group = new ClusterSecurityGroup(this, "security-group", { owner, id: this.securityGroupId, settings });
    const people = new Access(this, "access", { owner, clusterName: this.id, settings: checked.access });
    this.dependencies.push(...people.resources, ...group.rules);
    if (roles.nodeRoleArn) {
      // Here and not with a group, so that no group's removal cuts off the others' nodes.
      const entry = { clusterName: this.id, principalArn: roles.nodeRoleArn, type: "EC2_LINUX", tags: tagsOf(owner) };
      this.dependencies.push(new EksAccessEntry(this, "node-access", entry));
    }
    if (settings.irsa) this.dependencies.push(addIrsaProvider(this, owner, issuerUrl));
    if (settings.identityProvider) addIdentityProvider(this, owner, this.id, settings.identityProvider);
  }
}
