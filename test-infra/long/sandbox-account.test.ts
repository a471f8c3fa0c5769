import { AutoScaling } from "@aws-sdk/client-auto-scaling";
import { CloudWatchLogs } from "@aws-sdk/client-cloudwatch-logs";
import { EC2 } from "@aws-sdk/client-ec2";
import { ElasticLoadBalancingV2 } from "@aws-sdk/client-elastic-load-balancing-v2";
import { KMS } from "@aws-sdk/client-kms";
import { SSM } from "@aws-sdk/client-ssm";
import { STS } from "@aws-sdk/client-sts";
import { eventually, sandboxScenario, useProject } from "../support/scenario";

const REGION = "ap-northeast-3";
const AMI = "/aws/service/eks/optimized-ami/1.35/amazon-linux-2023/x86_64/standard/recommended/image_id";
const soon = (check) => eventually(check, { seconds: 30, every: 0.1 });
const refusal = (call) =>
  call.then(
    () => "allowed",
    (error) => error.name,
  );

sandboxScenario("the sandbox's account answers as AWS does", () => {
  const project = useProject({ label: "account" });
  const sdk = { ...project.sdk, region: REGION };
  const [ec2, scaling] = [new EC2(sdk), new AutoScaling(sdk)];
  const recommended = async () => (await new SSM(sdk).getParameter({ Name: AMI })).Parameter.Value;

  async function network() {
    const { VpcId } = (await ec2.createVpc({ CidrBlock: "10.0.0.0/16" })).Vpc;
    const subnets = [];
    for (const [index, zone] of ["a", "b"].entries()) {
      const subnet = { VpcId, CidrBlock: `10.0.${index}.0/24`, AvailabilityZone: REGION + zone };
      subnets.push((await ec2.createSubnet(subnet)).Subnet.SubnetId);
    }
    const { GroupId } = await ec2.createSecurityGroup({ VpcId, GroupName: "used", Description: "used" });
    return { VpcId, subnets, GroupId };
  }

  test("a leftover interface keeps its subnet and security group from being deleted", async () => {
    const { subnets, GroupId } = await network();
    const [SubnetId] = subnets;
    const { NetworkInterfaceId } = (await ec2.createNetworkInterface({ SubnetId, Groups: [GroupId] })).NetworkInterface;
    const deletions = () =>
      Promise.all([ec2.deleteSubnet({ SubnetId }), ec2.deleteSecurityGroup({ GroupId })].map(refusal));
    expect(await deletions()).toEqual(["DependencyViolation", "DependencyViolation"]);
    await ec2.deleteNetworkInterface({ NetworkInterfaceId });
    expect(await deletions()).toEqual(["allowed", "allowed"]);
  });

  test("so does a load balancer, which also holds the internet gateway", async () => {
    const { VpcId, subnets, GroupId } = await network();
    const { InternetGatewayId } = (await ec2.createInternetGateway()).InternetGateway;
    await ec2.attachInternetGateway({ InternetGatewayId, VpcId });
    const elb = new ElasticLoadBalancingV2(sdk);
    const made = await elb.createLoadBalancer({ Name: project.name, Subnets: subnets, SecurityGroups: [GroupId] });
    const deletions = () =>
      Promise.all(
        [
          ec2.deleteSubnet({ SubnetId: subnets[0] }),
          ec2.deleteSecurityGroup({ GroupId }),
          ec2.detachInternetGateway({ InternetGatewayId, VpcId }),
        ].map(refusal),
      );
    expect(await deletions()).toEqual(Array(3).fill("DependencyViolation"));
    await elb.deleteLoadBalancer({ LoadBalancerArn: made.LoadBalancers[0].LoadBalancerArn });
    expect(await deletions()).toEqual(Array(3).fill("allowed"));
  });

  test("a log group takes only a key whose policy admits CloudWatch Logs", async () => {
    const keyFor = async (Principal) => {
      const Policy = JSON.stringify({ Statement: [{ Effect: "Allow", Action: "kms:*", Resource: "*", Principal }] });
      return (await new KMS(sdk).createKey({ Policy })).KeyMetadata.Arn;
    };
    const create = (kmsKeyId) =>
      refusal(new CloudWatchLogs(sdk).createLogGroup({ logGroupName: project.name, kmsKeyId }));
    expect(await create(await keyFor({ AWS: "arn:aws:iam::123456789012:root" }))).toBe("AccessDeniedException");
    expect(await create(await keyFor({ Service: `logs.${REGION}.amazonaws.com` }))).toBe("allowed");
  });

  test("a disk takes its size from the image, and cannot be smaller", async () => {
    const launch = async (Ebs) => {
      const BlockDeviceMappings = [{ DeviceName: "/dev/xvda", Ebs }];
      const request = { ImageId: await recommended(), InstanceType: "m6i.large", MinCount: 1, MaxCount: 1 };
      return (await ec2.runInstances({ ...request, BlockDeviceMappings })).Instances[0].InstanceId;
    };
    expect(await refusal(launch({ VolumeSize: 8 }))).toBe("InvalidBlockDeviceMapping");
    const InstanceIds = [await launch({ Encrypted: true })];
    const { Volumes } = await ec2.describeVolumes({
      Filters: [{ Name: "attachment.instance-id", Values: InstanceIds }],
    });
    await ec2.terminateInstances({ InstanceIds });
    expect(Volumes).toMatchObject([{ Size: 20, Encrypted: true }]);
  });

  describe("an Auto Scaling group", () => {
    const AutoScalingGroupName = project.name;
    const LaunchTemplate = { LaunchTemplateName: project.name, Version: "$Latest" };
    const instances = async () =>
      (await scaling.describeAutoScalingGroups({ AutoScalingGroupNames: [AutoScalingGroupName] })).AutoScalingGroups[0]
        .Instances;
    const expectStates = (...expected) =>
      soon(async () => {
        const states = (await instances()).map((each) => `v${each.LaunchTemplate.Version} ${each.LifecycleState}`);
        expect(states.sort()).toEqual(expected);
      });
    const terminate = (InstanceId, ShouldDecrementDesiredCapacity = false) =>
      scaling.terminateInstanceInAutoScalingGroup({ InstanceId, ShouldDecrementDesiredCapacity });

    beforeAll(async () => {
      const LaunchTemplateData = { ImageId: await recommended(), InstanceType: "m6i.large" };
      await ec2.createLaunchTemplate({ LaunchTemplateName: project.name, LaunchTemplateData });
      await scaling.createAutoScalingGroup({
        AutoScalingGroupName,
        LaunchTemplate,
        MinSize: 2,
        MaxSize: 3,
        VPCZoneIdentifier: (await network()).subnets.join(),
        LifecycleHookSpecificationList: [
          { LifecycleHookName: "drain", LifecycleTransition: "autoscaling:EC2_INSTANCE_TERMINATING" },
        ],
      });
    });
    afterAll(() => scaling.deleteAutoScalingGroup({ AutoScalingGroupName, ForceDelete: true }));

    test("fills its zones evenly", async () => {
      await expectStates("v1 InService", "v1 InService");
      expect((await instances()).map((each) => each.AvailabilityZone).sort()).toEqual([`${REGION}a`, `${REGION}b`]);
    });

    test("refuses sizes out of bounds, a type of the wrong architecture, and deletion while it has instances", async () => {
      const Overrides = [{ InstanceType: "m7g.large" }];
      const MixedInstancesPolicy = { LaunchTemplate: { LaunchTemplateSpecification: LaunchTemplate, Overrides } };
      const [{ InstanceId }] = await instances();
      await expect(scaling.setDesiredCapacity({ AutoScalingGroupName, DesiredCapacity: 4 })).rejects.toThrow(
        /max size:3/,
      );
      await expect(terminate(InstanceId, true)).rejects.toThrow(/min size constraint/);
      await expect(scaling.updateAutoScalingGroup({ AutoScalingGroupName, MixedInstancesPolicy })).rejects.toThrow(
        /arm64/,
      );
      await expect(scaling.deleteAutoScalingGroup({ AutoScalingGroupName })).rejects.toThrow(/still in the group/);
    });

    test("replaces an instance from the current template, and holds the old one until its hook is answered", async () => {
      const [{ InstanceId, ImageId: old }] = await instances();
      await project.controls.publishImages(REGION, "1.35");
      const ImageId = await recommended();
      expect(ImageId).not.toBe(old);
      await ec2.createLaunchTemplateVersion({
        LaunchTemplateName: project.name,
        SourceVersion: "1",
        LaunchTemplateData: { ImageId },
      });
      await terminate(InstanceId);
      await expectStates("v1 InService", "v1 Terminating:Wait", "v2 InService");
      const answer = { LifecycleHookName: "drain", LifecycleActionResult: "CONTINUE" };
      await scaling.completeLifecycleAction({ AutoScalingGroupName, InstanceId, ...answer });
      await expectStates("v1 InService", "v2 InService");
      expect((await instances()).map((each) => each.ImageId)).toEqual([old, ImageId]);
    });
  });

  test("faults hit one scope's calls and no other's", async () => {
    const deployer = new STS({ ...project.target.clientSettings(`deployer/${project.name}`, REGION), maxAttempts: 1 });
    const ask = (sts = deployer) => refusal(sts.getCallerIdentity());
    await project.setFaults({ throttleEvery: 2, expireAfter: 3 });
    const calls = await project.callsDuring(async () => {
      expect([await ask(), await ask(), await ask(), await ask()]).toEqual([
        "allowed",
        "Throttling",
        "allowed",
        "ExpiredToken",
      ]);
      expect(await ask(new STS(sdk))).toBe("allowed");
    });
    expect(calls).toEqual({ "sts:GetCallerIdentity": 4 });
  });

  test("a role that does not exist cannot be assumed, and an unknown key is nobody", async () => {
    const RoleArn = "arn:aws:iam::123456789012:role/nobody";
    expect(await refusal(new STS(sdk).assumeRole({ RoleArn, RoleSessionName: "test" }))).toBe("AccessDenied");
    const credentials = { accessKeyId: "AKIASOMEBODYELSE0000", secretAccessKey: "x" };
    expect(await refusal(new STS({ ...sdk, credentials }).getCallerIdentity())).toBe("InvalidClientTokenId");
  });
});
