import type { Json } from "../../test-infra/support/synth";
import { refuseOtherAccount } from "../aws";
import { Deadline } from "../nodes/deadline";
import { refuseOthersCluster, refuseOthersCompute, refuseProtected } from "./checks";
import { awaitClaims, deleteClaims, KARPENTER, LOAD_BALANCERS, retainVolumes } from "./kubernetes";
import { findLoadBalancers } from "./load-balancers";
import { findLogGroup } from "./log-group";
import { surveyNetwork } from "./network";
import { Sweeper } from "./sweep";

const tags = (map: object) => Object.entries(map).map(([Key, Value]) => ({ Key, Value }));
const ids = (things: readonly { id: string }[]) => things.map(({ id }) => id);

/** An account in which every listing has one page, made of these lists. */
function site(lists: Json, calls: Json = {}): Json {
  const service = new Proxy(calls, { get: (_, name: string) => calls[name] ?? (() => [lists]) });
  return { name: "demo", vpcId: "vpc-1", aws: { ec2: service, elb: service, elbv2: service, logs: service } };
}

describe("the sweep", () => {
  const detached = (id: string, more: object) => ({ NetworkInterfaceId: id, Status: "available", ...more });
  const cni = (name: string) => ({ TagSet: tags({ "cluster.k8s.amazonaws.com/name": name }) });

  test("takes only interfaces that are detached and name this cluster", async () => {
    const NetworkInterfaces = [
      detached("ours", cni("demo")),
      detached("of-another-cluster", cni("demo-2")),
      detached("unnamed", { Description: "aws-K8S-i-1" }),
      detached("of-nat", { Description: "Interface for NAT Gateway nat-1" }),
      { NetworkInterfaceId: "attached", Status: "in-use", Attachment: { InstanceId: "i-1" }, ...cni("demo") },
      { NetworkInterfaceId: "lingering", Status: "in-use", Description: "ELB net/gone/1" },
    ];
    const Reservations = [{ Instances: [{ InstanceId: "i-1", State: { Name: "running" } }] }];
    const nat: Json = { attributes: { id: "nat-1" } };
    const { leftovers, going, foreign } = await surveyNetwork(site({ NetworkInterfaces, Reservations }), [nat]);
    expect([leftovers, going, foreign].map(ids)).toEqual([
      ["ours"],
      ["lingering"],
      ["of-another-cluster", "unnamed", "attached"],
    ]);
  });

  test("takes the groups of EKS and the controllers, but not one that merely carries the cluster's tag", async () => {
    const owned = tags({ "kubernetes.io/cluster/demo": "owned" });
    const SecurityGroups = [
      { GroupId: "eks", Tags: tags({ "aws:eks:cluster-name": "demo" }) },
      { GroupId: "controller", Tags: tags({ "elbv2.k8s.aws/cluster": "demo" }) },
      { GroupId: "classic", GroupName: "k8s-elb-a1", Tags: owned },
      { GroupId: "eksctl", GroupName: "eksctl-demo-nodes", Tags: owned },
      { GroupId: "default", GroupName: "default" },
    ];
    const { leftovers, foreign } = await surveyNetwork(site({ SecurityGroups }), []);
    expect([leftovers, foreign].map(ids)).toEqual([["eks", "controller", "classic"], ["eksctl"]]);
  });

  test("keeps a group that a database's rule names, and changes no such rule", async () => {
    const SecurityGroups = [
      { GroupId: "eks", Tags: tags({ "aws:eks:cluster-name": "demo" }) },
      { GroupId: "database", IpPermissions: [{ UserIdGroupPairs: [{ GroupId: "eks" }] }] },
    ];
    const SecurityGroupRules = [{ GroupId: "database", ReferencedGroupInfo: { GroupId: "eks" } }];
    const { leftovers, held } = await surveyNetwork(site({ SecurityGroups, SecurityGroupRules }), []);
    expect(leftovers).toEqual([]);
    expect(held).toEqual([{ kind: "security group", id: "eks", detail: "database uses it" }]);
  });

  test("leaves another cluster's load balancers, and a person's own", async () => {
    const tagged = {
      ours: { "elbv2.k8s.aws/cluster": "demo" },
      theirs: { "elbv2.k8s.aws/cluster": "demo-2" },
      handmade: { "kubernetes.io/cluster/demo": "owned" },
      ...Object.fromEntries([...Array(30).keys()].map((index) => [`other-${index}`, {}])),
    };
    const LoadBalancers = Object.keys(tagged).map((LoadBalancerArn) => ({ LoadBalancerArn, VpcId: "vpc-1" }));
    const describeTags = async ({ ResourceArns }) => {
      expect(ResourceArns.length).toBeLessThanOrEqual(20);
      return { TagDescriptions: ResourceArns.map((ResourceArn) => ({ ResourceArn, Tags: tags(tagged[ResourceArn]) })) };
    };
    expect(ids(await findLoadBalancers(site({ LoadBalancers }, { describeTags })))).toEqual(["ours"]);
  });

  test("names what AWS will not let go of when the time is up", async () => {
    const remove = () =>
      Promise.reject(Object.assign(new Error("has a dependent object"), { name: "DependencyViolation" }));
    const sweep = new Sweeper(new Deadline(1)).sweep(
      async () => [{ kind: "security group", id: "sg-1", remove }],
      () => {},
    );
    await expect(sweep).rejects.toThrow("security group sg-1: has a dependent object");
  });
});

describe("inside the cluster", () => {
  /** A cluster in which nothing ever changes. */
  function cluster(lists: Record<string, object[]>) {
    const writes: string[] = [];
    const write = (verb: string) => async (path: string) =>
      writes.push(`${verb} ${path.split("/").slice(-2).join("/")}`);
    const list = async (path: string) => lists[path.split("/").at(-1)] ?? [];
    return { kubernetes: { list, delete: write("delete"), patch: write("patch") } as Json, writes };
  }
  const ingresses = [
    { metadata: { name: "alb", namespace: "apps", finalizers: ["ingress.k8s.aws/resources"] } },
    { metadata: { name: "nginx", namespace: "apps" } },
  ];
  const removeBalancers = async (kubernetes: Json) =>
    awaitClaims(kubernetes, LOAD_BALANCERS, await deleteClaims(kubernetes, LOAD_BALANCERS), new Deadline(1), () => {});

  test("a running controller is waited for, and what it has yet to finish is named", async () => {
    const pods = [{ status: { conditions: [{ type: "Ready", status: "True" }] } }];
    const { kubernetes, writes } = cluster({ ingresses, pods });
    await expect(removeBalancers(kubernetes)).rejects.toThrow("waiting for Ingress apps/alb");
    expect(writes).toEqual(["delete ingresses/alb"]);
  });

  test("a controller that is down holds nothing up, by finalizer or by webhook", async () => {
    const { kubernetes, writes } = cluster({ ingresses });
    await removeBalancers(kubernetes);
    expect(writes.slice(1)).toEqual([
      "delete mutatingwebhookconfigurations/aws-load-balancer-webhook",
      "delete validatingwebhookconfigurations/aws-load-balancer-webhook",
      "patch ingresses/alb",
    ]);
  });

  test("Karpenter's node pools are deleted, and Auto Mode's are left to EKS", async () => {
    const pool = (name: string, kind: string) => ({
      metadata: { name },
      spec: { template: { spec: { nodeClassRef: { kind } } } },
    });
    const { kubernetes, writes } = cluster({ nodepools: [pool("spot", "EC2NodeClass"), pool("system", "NodeClass")] });
    await deleteClaims(kubernetes, KARPENTER);
    expect(writes).toEqual(["delete nodepools/spot"]);
  });

  test("a volume that would go with its claim is retained", async () => {
    const persistentvolumes = ["Delete", "Retain"].map((name) => ({
      metadata: { name },
      spec: { persistentVolumeReclaimPolicy: name },
    }));
    const { kubernetes, writes } = cluster({ persistentvolumes });
    await retainVolumes(kubernetes);
    expect(writes).toEqual(["patch persistentvolumes/Delete"]);
  });
});

describe("the log group", () => {
  const role: Json = { attributes: { create_date: "2027-01-02T00:00:00Z" } };
  const fateOf = async (made: string, logs: object) => {
    const logGroups = [{ logGroupName: "/aws/eks/demo/cluster", creationTime: Date.parse(made) }];
    const found = await findLogGroup(site({ logGroups }), { name: "demo", cluster: { logs } } as Json, [role]);
    return [found.leftovers.length, found.kept.length];
  };

  test("is swept if EKS made it again", async () => expect(await fateOf("2027-01-03", {})).toEqual([1, 0]));
  test("is kept if it is older than the cluster", async () => expect(await fateOf("2027-01-01", {})).toEqual([0, 1]));
  test("is kept on request", async () => expect(await fateOf("2027-01-03", { keepOnDestroy: true })).toEqual([0, 1]));
});

describe("destroy refuses", () => {
  const spec = (deletionProtection: boolean): Json => ({ name: "demo", cluster: { deletionProtection } });
  const cluster = {
    name: "demo",
    endpoint: "https://b",
    resourcesVpcConfig: { vpcId: "vpc-1" },
    tags: { "ekstack:cluster": "demo" },
  };

  test("while protection is on in the config, or still on in EKS", () => {
    expect(() => refuseProtected(spec(true))).toThrow("cluster.deletionProtection is on");
    expect(() => refuseProtected(spec(false), { deletionProtection: true })).toThrow("a deploy of its own");
  });

  test("a state of another account", () => {
    const guard: Json = { attributes: { input: { value: { accountId: "111111111111" } } } };
    expect(() => refuseOtherAccount([guard], { account: "222222222222" } as Json)).toThrow("of account 111111111111");
  });

  test("a cluster that only shares the name of the one in the state", () => {
    const recorded: Json = { type: "aws_eks_cluster", attributes: { endpoint: "https://a" } };
    expect(() => refuseOthersCluster(cluster, [recorded])).toThrow("left alone");
    expect(() => refuseOthersCluster(cluster, [])).toThrow("left alone");
  });

  test("no cluster that a killed apply left in our VPC", () => {
    expect(refuseOthersCluster(cluster, [{ type: "aws_vpc", attributes: { id: "vpc-1" } } as Json])).toBe(true);
  });

  test("a cluster under someone else's node group", () => {
    expect(() => refuseOthersCompute([{ kind: "managed node group", id: "theirs" }])).toThrow("node group theirs");
    expect(() => refuseOthersCompute([{ kind: "EKS add-on", id: "adot" }])).not.toThrow();
  });
});
