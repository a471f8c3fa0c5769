import { randomUUID } from "node:crypto";
import type * as Eks from "@aws-sdk/client-eks";
import { addFargateProfile, removeFargateProfile } from "../kubernetes/fargate";
import { checkRole } from "./account";
import { isPublic, subnetsOf, zonesOf } from "./cluster-network";
import { check, checkName, found, inUse, overLimit } from "./errors";
import { admitManagedRoles, dismissManagedRole } from "./managed-roles";
import { page } from "./page";
import { arnOf, type Call, type ClusterRecord, clusterNamed, type Input, runningCluster } from "./state";
import { checkedTags } from "./tags";
import { begin, nearlyFinished } from "./work";

type Named = Input<Eks.DescribeFargateProfileRequest>;

const profileNamed = (call: Call, { clusterName, fargateProfileName }: Named): Eks.FargateProfile =>
  found(
    clusterNamed(call, clusterName).fargateProfiles.get(fargateProfileName),
    `No Fargate Profile found with name: ${fargateProfileName}.`,
  ).profile;

function checkNoneIsBusy({ fargateProfiles }: ClusterRecord): void {
  for (const [name, { profile }] of fargateProfiles) {
    if (profile.status === "CREATING" || profile.status === "DELETING") {
      throw inUse(`The cluster currently has Fargate profile ${name} in status ${profile.status}`);
    }
  }
}

function work(
  call: Call,
  profile: Eks.FargateProfile,
  failed: Eks.FargateProfileStatus,
  job: () => Promise<void>,
): void {
  begin(profile, job, ({ message }) => {
    call.log(`Fargate profile ${profile.fargateProfileName} failed: ${message}`);
    profile.status = failed;
  });
}

export const fargateActions = {
  async CreateFargateProfile(
    call: Call,
    input: Input<Eks.CreateFargateProfileRequest>,
  ): Promise<Eks.CreateFargateProfileResponse> {
    const { clusterName, fargateProfileName, podExecutionRoleArn, selectors = [] } = input;
    const record = runningCluster(call, clusterName);
    checkName("fargateProfileName", fargateProfileName, 100);
    if (record.fargateProfiles.has(fargateProfileName)) throw inUse("A Fargate Profile already exists with this name");
    if (record.fargateProfiles.size >= 10) throw overLimit("A cluster can have at most 10 Fargate profiles");
    checkNoneIsBusy(record);
    check(selectors.length >= 1 && selectors.length <= 5, "A Fargate profile must have 1 to 5 selectors");
    for (const { namespace, labels = {} } of selectors) {
      check(namespace && Object.keys(labels).length <= 5, "A selector must have a namespace and at most 5 labels");
    }
    await checkRole(call.account, podExecutionRoleArn, "eks-fargate-pods.amazonaws.com");
    const { vpcId, subnetIds } = record.cluster.resourcesVpcConfig ?? {};
    const ids = input.subnets?.length ? input.subnets : subnetIds;
    const subnets = await subnetsOf(call.account, ids, vpcId);
    for (const subnet of subnets) {
      const isPrivate = !(await isPublic(call.account, subnet));
      check(isPrivate, `Subnet ${subnet.SubnetId} provided in Fargate Profile is not a private subnet`);
    }

    const profile: Eks.FargateProfile = {
      ...{ clusterName, fargateProfileName, podExecutionRoleArn, selectors },
      fargateProfileArn: arnOf(call.region, "fargateprofile", clusterName, fargateProfileName, randomUUID()),
      subnets: ids,
      status: "CREATING",
      health: { issues: [] },
      createdAt: new Date(),
      tags: checkedTags(input.tags),
    };
    record.fargateProfiles.set(fargateProfileName, { profile, zones: zonesOf(subnets) });
    work(call, profile, "CREATE_FAILED", async () => {
      await admitManagedRoles(record);
      await addFargateProfile(record.kubernetes, profile);
      profile.status = "ACTIVE";
    });
    return { fargateProfile: profile };
  },

  async DescribeFargateProfile(call: Call, input: Named): Promise<Eks.DescribeFargateProfileResponse> {
    await nearlyFinished(profileNamed(call, input));
    return { fargateProfile: profileNamed(call, input) };
  },

  ListFargateProfiles(call: Call, input: Input<Eks.ListFargateProfilesRequest>): Eks.ListFargateProfilesResponse {
    const [fargateProfileNames, nextToken] = page(clusterNamed(call, input.clusterName).fargateProfiles.keys(), input);
    return { fargateProfileNames, nextToken };
  },

  DeleteFargateProfile(call: Call, input: Named): Eks.DeleteFargateProfileResponse {
    const profile = profileNamed(call, input);
    const record = runningCluster(call, input.clusterName);
    checkNoneIsBusy(record);
    profile.status = "DELETING";
    work(call, profile, "DELETE_FAILED", async () => {
      await removeFargateProfile(record.kubernetes, profile);
      record.fargateProfiles.delete(input.fargateProfileName);
      await dismissManagedRole(record, profile.podExecutionRoleArn ?? "");
    });
    return { fargateProfile: profile };
  },
};
