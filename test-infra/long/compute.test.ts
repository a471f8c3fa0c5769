import { AutoScaling, type AutoScalingGroup } from "@aws-sdk/client-auto-scaling";
import { EC2, type Instance } from "@aws-sdk/client-ec2";
import { EKS, type Nodegroup } from "@aws-sdk/client-eks";
import { GROUP_LABEL, GROUP_TAG, REVISION_TAG } from "../../modules/node/marks";
import { OWNER_TAG } from "../../modules/shared/tags";
import type { KubernetesObject } from "../support/observer";
import { eventually, isReady, type Project, sandboxScenario, scenario, useProject } from "../support/scenario";

const CRITICAL = { key: "CriticalAddonsOnly", value: "true", effect: "NoSchedule" };

const apply = (project: Project) => project.ekstack("apply", "--yes");
const tagOf = (owner: { Tags?: { Key?: string; Value?: string }[] } | undefined, key: string) =>
  owner?.Tags?.find(({ Key }) => Key === key)?.Value;

async function expectEmptyPlan(project: Project) {
  const { status, output } = await project.attempt(["ekstack", "plan", "--detailed-exitcode"]);
  expect(status === 0 ? "no changes" : output).toBe("no changes");
}

async function readyNodes(project: Project, group: string, count: number) {
  return eventually(async () => {
    const nodes = (await project.list("nodes", "-l", `${GROUP_LABEL}=${group}`)).filter(isReady);
    expect(nodes).toHaveLength(count);
    return nodes.map(({ metadata, spec }) => ({ labels: metadata.labels, taints: spec?.taints ?? [] }));
  });
}

function filtersOf(project: Project, group?: string) {
  const tags = { [OWNER_TAG]: project.name, ...(group && { [GROUP_TAG]: group }) };
  return Object.entries(tags).map(([key, value]) => ({ Name: `tag:${key}`, Values: [value] }));
}

async function instancesOf(project: Project, group?: string): Promise<Instance[]> {
  const Filters = [...filtersOf(project, group), { Name: "instance-state-name", Values: ["running"] }];
  const { Reservations = [] } = await new EC2(project.sdk).describeInstances({ Filters });
  return Reservations.flatMap(({ Instances = [] }) => Instances);
}

const idsOf = (instances: Instance[]) => instances.map(({ InstanceId }) => InstanceId).sort();

/** The node that each of a Deployment's pods runs on, once they all do. */
async function nodesUnder(project: Project, namespace: string, selector: string): Promise<KubernetesObject[]> {
  return eventually(async () => {
    const pods = await project.list("pods", "-n", namespace, "-l", selector);
    expect(pods.length > 0 && pods.every(isReady)).toBe(true);
    return project.list("nodes", ...pods.map((pod) => String(pod.spec?.nodeName)));
  });
}

sandboxScenario("self-managed groups", () => {
  // New images are published for a whole region, so this has one to itself.
  const region = "eu-west-1";
  const project = useProject({
    label: "asg",
    example: "self-managed",
    config: { region, vpc: { zones: [`${region}a`, `${region}b`] }, nodeGroups: { gpu: { zones: [`${region}a`] } } },
    deploy: "ekstack",
  });

  async function asgsOf(group: string): Promise<AutoScalingGroup[]> {
    const found = await new AutoScaling(project.sdk).describeAutoScalingGroups({ Filters: filtersOf(project, group) });
    const nameOf = (asg: AutoScalingGroup) => asg.AutoScalingGroupName ?? "";
    return (found.AutoScalingGroups ?? []).sort((a, b) => nameOf(a).localeCompare(nameOf(b)));
  }

  async function templateOf(group: string) {
    const [asg] = await asgsOf(group);
    const { LaunchTemplateId, Version = "" } =
      asg?.MixedInstancesPolicy?.LaunchTemplate?.LaunchTemplateSpecification ?? {};
    const found = await new EC2(project.sdk).describeLaunchTemplateVersions({ LaunchTemplateId, Versions: [Version] });
    return found.LaunchTemplateVersions?.[0]?.LaunchTemplateData ?? {};
  }

  async function outOfDate(group: string): Promise<number> {
    const current = tagOf((await asgsOf(group))[0], REVISION_TAG);
    return (await instancesOf(project, group)).filter((each) => tagOf(each, REVISION_TAG) !== current).length;
  }

  test("spot, Bottlerocket on arm64 and GPU nodes are Ready, with their labels and taints", async () => {
    const system = { labels: { "kubernetes.io/arch": "arm64" }, taints: [CRITICAL] };
    expect(await readyNodes(project, "system", 2)).toMatchObject([system, system]);
    expect(await readyNodes(project, "spot", 1)).toMatchObject([
      { labels: { tier: "web", "node.kubernetes.io/lifecycle": "spot" }, taints: [] },
    ]);
    expect(await readyNodes(project, "gpu", 1)).toMatchObject([
      { labels: { "nvidia.com/gpu.present": "true" }, taints: [{ key: "nvidia.com/gpu", effect: "NoSchedule" }] },
    ]);
    expect(await instancesOf(project, "spot")).toMatchObject([{ InstanceLifecycle: "spot" }]);
  });

  test("scaling from outside and a new image at AWS leave the plan empty", async () => {
    const [{ AutoScalingGroupName } = { AutoScalingGroupName: "" }] = await asgsOf("spot");
    await new AutoScaling(project.sdk).setDesiredCapacity({ AutoScalingGroupName, DesiredCapacity: 3 });
    await project.controls.publishImages(region, "1.36");
    await readyNodes(project, "spot", 3);
    await expectEmptyPlan(project);
  });

  test("new tags, a higher min and autoscaling turned off lose no node and put none out of date", async () => {
    const before = idsOf(await instancesOf(project));
    project.edit({ tags: { team: "wéb ops" }, nodeGroups: { spot: { min: 2, autoscaling: false } } });
    await apply(project);

    const asgs = await asgsOf("spot");
    expect(asgs.map((asg) => [asg.DesiredCapacity, tagOf(asg, "team")])).toEqual([
      [3, "wéb ops"],
      [1, "wéb ops"],
    ]);
    expect(asgs.flatMap(({ Tags = [] }) => Tags).filter(({ Key }) => Key?.includes("autoscaler"))).toEqual([]);
    expect(idsOf(await instancesOf(project))).toEqual(expect.arrayContaining(before));
    expect(await outOfDate("spot")).toBe(0);
  });

  test("new types, labels and user data reach the template byte for byte, and replace no node", async () => {
    const before = { ids: idsOf(await instancesOf(project)), image: (await templateOf("spot")).ImageId };
    const script = "#!/bin/bash\necho \"${HOME}\" $${x} %{if} \\n '\\' ${open\n";
    const unicode = "#!/bin/bash\necho e\u0301 \u{1F680} ${HOME}\n";
    project.edit({
      nodeGroups: {
        spot: { labels: { tier: "api", empty: "" }, userData: [script, unicode] },
        gpu: { instanceTypes: ["g6.xlarge", "g4dn.xlarge"] },
        // It sorts before the cluster's endpoint, which must still resolve.
        system: { bottlerocket: { settings: { kernel: { sysctl: { note: "${open" } } } } },
      },
    });
    await apply(project);

    const userData = async (group: string) =>
      Buffer.from((await templateOf(group)).UserData ?? "", "base64").toString();
    expect(await userData("spot")).toContain(`\n\n${script}\n--`);
    expect(await userData("spot")).toContain(Buffer.from(unicode).toString("base64"));
    expect(await userData("system")).toMatch(/note = "\$\{open"\n.*api-server = "https:/s);
    expect({ ids: idsOf(await instancesOf(project)), image: (await templateOf("spot")).ImageId }).toEqual(before);
    expect(await Promise.all(["spot", "gpu", "system"].map(outOfDate))).toEqual([4, 1, 2]);
    await expectEmptyPlan(project);
  });

  test("a change that would cut running nodes off, or hide them from load balancers, is refused", async () => {
    const ec2 = new EC2(project.sdk);
    const [{ VpcId } = {}] = await instancesOf(project, "gpu");
    const Tags = [{ Key: `kubernetes.io/cluster/${project.name}`, Value: "owned" }];
    const { GroupId } = await ec2.createSecurityGroup({
      GroupName: project.name,
      Description: "Tagged for the cluster",
      VpcId,
      TagSpecifications: [{ ResourceType: "security-group", Tags }],
    });
    project.edit({ nodeGroups: { gpu: { policyArns: undefined }, spot: { securityGroupIds: [GroupId] } } });

    const { status, output } = await project.attempt(["ekstack", "apply", "--yes"]);
    const said = output.replace(/\s+/g, " ");
    expect(said).toContain("Node group gpu has running nodes with the role that this change takes away");
    expect(said).toContain(`Node group spot: ${GroupId} in securityGroupIds has the tag`);
    expect(status).toBe(1);
  });
});

scenario("managed groups", () => {
  const project = useProject({
    label: "managed",
    example: "managed",
    config: { kubernetesVersion: "1.35" },
    deploy: "ekstack",
  });

  async function workers(): Promise<Nodegroup> {
    const eks = new EKS(project.sdk);
    const { nodegroups = [] } = await eks.listNodegroups({ clusterName: project.name });
    const [nodegroupName, ...others] = nodegroups.filter((name) => name.startsWith("workers-"));
    expect(others).toEqual([]);
    return (await eks.describeNodegroup({ clusterName: project.name, nodegroupName })).nodegroup ?? {};
  }

  test("their nodes are Ready, with their labels and taints", async () => {
    expect(await readyNodes(project, "system", 2)).toMatchObject([{ taints: [CRITICAL] }, { taints: [CRITICAL] }]);
    expect(await readyNodes(project, "workers", 1)).toMatchObject([
      { labels: { tier: "web", "kubernetes.io/arch": "arm64", "eks.amazonaws.com/capacityType": "SPOT" }, taints: [] },
    ]);
  });

  test("scaling from outside leaves the plan empty", async () => {
    const { clusterName, nodegroupName } = await workers();
    await new EKS(project.sdk).updateNodegroupConfig({ clusterName, nodegroupName, scalingConfig: { desiredSize: 2 } });
    await readyNodes(project, "workers", 2);
    await expectEmptyPlan(project);
  });

  test("new tags and a min above the desired size roll nothing, and a new node has the new tags", async () => {
    const before = { group: await workers(), ids: idsOf(await instancesOf(project, "workers")) };
    project.edit({ managedNodeGroups: { workers: { min: 3, tags: { "cost-center": "api" } } } });
    await apply(project);

    expect(await workers()).toMatchObject({
      nodegroupName: before.group.nodegroupName,
      launchTemplate: before.group.launchTemplate,
      scalingConfig: { minSize: 3, desiredSize: 3 },
      tags: { "cost-center": "api" },
    });
    expect(idsOf(await instancesOf(project, "workers"))).toEqual(expect.arrayContaining(before.ids));

    const { clusterName, nodegroupName } = before.group;
    await new EKS(project.sdk).updateNodegroupConfig({ clusterName, nodegroupName, scalingConfig: { desiredSize: 4 } });
    await readyNodes(project, "workers", 4);
    expect((await instancesOf(project, "workers")).map((each) => tagOf(each, "cost-center"))).toContain("api");
  });

  test("new types replace a group with one as large, and a new volume size rolls another", async () => {
    const before = { group: await workers(), system: idsOf(await instancesOf(project, "system")) };
    project.edit({ managedNodeGroups: { workers: { instanceSize: "xlarge" }, system: { volume: { size: 50 } } } });
    await project.ekstack("apply", "--yes", "--prune");

    const after = await workers();
    expect(after.nodegroupName).not.toBe(before.group.nodegroupName);
    expect([after.instanceTypes?.[0], after.scalingConfig?.desiredSize]).toEqual(["m7g.xlarge", 4]);
    await readyNodes(project, "system", 2);
    expect(idsOf(await instancesOf(project, "system")).filter((id) => before.system.includes(id))).toEqual([]);
    await expectEmptyPlan(project);
  });

  test("a group that is held at an older version is neither created nor given a new template", async () => {
    const held = { kubernetesVersion: "1.35", volume: { size: 60 } };
    project.edit({
      kubernetesVersion: "1.36",
      managedNodeGroups: { system: held, late: held, workers: { kubernetesVersion: "1.35" } },
    });
    const { status, output } = await project.attempt(["ekstack", "plan"]);
    const said = output.replace(/\s+/g, " ");
    expect(said).toContain("Node group system is held at 1.35");
    expect(said).toContain("Node group late: EKS creates a group only at the cluster's version");
    expect(said).not.toContain("Node group workers");
    expect(status).toBe(1);
  });
});

scenario("a cluster on Fargate alone", () => {
  const project = useProject({ label: "fargate", example: "fargate", deploy: "ekstack" });

  test("CoreDNS runs, and the plan is empty", async () => {
    const nodes = await nodesUnder(project, "kube-system", "k8s-app=kube-dns");
    expect(nodes.map(({ metadata }) => metadata.labels?.["eks.amazonaws.com/compute-type"])).toContain("fargate");
    await expectEmptyPlan(project);
  });

  test("a changed profile is replaced under a new name", async () => {
    const names = async () =>
      (await new EKS(project.sdk).listFargateProfiles({ clusterName: project.name })).fargateProfileNames?.sort();
    const [apps, system] = (await names()) ?? [];
    project.edit({ fargateProfiles: { apps: { selectors: [{ namespace: "jobs" }] } } });
    await project.ekstack("apply", "--yes", "--prune");
    expect(await names()).toEqual([expect.stringMatching(/^apps-/), system]);
    expect(await names()).not.toContain(apps);
  });
});

scenario("Auto Mode", () => {
  const project = useProject({ label: "auto", example: "auto-mode", deploy: "ekstack" });

  test("a pod gets a node, with none of the add-ons that Auto Mode replaces, and the plan is empty", async () => {
    await project.kubectl("create", "deployment", "web", "--image=public.ecr.aws/nginx/nginx");
    expect(await nodesUnder(project, "default", "app=web")).toMatchObject([
      { metadata: { labels: { "karpenter.sh/nodepool": "general-purpose" } } },
    ]);
    const { addons = [] } = await new EKS(project.sdk).listAddons({ clusterName: project.name });
    expect(addons.filter((name) => /vpc-cni|kube-proxy|coredns|ebs|pod-identity/.test(name))).toEqual([]);
    await expectEmptyPlan(project);
  });
});
