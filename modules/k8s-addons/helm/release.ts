import { Release } from "@cdktf/provider-helm/lib/release";
import type { ITerraformDependable } from "cdktf";
import type { Construct } from "constructs";
import { document } from "../values";
import type { Values } from "../workloads/schema";
import { RELEASE_DESCRIPTION } from "./names";
import { type ChartSource, LocalChart, once } from "./source";

export interface ReleaseOptions {
  readonly name: string;
  readonly namespace: string;
  readonly dependsOn: readonly ITerraformDependable[];
  readonly wait?: boolean;
  readonly timeoutSeconds?: number;
  /** Take over objects that exist already. Only for those that are never deleted. */
  readonly takeOwnership?: boolean;
}

export function installChart(
  scope: Construct,
  id: string,
  { repository, chart, version }: ChartSource,
  values: Values,
  { name, namespace, dependsOn, wait = true, timeoutSeconds = 600, takeOwnership }: ReleaseOptions,
): Release {
  return new Release(scope, id, {
    name,
    namespace,
    repository,
    chart,
    version,
    values: [document(values)],
    description: RELEASE_DESCRIPTION,
    // Helm makes a missing namespace and never deletes one.
    createNamespace: true,
    wait,
    timeout: timeoutSeconds,
    // The provider keeps no state of a failed install, whose name would then be in use. Helm can only undo one
    // that it waits for; otherwise the next install takes the place of the failed one.
    atomic: wait,
    replace: wait ? undefined : true,
    takeOwnership,
    maxHistory: 10,
    dependsOn: [...dependsOn],
  });
}

/** Prints each object as it is given, so nothing in one is read as a template. */
const OBJECTS_CHART = {
  "Chart.yaml": "apiVersion: v2\nname: ekstack-objects\nversion: 1.0.0\n",
  "templates/objects.yaml": "{{- range .Values.objects }}\n---\n{{ toJson . }}\n{{- end }}\n",
};

/** Raw objects go through Helm, which needs no custom resource's type until it installs it. */
export function installObjects(
  scope: Construct,
  id: string,
  objects: readonly object[],
  options: ReleaseOptions,
): Release {
  const chart = once(scope, "objects-chart", (stack) => new LocalChart(stack, "objects-chart", OBJECTS_CHART));
  return installChart(scope, id, chart, { objects }, options);
}
