import type { Release } from "@cdktf/provider-helm/lib/release";
import type { ITerraformDependable } from "cdktf";
import { Construct } from "constructs";
import { PodRole } from "../../pod_role/pod-role";
import { splitName } from "../../pod_role/schema";
import { literal } from "../../shared/text";
import { usesIrsa } from "../catalog";
import { fargateTakes } from "../compute";
import { DEFINITIONS_NAMESPACE, definitionsRelease, KEEP, manifestsRelease, NAMESPACE_RELEASE } from "../helm/names";
import { installChart, installObjects } from "../helm/release";
import { type ChartSource, LocalChart, remoteChart } from "../helm/source";
import type { Site } from "../installer";
import { createsAccount, namespacesOf } from "../inventory";
import { merge } from "../values";
import { partition } from "./objects";
import { installOrder, splitPart } from "./order";
import { CLUSTER_FIELDS, mapReferences, REFERENCE, roleReference } from "./references";
import type { ChartSettings, ManifestSettings, WorkloadSettings } from "./schema";
import { Secret } from "./secret";

/** The user's own. What add-ons may rely on is made first, and charts and manifests once the add-ons are there. */
export class Workloads extends Construct {
  /** By `namespace/name`. */
  readonly roles = new Map<string, PodRole>();
  /** By such names as "charts.redis" and "manifests.quotas". */
  readonly releases = new Map<string, Release>();
  /** CRDs, namespaces, service accounts and secrets. */
  readonly groundwork: ITerraformDependable[] = [];
  private readonly references: Map<unknown, string>;

  constructor(
    scope: Construct,
    id: string,
    private readonly site: Site & WorkloadSettings,
    ready: readonly ITerraformDependable[],
  ) {
    super(scope, id);
    const { cluster, network } = site;
    this.references = new Map(CLUSTER_FIELDS.map((field) => [`cluster.${field}`, cluster[field]]));
    this.references.set("vpc.id", network.vpcId);

    const accounts = this.addRoles();
    const definitions = this.addDefinitions(ready);
    const namespaces = new Construct(this, "namespaces");
    const secrets = new Construct(this, "secrets");
    const made = new Map<string, Release>();
    for (const namespace of namespacesOf(site).keys()) {
      // One release for all of a namespace's accounts, since each release adds to the time of a plan.
      const options = { name: NAMESPACE_RELEASE, namespace, dependsOn: [...ready, ...definitions] };
      made.set(namespace, installObjects(namespaces, namespace, accounts.get(namespace) ?? [], options));
    }
    this.groundwork.push(...definitions, ...made.values());
    for (const [key, settings] of Object.entries(site.secrets)) {
      const namespace = made.get(splitName(key).namespace) as Release;
      this.groundwork.push(new Secret(secrets, key, settings, cluster, [namespace]).resource);
    }
  }

  /** A copy with the value of each reference in its place. */
  resolved<T>(value: T): T {
    return mapReferences(value, (reference) => this.references.get(reference[REFERENCE]));
  }

  install(platform: readonly ITerraformDependable[]): void {
    // A pod gets its role as it starts.
    const ground = [...platform, ...[...this.roles.values()].flatMap((role) => role.dependencies)];
    const charts = new Construct(this, "charts");
    const manifests = new Construct(this, "manifests");
    for (const [part, needs] of installOrder(this.site)) {
      const dependsOn = [...ground, ...needs.flatMap((need) => this.releases.get(need) ?? [])];
      const [kind, name] = splitPart(part);
      const release =
        kind === "charts" ? this.addChart(charts, name, dependsOn) : this.addManifests(manifests, name, dependsOn);
      if (release) this.releases.set(part, release);
    }
  }

  private addChart(scope: Construct, name: string, dependsOn: readonly ITerraformDependable[]): Release {
    const chart = this.site.charts[name] as ChartSettings;
    const values = this.resolved(chart.values ?? {});
    return installChart(scope, name, sourceOf(scope, name, chart), values, { ...chart, name, dependsOn });
  }

  private addManifests(
    scope: Construct,
    name: string,
    dependsOn: readonly ITerraformDependable[],
  ): Release | undefined {
    const set = this.site.manifests[name] as ManifestSettings;
    const objects = this.resolved(partition(set.objects).others);
    const options = { ...set, name: manifestsRelease(name), dependsOn };
    return objects.length > 0 ? installObjects(scope, name, objects, options) : undefined;
  }

  /** Returns the ServiceAccounts to make, by namespace. */
  private addRoles(): Map<string, object[]> {
    const { site } = this;
    const scope = new Construct(this, "accounts");
    const accounts = new Map<string, object[]>();
    for (const [key, account] of Object.entries(site.serviceAccounts)) {
      const { create: _, labels, annotations, ...settings } = account;
      const { namespace, name } = splitName(key);
      const irsa = usesIrsa(site, settings, fargateTakes(site.compute, namespace));
      const role = new PodRole(scope, key, { ...settings, irsa, cluster: site.cluster, serviceAccount: key });
      this.roles.set(key, role);
      this.references.set(roleReference(key), role.arn);
      if (!createsAccount(key, account)) continue;
      const metadata = { name, labels, annotations: { ...annotations, ...role.annotations } };
      if (!accounts.has(namespace)) accounts.set(namespace, []);
      accounts.get(namespace)?.push({ apiVersion: "v1", kind: "ServiceAccount", metadata });
    }
    return accounts;
  }

  private addDefinitions(dependsOn: readonly ITerraformDependable[]): Release[] {
    const scope = new Construct(this, "definitions");
    return Object.entries(this.site.manifests).flatMap(([name, { objects }]) => {
      const kept = partition(objects).definitions.map((each) => merge(each, { metadata: { annotations: KEEP } }));
      const options = {
        name: definitionsRelease(name),
        namespace: DEFINITIONS_NAMESPACE,
        takeOwnership: true,
        dependsOn,
      };
      return kept.length > 0 ? [installObjects(scope, name, this.resolved(kept), options)] : [];
    });
  }
}

function sourceOf(scope: Construct, name: string, settings: ChartSettings): ChartSource {
  const { repository, chart = name, version, path, files, binaryFiles = {} } = settings;
  if (repository && version) return remoteChart(scope, { repository, chart, version });
  if (path) return { chart: literal(path) };
  const binaries = Object.entries(binaryFiles).map(([file, content]) => [file, Buffer.from(content, "base64")]);
  return new LocalChart(scope, `${name}_files`, { ...files, ...Object.fromEntries(binaries) });
}
