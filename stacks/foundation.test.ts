import { ADMIN_ARN, type Json, synth } from "../test-infra/support/synth";

const base = synth();
const statements = (policy: string) => JSON.parse(policy).Statement;
const addresses = (stack: Json) =>
  Object.entries(stack.resource).flatMap(([type, all]) => Object.keys(all as object).map((id) => `${type}.${id}`));
const EXISTING_VPC = {
  id: "vpc-0123456789abcdef0",
  privateSubnetIds: { "us-east-1a": "subnet-0000000000000000a", "us-east-1b": "subnet-0000000000000000b" },
};

describe("vpc", () => {
  const natsOf = (made: ReturnType<typeof synth>) =>
    made.resources("aws_route", "vpc").flatMap((route) => /nat-(us-east-1.)/.exec(route.nat_gateway_id)?.[1] ?? []);

  test("each zone leaves through its own NAT gateway, or all through one", () => {
    expect(natsOf(base)).toEqual(["us-east-1a", "us-east-1b", "us-east-1c"]);
    expect(natsOf(synth({ vpc: { nat: "single", natZone: "us-east-1b" } }))).toEqual(Array(3).fill("us-east-1b"));
  });

  test("with no NAT, nodes reach AWS through endpoints and nothing else", () => {
    const closed = synth({ vpc: { nat: "none", ipv6: true, endpoints: ["kms"] } });
    const services = closed
      .resources("aws_vpc_endpoint", "vpc")
      .map((each) => each.service_name.split("us-east-1.")[1]);
    expect(services).toEqual(expect.arrayContaining(["s3", "ec2", "ecr.api", "ecr.dkr", "sts", "eks-auth", "kms"]));
    expect(closed.resources("aws_route", "vpc").filter((route) => route.route_table_id.includes("private"))).toEqual(
      [],
    );
  });

  test("removing and reordering zones leaves the other resources as they are", () => {
    const fewer = synth({ vpc: { zones: ["us-east-1c", "us-east-1b"] } }).stacks.vpc;
    expect(addresses(fewer)).toEqual(addresses(base.stacks.vpc).filter((address) => !address.includes("us-east-1a")));
    expect(base.stacks.vpc.resource).toMatchObject(fewer.resource);
  });

  test("load balancers find their subnets, nothing gets a public address unasked, and the default group is closed", () => {
    expect(base.one("aws_subnet", "public-us-east-1a")).toMatchObject({
      tags: { "kubernetes.io/role/elb": "1" },
      map_public_ip_on_launch: false,
    });
    expect(base.one("aws_subnet", "private-us-east-1a").tags["kubernetes.io/role/internal-elb"]).toBe("1");
    expect(base.one("aws_default_security_group")).toMatchObject({ ingress: [], egress: [] });
  });

  test("an existing VPC is only read", () => {
    const { vpc } = synth({ vpc: EXISTING_VPC }).stacks;
    expect(addresses(vpc)).toEqual(["terraform_data.deletion_protection"]);
    expect(vpc.output.private_subnet_ids.value).toEqual(EXISTING_VPC.privateSubnetIds);
    expect(Object.keys(vpc.output)).toEqual(Object.keys(base.stacks.vpc.output));
  });
});

describe("iam", () => {
  const attached = (made: ReturnType<typeof synth>, role: string) =>
    made
      .resources("aws_iam_role_policy_attachment", "iam")
      .filter((each) => each.role.includes(`iam_${role}_`))
      .map((each) => each.policy_arn.split("/").pop());

  test("nodes get the extra policies, and never the CNI's", () => {
    const made = synth({ iam: { nodePolicyArns: ["arn:aws:iam::123456789012:policy/extra"] } });
    const expected = [
      "AmazonEKSWorkerNodePolicy",
      "AmazonEC2ContainerRegistryPullOnly",
      "AmazonSSMManagedInstanceCore",
      "extra",
    ];
    expect([attached(made, "node"), attached(made, "managed-node")]).toEqual([expected, expected]);
    expect(attached(made, "cluster")).toEqual(["AmazonEKSClusterPolicy"]);
  });

  test("an existing role is used and not touched", () => {
    const nodeRoleArn = "arn:aws:iam::123456789012:role/team/nodes";
    const made = synth({ iam: { nodeRoleArn, clusterRoleArn: ADMIN_ARN } });
    expect([attached(made, "node"), attached(made, "cluster")]).toEqual([[], []]);
    expect(made.stacks.iam.output.node_role_arn.value).toBe(nodeRoleArn);
    expect(made.resources("aws_iam_instance_profile", "iam")).toMatchObject([{ role: "nodes" }]);
  });
});

describe("cluster", () => {
  test("the public endpoint exists only for listed addresses, and the private one always", () => {
    const closed = synth({ cluster: { publicAccessCidrs: [], privateAccessCidrs: ["10.8.0.0/16"] } });
    expect(base.one("aws_eks_cluster").vpc_config).toMatchObject({
      endpoint_private_access: true,
      public_access_cidrs: ["203.0.113.0/24"],
    });
    expect(closed.one("aws_eks_cluster").vpc_config).toMatchObject({
      endpoint_private_access: true,
      endpoint_public_access: false,
    });
    expect(closed.resources("aws_vpc_security_group_ingress_rule", "cluster")).toMatchObject([
      { cidr_ipv4: "10.8.0.0/16", from_port: 443, to_port: 443 },
    ]);
  });

  test("the creator gets no rights, and neither bootstrap flag can replace the cluster", () => {
    const cluster = base.one("aws_eks_cluster");
    expect(cluster.access_config.bootstrap_cluster_creator_admin_permissions).toBe(false);
    expect(cluster.lifecycle.ignore_changes.filter((each: string) => each.includes("bootstrap_"))).toHaveLength(2);
  });

  test("the log group comes first, under a key that the account administers and the logs may use", () => {
    const group = base.one("aws_cloudwatch_log_group");
    expect(group).toMatchObject({ name: "/aws/eks/demo/cluster", retention_in_days: 365 });
    expect(group.kms_key_id).toContain("aws_kms_key");
    expect(base.one("aws_eks_cluster").depends_on.join()).toContain("aws_cloudwatch_log_group");
    const [account, logs] = statements(base.one("aws_kms_key").policy);
    expect(account).toMatchObject({ Action: "kms:*", Principal: { AWS: expect.stringMatching(/account_id}:root$/) } });
    expect(logs.Principal).toEqual({ Service: "logs.us-east-1.amazonaws.com" });
    expect(JSON.stringify(logs.Condition)).toContain("log-group:/aws/eks/demo/cluster");
  });

  test("logs that outlive the cluster are not under the key that goes with it", () => {
    const kept = synth({ cluster: { logs: { keepOnDestroy: true } } }).resources("aws_cloudwatch_log_group", "cluster");
    expect(kept).toMatchObject([{ skip_destroy: true }]);
    expect(kept[0].kms_key_id).toBeUndefined();
  });

  test("a principal that is named several times gets one entry, with its path and all its policies", () => {
    const sso = "arn:aws:iam::123456789012:role/aws-reserved/sso.amazonaws.com/AWSReservedSSO_Dev_1a2b";
    const entries = [
      {
        principalArn: sso,
        kubernetesGroups: ["dev"],
        policies: [{ name: "AmazonEKSEditPolicy", namespaces: ["dev-*"] }],
      },
    ];
    const made = synth({ access: { admins: [ADMIN_ARN, ADMIN_ARN], viewers: [sso], entries } });
    expect(made.resources("aws_eks_access_entry", "cluster")).toMatchObject([
      {
        principal_arn: sso,
        kubernetes_groups: ["dev"],
        user_name: "arn:aws:sts::123456789012:assumed-role/AWSReservedSSO_Dev_1a2b/{{SessionName}}",
      },
      { principal_arn: ADMIN_ARN },
      { type: "EC2_LINUX" },
    ]);
    const scopes = made.resources("aws_eks_access_policy_association", "cluster");
    expect(scopes.map((each) => [each.policy_arn.split("/")[1], each.access_scope])).toEqual([
      ["AmazonEKSEditPolicy", { type: "namespace", namespaces: ["dev-*"] }],
      ["AmazonEKSViewPolicy", { type: "cluster" }],
      ["AmazonEKSClusterAdminPolicy", { type: "cluster" }],
    ]);
  });

  test("IRSA's provider has no thumbprint to fight over", () => {
    expect(base.one("aws_iam_openid_connect_provider").thumbprint_list).toBeUndefined();
  });

  test("an adopted cluster gets nothing that it did not have", () => {
    const cluster = { irsa: false, kmsKeyArn: false, logs: false };
    const { stacks } = synth({ adopted: true, vpc: EXISTING_VPC, iam: { clusterRoleArn: ADMIN_ARN }, cluster });
    expect(addresses(stacks.iam)).toEqual(["terraform_data.deletion_protection"]);
    expect(Object.values<Json>(stacks.cluster.resource.aws_eks_cluster)[0].tags).toEqual({});
    expect(stacks.cluster.resource.aws_ec2_tag).toBeUndefined();
  });
});

describe("the five stacks", () => {
  test("each is guarded while deletion protection is on", () => {
    const guarded = (made: ReturnType<typeof synth>) =>
      Object.values(made.stacks).map(
        (stack) => stack.resource.terraform_data.deletion_protection.lifecycle.prevent_destroy,
      );
    expect(guarded(base)).toEqual(Array(5).fill(true));
    expect(guarded(synth({ cluster: { deletionProtection: false } }))).toEqual(Array(5).fill(false));
  });

  test("a new node group changes no earlier stack", () => {
    const withGroups = (nodeGroups: object) => synth({ nodeGroups }).stacks;
    const [before, after] = [
      withGroups({ a: { min: 1, max: 2 } }),
      withGroups({ a: { min: 1, max: 2 }, b: { max: 1 } }),
    ];
    expect([after.vpc, after.iam, after.cluster]).toEqual([before.vpc, before.iam, before.cluster]);
  });

  test("the profile and role hold for providers, backends, remote states and the Kubernetes token alike", () => {
    const aws = { accountId: "123456789012", profile: "prod", assumeRoleArn: ADMIN_ARN };
    const stack = synth({ aws, state: { bucket: "states", region: "eu-west-1" } }).stacks["k8s-addons"];
    const identity = { profile: "prod", allowed_account_ids: ["123456789012"] };
    const bucket = { ...identity, bucket: "states", region: "eu-west-1", assume_role: { role_arn: ADMIN_ARN } };
    expect(stack.provider.aws).toMatchObject([{ ...identity, assume_role: [{ role_arn: ADMIN_ARN }] }]);
    expect(stack.terraform.backend.s3).toMatchObject({
      ...bucket,
      key: "ekstack/us-east-1/demo/k8s-addons.tfstate",
      use_lockfile: true,
    });
    expect(stack.data.terraform_remote_state.cluster.config).toMatchObject(bucket);
    for (const provider of [stack.provider.kubernetes, stack.provider.helm]) {
      expect(JSON.stringify(provider)).toMatch(/"--profile","prod"/);
      expect(JSON.stringify(provider)).toContain(`"--role-arn","${ADMIN_ARN}"`);
    }
  });

  test("two configs in one folder never share state", () => {
    const west = { region: "us-west-2", vpc: { zones: ["us-west-2a", "us-west-2b"] } };
    const paths = [base, synth({ name: "other" }), synth(west)].map(
      ({ stacks }) => stacks.iam.terraform.backend.local.path,
    );
    expect(new Set(paths).size).toBe(3);
  });
});
