import { EksAccessEntry } from "@cdktf/provider-aws/lib/eks-access-entry";
import { nodePolicyArns } from "../../shared/node-policies";
import { trustService } from "../../shared/policy";
import { Role } from "../../shared/role";
import { tagsOf } from "../../shared/tags";
import { steadyNodes } from "../compute";
import { EventQueue, INSTANCE_EVENTS, MAINTENANCE_EVENTS } from "../event-queue";
import { KEEP, NODE_POOLS_RELEASE } from "../helm/names";
import { SYSTEM_TOLERATIONS } from "../installer";
import { nodePoolObjects } from "../karpenter/node-pools";
import { karpenterStatements } from "../karpenter/policy";
import { CHARTS } from "../versions";
import type { BuiltIn } from "./built-in";

export function karpenter(addon: BuiltIn<"karpenter">): void {
  const { cluster, site, settings } = addon;
  const nodeRole = new Role(addon, "node-role", {
    owner: cluster,
    purpose: ["karpenter-node"],
    trust: [trustService(cluster.region, "ec2")],
    policyArns: [...nodePolicyArns(cluster.region), ...(settings.nodePolicyArns ?? [])],
  });
  // With a profile of ours, the controller needs no right to change anything in IAM.
  const profile = nodeRole.addInstanceProfile();
  const access = new EksAccessEntry(addon, "node-access", {
    clusterName: cluster.id,
    principalArn: nodeRole.arn,
    type: "EC2_LINUX",
    tags: tagsOf(cluster),
  });
  addon.dependencies.push(profile, access);

  const queue = new EventQueue(addon, "queue", {
    cluster,
    purpose: "karpenter",
    events: {
      ec2: { "detail-type": [...INSTANCE_EVENTS, "EC2 Capacity Reservation Instance Interruption Warning"] },
      health: MAINTENANCE_EVENTS,
    },
  });
  const serviceAccount = addon.role({ statements: karpenterStatements(cluster, nodeRole.arn, queue.arn) });

  addon.companion("karpenter-crd", CHARTS["karpenter-crd"], { additionalAnnotations: KEEP });
  addon.chart(CHARTS.karpenter, {
    serviceAccount,
    // Its replicas never share a node, and never run on its own nodes.
    replicas: steadyNodes(site.compute) === 1 ? 1 : 2,
    topologySpreadConstraints: [
      { maxSkew: 1, topologyKey: "topology.kubernetes.io/zone", whenUnsatisfiable: "ScheduleAnyway" },
    ],
    tolerations: SYSTEM_TOLERATIONS,
    controller: {
      image: { repository: addon.image("public.ecr.aws/karpenter/controller") },
      resources: { requests: { cpu: "250m", memory: "1Gi" }, limits: { memory: "1Gi" } },
      // Pods cannot reach instance metadata, where it would look for this.
      env: [{ name: "AWS_REGION", value: cluster.region }],
    },
    settings: {
      clusterName: cluster.name,
      clusterEndpoint: cluster.endpoint,
      interruptionQueue: queue.resource.name,
      isolatedVPC: site.compute.isolated ?? false,
    },
  });

  const pools = Object.entries(settings.nodePools ?? {});
  if (pools.length === 0) return;
  const launch = { ...site, instanceProfile: profile.name, securityGroupIds: settings.securityGroupIds ?? [] };
  addon.objects(
    NODE_POOLS_RELEASE,
    pools.flatMap(([name, pool]) => nodePoolObjects(name, pool, launch)),
  );
}
