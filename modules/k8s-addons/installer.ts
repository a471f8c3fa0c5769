import { EksAddon } from "@cdktf/provider-aws/lib/eks-addon";
import type { Release } from "@cdktf/provider-helm/lib/release";
import type { ITerraformDependable } from "cdktf";
import { Construct } from "constructs";
import { PodRole } from "../pod_role/pod-role";
import { type PodRoleSettings, splitName } from "../pod_role/schema";
import type { ControlPlane, Network } from "../shared/interfaces";
import { partitionOf } from "../shared/partition";
import type { Statement } from "../shared/policy";
import { tagsOf } from "../shared/tags";
import { literal } from "../shared/text";
import { pinnedVersion, runsOnFargate, type Situation, usesIrsa } from "./catalog";
import { SYSTEM_TAINT } from "./compute";
import { installChart, installObjects } from "./helm/release";
import { remoteChart } from "./helm/source";
import type { EksAddonSettings, K8sAddonsSettings } from "./schema";
import { document, merge } from "./values";
import type { Chart } from "./versions";
import type { ReleaseSettings, Values } from "./workloads/schema";

/** An add-on of your own. It is installed after ekstack's, and before charts and manifests. */
export interface Addon {
  /** Also the name of its Helm release or EKS add-on. */
  readonly name: string;
  /** @default kube-system */
  readonly namespace?: string;
  install(addon: Installer): void;
}

/** What a role may do. */
export interface Permissions {
  readonly policyArns?: readonly string[];
  readonly statements?: readonly Statement[];
}

/** The cluster that add-ons are installed in. */
export interface Site extends Situation, Partial<Pick<K8sAddonsSettings, "imageRegistry" | "storageClasses">> {
  readonly cluster: ControlPlane;
  readonly network: Network;
}

/** For a pod that may run on the group that is kept for add-ons. */
export const SYSTEM_TOLERATIONS = [{ key: SYSTEM_TAINT, operator: "Exists" }];

/** For a DaemonSet, whose pod would stay pending on a node of one of these kinds. */
export function keptOff(...computeTypes: readonly ("fargate" | "auto")[]): Values {
  const matchExpressions = [{ key: "eks.amazonaws.com/compute-type", operator: "NotIn", values: computeTypes }];
  return {
    nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms: [{ matchExpressions }] } },
  };
}

interface InstallerProps<Settings, Where> {
  readonly site: Where;
  readonly namespace: string;
  readonly settings: Settings;
  readonly dependsOn: readonly ITerraformDependable[];
}

type EksAddonOptions = Pick<EksAddonSettings, "configuration" | "podIdentity" | "serviceAccountRoleArn" | "tags">;

/**
 * The scope of one add-on, and the steps that install it. Each step waits for those before it, and merges the user's
 * settings over what it is given.
 */
export class Installer<Settings = object, Where extends Omit<Site, "network"> = Site> extends Construct {
  readonly site: Where;
  readonly cluster: ControlPlane;
  readonly namespace: string;
  readonly settings: Settings & ReleaseSettings & PodRoleSettings;
  /** All that the next step waits for: in the end, the whole add-on. Add your own resources to it. */
  readonly dependencies: ITerraformDependable[] = [];
  /** The resources underneath, once their steps have run. */
  release?: Release;
  eksResource?: EksAddon;
  podRole?: PodRole;
  private readonly upstream: readonly ITerraformDependable[];

  constructor(
    scope: Construct,
    readonly name: string,
    props: InstallerProps<Settings & ReleaseSettings & PodRoleSettings, Where>,
  ) {
    super(scope, name);
    this.site = props.site;
    this.cluster = props.site.cluster;
    this.namespace = props.namespace;
    this.settings = props.settings;
    this.upstream = props.dependsOn;
  }

  /** An ARN in the cluster's partition, from all that follows the partition. */
  arn(rest: string): string {
    return `arn:${partitionOf(this.cluster.region)}:${rest}`;
  }

  /** Where an image, given with its upstream host, is pulled from. */
  image(upstream: string): string {
    return this.site.imageRegistry ? `${this.site.imageRegistry}/${upstream}` : upstream;
  }

  /** Binds a role to the service account that is named as the add-on. Most charts take the result as `serviceAccount`. */
  role(permissions: Permissions): { name: string; annotations: Readonly<Record<string, string>> } {
    return { name: this.name, annotations: this.bind(`${this.namespace}/${this.name}`, permissions, true).annotations };
  }

  /** Installs the add-on's chart, under the add-on's name. */
  chart(chart: Chart, values: Values): void {
    this.release = this.companion(this.name, chart, merge(values, this.settings.values));
  }

  /** Installs a further chart that shares the add-on's version, such as one of CRDs. */
  companion(name: string, chart: Chart, values: Values): Release {
    const source = remoteChart(this, { ...chart, version: this.settings.version ?? chart.version });
    const id = name === this.name ? "release" : name;
    return this.step(installChart(this, id, source, values, { name, ...this.releaseOptions() }));
  }

  /** Installs raw objects, such as the add-on's custom resources, as a release of this name. */
  objects(name: string, objects: readonly object[]): Release {
    return this.step(installObjects(this, name, objects, { name, ...this.releaseOptions() }));
  }

  /** Installs the EKS add-on of this name, with a role for one of its service accounts if it needs one. */
  eksAddon(values: Values, role?: Permissions & { readonly serviceAccount: string }): void {
    const identity = role && this.eksIdentity(`${this.namespace}/${role.serviceAccount}`, role);
    // Even when empty: left out, the configuration would stay as it last was.
    this.exactEksAddon({ configuration: merge(values, this.settings.values), ...identity });
  }

  /** A role in the form in which an EKS add-on takes it. */
  eksIdentity(serviceAccount: string, permissions: Permissions): EksAddonOptions {
    const { arn, annotations } = this.bind(serviceAccount, permissions, false);
    const byIrsa = Object.keys(annotations).length > 0;
    return byIrsa ? { serviceAccountRoleArn: arn } : { podIdentity: { [splitName(serviceAccount).name]: arn } };
  }

  /** Installs the EKS add-on of this name just as it is described. */
  exactEksAddon({ configuration, podIdentity = {}, serviceAccountRoleArn, tags }: EksAddonOptions): void {
    const { adopted } = this.cluster;
    const associations = Object.entries(podIdentity).map(([serviceAccount, roleArn]) => ({ serviceAccount, roleArn }));
    const addon = new EksAddon(this, "eks", {
      clusterName: this.cluster.id,
      addonName: this.name,
      addonVersion: this.settings.version ?? pinnedVersion(this.site, this.name),
      configurationValues:
        typeof configuration === "string" ? literal(configuration) : configuration && document(configuration),
      podIdentityAssociation: associations.length > 0 ? associations : undefined,
      serviceAccountRoleArn,
      // On a cluster that another tool made, edits to an add-on's objects may be somebody's configuration.
      resolveConflictsOnCreate: adopted ? undefined : "OVERWRITE",
      resolveConflictsOnUpdate: adopted ? "PRESERVE" : "OVERWRITE",
      tags: tagsOf(this.cluster, tags),
      dependsOn: [...this.upstream, ...this.dependencies],
    });
    this.eksResource = this.step(addon);
  }

  private bind(serviceAccount: string, permissions: Permissions, associate: boolean): PodRole {
    const { site, settings } = this;
    const onFargate = runsOnFargate(site, this.name, splitName(serviceAccount).namespace);
    const own = {
      policyArns: [...(permissions.policyArns ?? []), ...(settings.policyArns ?? [])],
      statements: [...(permissions.statements ?? []), ...(settings.statements ?? [])],
    };
    this.podRole = new PodRole(this, "role", {
      cluster: this.cluster,
      serviceAccount,
      associate,
      irsa: usesIrsa(site, settings, onFargate),
      ...(settings.roleArn ? { roleArn: settings.roleArn } : own),
    });
    this.dependencies.push(...this.podRole.dependencies);
    return this.podRole;
  }

  private releaseOptions(): { namespace: string; timeoutSeconds?: number; dependsOn: ITerraformDependable[] } {
    const { namespace, settings } = this;
    return { namespace, timeoutSeconds: settings.timeoutSeconds, dependsOn: [...this.upstream, ...this.dependencies] };
  }

  private step<T extends ITerraformDependable>(resource: T): T {
    this.dependencies.push(resource);
    return resource;
  }
}
