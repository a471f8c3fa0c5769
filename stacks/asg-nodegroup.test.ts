import { tmpdir } from "node:os";
import { App, TerraformStack, TerraformVariable } from "cdktf";
import { AsgNodeGroup } from "../modules/asg_nodegroup/asg-nodegroup";
import { imageAddress } from "../modules/node/marks";
import { type Json, synth } from "../test-infra/support/synth";

const ROLE = "arn:aws:iam::123456789012:role/teams/nodes";
const POLICY = "arn:aws:iam::aws:policy/AmazonS3ReadOnlyAccess";
const HINT = "k8s.io/cluster-autoscaler/node-template/";

/** The compute stack of a config, beside a group for the add-ons. */
function compute({ nodeGroups, ...config }: Json) {
  const json = synth({ ...config, nodeGroups: { system: { min: 1 }, ...nodeGroups } }).stacks.asg_nodegroup;
  const under = (blocks: Json, name: string): Json[] =>
    Object.entries(blocks ?? {}).flatMap(([id, block]) => (id.split("_")[0]?.endsWith(`-${name}`) ? [block] : []));
  return {
    json,
    of: (name: string, type: string) => under(json.resource[type], name),
    userData: (name: string): string => under(json.locals, name).find((local) => /^(MIME|\[settings)/.test(local)),
  };
}

const tagsOf = (asg: Json) => Object.fromEntries(asg.tag.map(({ key, value }: Json) => [key, value]));

describe("self-managed groups", () => {
  const web = { capacity: "spot", min: 1, max: 2, labels: { tier: "web" }, taints: { dedicated: "web:NoExecute" } };
  const { json, of, userData } = compute({
    tags: { team: "platform" },
    iam: { nodePolicyArns: [POLICY] },
    nodeGroups: {
      web,
      fixed: { ...web, autoscaling: false },
      wide: { perZone: false, subnets: "public", zones: ["us-east-1c", "us-east-1a"], sshKeyName: "ops" },
      mixed: { capacity: "mixed", onDemand: { base: 4, percent: 25 }, securityGroupIds: ["sg-01234567"] },
      rocket: { os: "bottlerocket", architecture: "arm64", instanceTypes: ["g5g.xlarge"], volume: { size: 200 } },
      held: { instanceTypes: ["g6.xlarge"], kubernetesVersion: "1.34", volume: { type: "io2", iops: 5000 } },
      custom: { ami: "ami-01234567", statements: [{ Action: "s3:GetObject", Resource: "*" }] },
      first: { roleArn: ROLE, tags: { "k8s.io/cluster-autoscaler/enabled": "true" } },
      second: { roleArn: ROLE },
    },
  });
  const template = (name: string) => of(name, "aws_launch_template")[0];
  const asgs = (name: string) => of(name, "aws_autoscaling_group");

  test("each zone has its ASG, even with no room, and nothing sets its size or replaces its nodes", () => {
    expect(asgs("web").map(({ name, max_size }) => [name.slice(-10), max_size])).toEqual([
      ["us-east-1a", 1],
      ["us-east-1b", 1],
      ["us-east-1c", 0],
    ]);
    for (const asg of asgs("web")) {
      expect(asg.vpc_zone_identifier).toEqual([expect.stringContaining(asg.name.slice(-10))]);
      expect(asg.suspended_processes).toEqual(["AZRebalance"]);
      expect([asg.desired_capacity, asg.instance_refresh, asg.capacity_rebalance].filter(Boolean)).toEqual([]);
    }
  });

  test("one ASG can span some zones' public subnets, where its nodes ask for an address", () => {
    expect(asgs("wide").map((asg) => asg.vpc_zone_identifier)).toEqual([
      [expect.stringMatching(/public.*us-east-1a/), expect.stringMatching(/public.*us-east-1c/)],
    ]);
    expect(template("wide")).toMatchObject({
      key_name: "ops",
      network_interfaces: [{ associate_public_ip_address: "true" }],
    });
    expect(template("web").network_interfaces).toBeUndefined();
  });

  test("capacity is on-demand, spot, or a mix whose base is a total", () => {
    const shares = (name: string) =>
      asgs(name)
        .map((asg) => asg.mixed_instances_policy.instances_distribution)
        .map((each) => `${each.on_demand_base_capacity}+${each.on_demand_percentage_above_base_capacity}%`);
    expect([shares("wide"), shares("web"), shares("mixed")]).toEqual([
      ["0+100%"],
      ["0+0%", "0+0%", "0+0%"],
      ["2+25%", "1+25%", "1+25%"],
    ]);
  });

  test("the image follows system, architecture, GPU and held version, and is held under an address to type", () => {
    const held = (name: string) => json.resource.terraform_data[imageAddress(name).split(".")[1] ?? ""];
    expect(["web", "rocket", "held"].map((name) => held(name).triggers_replace.parameter)).toEqual([
      "/aws/service/eks/optimized-ami/1.36/amazon-linux-2023/x86_64/standard/recommended/image_id",
      "/aws/service/bottlerocket/aws-k8s-1.36-nvidia/arm64/latest/image_id",
      "/aws/service/eks/optimized-ami/1.34/amazon-linux-2023/x86_64/nvidia/recommended/image_id",
    ]);
    expect(template("web").image_id).toBe("${terraform_data.ami_web.input}");
    expect([template("custom").image_id, held("custom")]).toEqual(["ami-01234567", undefined]);
  });

  test("every volume is encrypted, and on Bottlerocket it is the data volume that is sized", () => {
    const volumes = (name: string) =>
      template(name).block_device_mappings.map(({ device_name, ebs }: Json) =>
        [device_name, ebs.encrypted, ebs.volume_type, ebs.volume_size, ebs.iops].join(),
      );
    expect(volumes("web")).toEqual(["/dev/xvda,true,gp3,40,"]);
    expect(volumes("held")).toEqual(["/dev/xvda,true,io2,40,5000"]);
    expect(volumes("rocket")).toEqual(["/dev/xvda,true,gp3,,", "/dev/xvdb,true,gp3,200,"]);
  });

  test("pods cannot reach instance metadata, and plans do not show user data", () => {
    expect(template("web").metadata_options).toMatchObject({ http_tokens: "required", http_put_response_hop_limit: 1 });
    expect(template("web").user_data).toMatch(/^\$\{sensitive\(/);
  });

  test("a node is in the cluster's security group and the extra ones, and ekstack makes none of its own", () => {
    expect(template("mixed").vpc_security_group_ids).toEqual([
      expect.stringContaining("security_group"),
      "sg-01234567",
    ]);
    expect(json.resource.aws_security_group).toBeUndefined();
  });

  test("tags reach instances, volumes and interfaces", () => {
    expect(template("web").tag_specifications.map((each: Json) => [each.resource_type, each.tags.team])).toEqual([
      ["instance", "platform"],
      ["volume", "platform"],
      ["network-interface", "platform"],
    ]);
  });

  test("the autoscaler's hints are the kubelet's labels and taints", () => {
    const hints = (kind: string) =>
      Object.entries(tagsOf(asgs("web")[0]))
        .filter(([key]) => key.startsWith(`${HINT}${kind}/`))
        .map(([key, value]) => `${key.slice(`${HINT}${kind}/`.length)}=${value}`);
    expect(hints("label")).toEqual(["ekstack.io/node-group=web", "node.kubernetes.io/lifecycle=spot", "tier=web"]);
    expect(userData("web")).toContain(`"--node-labels=${hints("label").join()}"`);
    expect(userData("web")).toContain(`"--register-with-taints=${hints("taint").join()}"`);
  });

  test("without autoscaling a group has no tag of the autoscaler's", () => {
    expect(JSON.stringify(asgs("web"))).toContain("k8s.io/cluster-autoscaler/enabled");
    expect(JSON.stringify(asgs("fixed"))).not.toContain("cluster-autoscaler");
  });

  test("the autoscaler's tag among a user's own is set once, where a drain can take it off", () => {
    expect(JSON.stringify(asgs("first")[0].tag)).not.toContain("cluster-autoscaler/enabled");
    expect(asgs("first")[0].dynamic.tag.for_each).toContain("cluster-autoscaler/enabled");
  });

  test("a group's own role has the shared policies too, and an entry that outlives its nodes", () => {
    expect(
      of("custom", "aws_iam_role_policy_attachment")
        .map(({ policy_arn }) => policy_arn.split("/")[1])
        .sort(),
    ).toEqual([
      "AmazonEC2ContainerRegistryPullOnly",
      "AmazonEKSWorkerNodePolicy",
      "AmazonS3ReadOnlyAccess",
      "AmazonSSMManagedInstanceCore",
    ]);
    expect(of("custom", "aws_iam_role_policy")[0].policy).toContain("s3:GetObject");
    expect(of("custom", "aws_eks_access_entry")).toMatchObject([{ type: "EC2_LINUX" }]);
    expect(asgs("custom")[0].depends_on).toEqual([expect.stringMatching(/^aws_eks_access_entry\.asg-custom/)]);
  });

  test("removing one of two groups with the same role leaves that role's entry where it is", () => {
    const entries = (stack: Json) =>
      Object.keys(stack.resource.aws_eks_access_entry).filter(
        (id) => stack.resource.aws_eks_access_entry[id].principal_arn === ROLE,
      );
    expect(entries(json)).toHaveLength(1);
    expect(entries(compute({ nodeGroups: { second: { roleArn: ROLE } } }).json)).toEqual(entries(json));
    expect(of("first", "aws_iam_instance_profile")).toMatchObject([{ role: "nodes" }]);
    expect(of("web", "aws_eks_access_entry")).toEqual([]);
  });
});

describe("managed groups and Fargate profiles", () => {
  const { of, userData } = compute({
    managedNodeGroups: {
      web: {
        capacity: "spot",
        os: "bottlerocket",
        architecture: "arm64",
        labels: { tier: "web" },
        taints: { a: "b:NoExecute" },
      },
      tuned: { kubelet: { maxPods: 50 }, maxUnavailable: "25%", repair: { maxParallel: 2, maxUnhealthy: "10%" } },
      custom: { ami: "ami-01234567" },
    },
    fargateProfiles: { jobs: { selectors: [{ namespace: "jobs-*", labels: { compute: "fargate" } }] } },
  });
  const group = (name: string) => of(name, "aws_eks_node_group")[0];

  test("a replacement comes first, under a new name, and never on the self-managed nodes' role", () => {
    expect(group("web")).toMatchObject({
      node_group_name_prefix: expect.stringMatching(/^web-\w{8}-$/),
      lifecycle: { create_before_destroy: true },
      node_role_arn: expect.stringContaining("outputs.managed_node_role_arn"),
      ami_type: "BOTTLEROCKET_ARM_64",
      capacity_type: "SPOT",
      version: "1.36",
    });
  });

  test("labels and taints go through EKS, which changes them without new nodes", () => {
    expect(group("web").labels).toMatchObject({ tier: "web", "ekstack.io/node-group": "web" });
    expect(group("web").taint).toEqual([{ key: "a", value: "b", effect: "NO_EXECUTE" }]);
    expect(userData("web")).toBeUndefined();
  });

  test("user data joins the cluster only on an image of one's own, where EKS does not", () => {
    expect(userData("tuned")).toContain("maxPods: 50");
    expect(userData("tuned")).not.toContain("apiServerEndpoint");
    expect(userData("custom")).toContain("apiServerEndpoint");
    expect([group("custom").ami_type, group("custom").version]).toEqual(["CUSTOM", undefined]);
  });

  test("update and repair settings take counts and shares, and go back to their defaults when removed", () => {
    const upkeep = (name: string) => [group(name).update_config, group(name).node_repair_config];
    expect(upkeep("web")).toEqual([{ max_unavailable: 1 }, { enabled: false }]);
    expect(upkeep("tuned")).toEqual([
      { max_unavailable_percentage: 25 },
      { enabled: true, max_parallel_nodes_repaired_count: 2, max_unhealthy_node_threshold_percentage: 10 },
    ]);
  });

  test("a profile is in the private subnets, and its replacement comes first", () => {
    expect(of("jobs", "aws_eks_fargate_profile")).toMatchObject([
      {
        selector: [{ namespace: "jobs-*", labels: { compute: "fargate" } }],
        subnet_ids: Array(3).fill(expect.stringContaining("private")),
        lifecycle: { create_before_destroy: true },
      },
    ]);
  });
});

describe("in an adopted cluster", () => {
  const existing = { roleArn: ROLE, instanceTypes: ["t3.medium"] };
  const { of } = compute({
    adopted: true,
    managedNodeGroups: {
      plain: { ...existing, physicalName: "ng-1", launchTemplate: false, amiType: "AL2_x86_64", volume: { size: 20 } },
      templated: { roleArn: ROLE, physicalName: "ng-2", launchTemplate: { id: "lt-01234567", version: 3 } },
    },
    fargateProfiles: { jobs: { selectors: [{ namespace: "jobs" }] } },
  });

  test("an existing group gets nothing that it did not have", () => {
    const [plain] = of("plain", "aws_eks_node_group");
    expect(plain).toMatchObject({
      node_group_name: "ng-1",
      ami_type: "AL2_x86_64",
      disk_size: 20,
      node_role_arn: ROLE,
    });
    expect({ ...plain.labels, ...plain.tags, ...plain.launch_template, ...plain.update_config }).toEqual({});
    const [templated] = of("templated", "aws_eks_node_group");
    expect([templated.launch_template, templated.instance_types]).toEqual([
      { id: "lt-01234567", version: "3" },
      undefined,
    ]);
  });

  test("new compute gets a role of its own", () => {
    expect(of("system", "aws_eks_access_entry")).toHaveLength(1);
    expect(of("jobs", "aws_iam_role")[0].assume_role_policy).toContain(":fargateprofile/demo/*");
  });
});

describe("as a library", () => {
  function library() {
    const stack = new TerraformStack(new App({ outdir: tmpdir() }), "mine");
    const token = (name: string) => new TerraformVariable(stack, name, {}).stringValue;
    const fields = [
      "id",
      "arn",
      "accountId",
      "endpoint",
      "certificateAuthority",
      "serviceCidr",
      "dnsAddress",
      "securityGroupId",
    ];
    const cluster: Json = { name: "demo", region: "us-east-1", kubernetesVersion: "1.36", ipFamily: "ipv4" };
    for (const field of fields) cluster[field] = token(field);
    const network = { vpcId: token("vpc"), privateSubnetIds: { "us-east-1a": token("subnet") } };
    return { stack, token, props: { cluster, network, name: "web" } };
  }

  test("tokens resolve in ids, ARNs and user data, beside text that only looks like one", () => {
    const { stack, token, props } = library();
    const userData = `#!/bin/sh\necho \${HOME} \${unclosed ${token("bucket")}`;
    new AsgNodeGroup(stack, "web", { ...props, ami: token("ami"), roleArn: token("role"), userData });
    const { locals, resource } = stack.toTerraform();
    expect(Object.values(resource.aws_launch_template)).toMatchObject([{ image_id: "${var.ami}" }]);
    expect(Object.values(resource.aws_eks_access_entry)).toMatchObject([{ principal_arn: "${var.role}" }]);
    expect(Object.values(locals)).toContainEqual(
      expect.stringMatching(/echo \$\$\{HOME\} \$\$\{unclosed .*\$\{var\.bucket\}/),
    );
  });

  test("a token where the value shapes the resources is refused, by name", () => {
    const { stack, token, props } = library();
    expect(() => new AsgNodeGroup(stack, "web", { ...props, labels: { tier: token("tier") } })).toThrow(
      "mine/web: labels.tier: this must be known at synth",
    );
  });

  test("an override of the template puts nodes out of date, as a setting would", () => {
    const { stack, props } = library();
    new AsgNodeGroup(stack, "web", props).launchTemplate.addOverride("cpu_options.threads_per_core", 1);
    const digested = Object.entries(stack.toTerraform().locals).find(([id]) => id.includes("settings"))?.[1];
    expect(digested).toMatchObject({ cpu_options: { threads_per_core: 1 } });
    expect(digested).not.toHaveProperty("tag_specifications");
  });
});
