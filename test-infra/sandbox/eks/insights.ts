/** Upgrade insights, for the next minor. EKS refreshes them daily or on request; here they are always fresh. */
import { createHash } from "node:crypto";
import type * as Eks from "@aws-sdk/client-eks";
import { nameOf } from "../kubernetes/client";
import { runsOn } from "./addon-catalog";
import { found } from "./errors";
import { page } from "./page";
import { type Call, type Input, type RunningCluster, runningCluster } from "./state";
import { minorOf, SUPPORTED_VERSIONS } from "./versions";
import { testSettings } from "./work";

export async function insightsOf(record: RunningCluster): Promise<Eks.Insight[]> {
  const next = minorOf(record.cluster.version) + 1;
  const kubernetesVersion = `1.${next}`;
  if (!SUPPORTED_VERSIONS.includes(kubernetesVersion)) return [];

  const insight = (name: string, recommendation: string, offenders: string[]): Eks.Insight => ({
    id: createHash("md5").update(`${record.cluster.arn} ${name}`).digest("hex"),
    name,
    category: "UPGRADE_READINESS",
    kubernetesVersion,
    description: `Checks for what would stop working on Kubernetes ${kubernetesVersion}.`,
    recommendation,
    lastRefreshTime: new Date(),
    lastTransitionTime: record.cluster.createdAt,
    insightStatus:
      offenders.length > 0
        ? { status: "ERROR", reason: `Not ready for ${kubernetesVersion}: ${offenders.join(", ")}.` }
        : { status: "PASSING", reason: "No issues were found." },
    resources: offenders.map((each) => ({ kubernetesResourceUri: each, insightStatus: { status: "ERROR" } })),
  });
  const oldNodes = [...record.kubernetes.nodes.values()].filter(
    (node) => next - minorOf(node.status?.nodeInfo?.kubeletVersion) > 3,
  );
  const oldAddons = [...record.addons].filter(
    ([name, { addonVersion = "" }]) => !runsOn(name, addonVersion, kubernetesVersion),
  );
  const { "deprecated-api": deprecated } = await testSettings(record);
  return [
    insight("Kubelet version skew", "Move the nodes to the control plane's version.", oldNodes.map(nameOf)),
    insight(
      "EKS add-on version compatibility",
      "Update the add-ons.",
      oldAddons.map(([name]) => name),
    ),
    insight(
      `Deprecated APIs removed in Kubernetes v${kubernetesVersion}`,
      "Move manifests and clients to the newer APIs.",
      deprecated ? [deprecated] : [],
    ),
  ];
}

export const insightActions = {
  async ListInsights(call: Call, input: Input<Eks.ListInsightsRequest>): Promise<Eks.ListInsightsResponse> {
    const { categories, kubernetesVersions, statuses } = input.filter ?? {};
    const admits = (list: unknown[] | undefined, value: unknown): boolean => !list?.length || list.includes(value);
    const summaries = (await insightsOf(runningCluster(call, input.clusterName)))
      .filter((each) => admits(categories, each.category) && admits(kubernetesVersions, each.kubernetesVersion))
      .filter((each) => admits(statuses, each.insightStatus?.status))
      .map(({ recommendation, resources, ...summary }) => summary);
    const [insights, nextToken] = page(summaries, input);
    return { insights, nextToken };
  },

  async DescribeInsight(call: Call, input: Input<Eks.DescribeInsightRequest>): Promise<Eks.DescribeInsightResponse> {
    const insight = (await insightsOf(runningCluster(call, input.clusterName))).find(({ id }) => id === input.id);
    return { insight: found(insight, `No insight found for ID: ${input.id}`) };
  },

  StartInsightsRefresh(call: Call, input: Input<Eks.StartInsightsRefreshRequest>): Eks.StartInsightsRefreshResponse {
    runningCluster(call, input.clusterName);
    return { status: "IN_PROGRESS" };
  },

  DescribeInsightsRefresh(
    call: Call,
    input: Input<Eks.DescribeInsightsRefreshRequest>,
  ): Eks.DescribeInsightsRefreshResponse {
    runningCluster(call, input.clusterName);
    return { status: "COMPLETED", startedAt: new Date(), endedAt: new Date() };
  },
};
