/** What a person could do beside ekstack, with the SDK: another role, a stray instance, a second cluster. */
import { EC2, type Instance } from "@aws-sdk/client-ec2";
import { type Cluster, EKS } from "@aws-sdk/client-eks";
import { IAM } from "@aws-sdk/client-iam";
import { STS } from "@aws-sdk/client-sts";
import { afterAll, beforeAll } from "@jest/globals";
import { eventually } from "./eventually";
import { Project } from "./project";

const STRAY = "stray-of";

function trusting(Principal: object): string {
  return JSON.stringify({
    Version: "2012-10-17",
    Statement: [{ Effect: "Allow", Action: "sts:AssumeRole", Principal }],
  });
}

/** Runs `work` with the credentials of a role that has no rights, and that lasts as long as `work` does. */
export async function assumeNewRole(project: Project, work: (env: NodeJS.ProcessEnv) => Promise<void>): Promise<void> {
  const iam = new IAM(project.sdk);
  const RoleName = `${project.name}-stranger`;
  const { Role } = await iam.createRole({
    RoleName,
    AssumeRolePolicyDocument: trusting({ AWS: project.target.adminArn }),
  });
  try {
    // On AWS a new role takes some seconds to be known.
    const { Credentials } = await eventually(() =>
      new STS(project.sdk).assumeRole({ RoleArn: Role?.Arn, RoleSessionName: "stranger" }),
    );
    await work({
      AWS_ACCESS_KEY_ID: Credentials?.AccessKeyId,
      AWS_SECRET_ACCESS_KEY: Credentials?.SecretAccessKey,
      AWS_SESSION_TOKEN: Credentials?.SessionToken,
      AWS_PROFILE: undefined,
    });
  } finally {
    await iam.deleteRole({ RoleName });
  }
}

export interface NodeTemplate {
  readonly project: Project;
  readonly cluster: Cluster;
  readonly instance: Instance;
  readonly userData: string;
}

/** One of a group's instances, to launch others like it. */
export async function templateOf(project: Project, group: string): Promise<NodeTemplate> {
  const ec2 = new EC2(project.sdk);
  const { cluster = {} } = await new EKS(project.sdk).describeCluster({ name: project.name });
  const [node] = await project.list("nodes", "--selector", `ekstack.io/node-group=${group}`);
  const InstanceId = String(node?.spec?.providerID).split("/").at(-1) ?? "";
  const { Reservations = [] } = await ec2.describeInstances({ InstanceIds: [InstanceId] });
  const { UserData } = await ec2.describeInstanceAttribute({ InstanceId, Attribute: "userData" });
  const userData = Buffer.from(UserData?.Value ?? "", "base64").toString();
  return { project, cluster, instance: Reservations[0]?.Instances?.[0] ?? {}, userData };
}

interface Changes {
  /** Texts of the user data, each with what takes its place. */
  readonly replace?: Readonly<Record<string, string>>;
  readonly profile?: string;
  readonly securityGroup?: string;
}

/** Returns the new instance's id. `useBareCluster` terminates it at the end. */
export async function launchLike({ project, instance, userData }: NodeTemplate, changes: Changes): Promise<string> {
  const changed = Object.entries(changes.replace ?? {}).reduce((text, [old, replacement]) => {
    if (!text.includes(old)) throw new Error(`The user data does not hold ${old}:\n${text}`);
    return text.replaceAll(old, replacement);
  }, userData);
  const groups = instance.SecurityGroups?.map(({ GroupId }) => String(GroupId));
  const { Instances = [] } = await new EC2(project.sdk).runInstances({
    MinCount: 1,
    MaxCount: 1,
    ImageId: instance.ImageId,
    InstanceType: instance.InstanceType,
    SubnetId: instance.SubnetId,
    SecurityGroupIds: changes.securityGroup ? [changes.securityGroup] : groups,
    IamInstanceProfile: changes.profile ? { Name: changes.profile } : { Arn: instance.IamInstanceProfile?.Arn },
    UserData: Buffer.from(changed).toString("base64"),
    TagSpecifications: [{ ResourceType: "instance", Tags: [{ Key: STRAY, Value: project.name }] }],
  });
  return String(Instances[0]?.InstanceId);
}

export interface BareCluster {
  readonly project: Project;
  /** Of a role that this cluster admits as a node's, and the other does not. */
  readonly profile: string;
  launchNode(): Promise<string>;
  addCni(): Promise<unknown>;
}

/** A second cluster in a deployed project's network, with no add-on at all. For the sandbox only. */
export function useBareCluster(beside: Project): BareCluster {
  const project = new Project(beside.target, { label: "bare" });
  const { name } = project;
  const eks = new EKS(project.sdk);
  const describe = async (name: string): Promise<Cluster> => (await eks.describeCluster({ name })).cluster ?? {};

  beforeAll(async () => {
    project.create();
    const iam = new IAM(project.sdk);
    const AssumeRolePolicyDocument = trusting({ Service: "ec2.amazonaws.com" });
    const { Role } = await iam.createRole({ RoleName: name, AssumeRolePolicyDocument });
    await iam.createInstanceProfile({ InstanceProfileName: name });
    await iam.addRoleToInstanceProfile({ InstanceProfileName: name, RoleName: name });
    const { roleArn, version, resourcesVpcConfig, kubernetesNetworkConfig } = await describe(beside.name);
    await eks.createCluster({
      name,
      roleArn,
      version,
      resourcesVpcConfig: { subnetIds: resourcesVpcConfig?.subnetIds, endpointPrivateAccess: true },
      kubernetesNetworkConfig: { serviceIpv4Cidr: kubernetesNetworkConfig?.serviceIpv4Cidr },
      accessConfig: { authenticationMode: "API" },
      bootstrapSelfManagedAddons: false,
    });
    await eventually(async () => {
      const { status } = await describe(name);
      if (status !== "ACTIVE") throw new Error(`${name} is ${status}.`);
    });
    await eks.createAccessEntry({ clusterName: name, principalArn: Role?.Arn, type: "EC2_LINUX" });
  });

  afterAll(async () => {
    const ec2 = new EC2(beside.sdk);
    const { Reservations = [] } = await ec2.describeInstances({
      Filters: [{ Name: `tag:${STRAY}`, Values: [beside.name] }],
    });
    const InstanceIds = Reservations.flatMap(({ Instances = [] }) =>
      Instances.map(({ InstanceId }) => String(InstanceId)),
    );
    if (InstanceIds.length > 0) await ec2.terminateInstances({ InstanceIds });
    await project.dispose();
  });

  return {
    project,
    profile: name,
    addCni: () => eks.createAddon({ clusterName: name, addonName: "vpc-cni" }),
    async launchNode(): Promise<string> {
      const [template, own] = await Promise.all([templateOf(beside, "workers"), describe(name)]);
      const replace = {
        [String(template.cluster.endpoint)]: String(own.endpoint),
        [String(template.cluster.certificateAuthority?.data)]: String(own.certificateAuthority?.data),
        [beside.name]: name,
      };
      return launchLike(template, {
        replace,
        profile: name,
        securityGroup: own.resourcesVpcConfig?.clusterSecurityGroupId,
      });
    },
  };
}
