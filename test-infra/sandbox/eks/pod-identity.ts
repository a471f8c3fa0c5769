import { randomBytes } from "node:crypto";
import type * as Eks from "@aws-sdk/client-eks";
import { checkRole } from "./account";
import { check, found, inUse, invalidRequest } from "./errors";
import { page } from "./page";
import { arnOf, type Call, type ClusterRecord, clusterNamed, type Input, runningCluster } from "./state";
import { checkedTags } from "./tags";

type NewAssociation = Omit<Input<Eks.CreatePodIdentityAssociationRequest>, "clusterName"> & { ownerArn?: string };
type Named = Input<Eks.DescribePodIdentityAssociationRequest>;

const checkPodRole = ({ account }: ClusterRecord, arn: string): Promise<void> =>
  checkRole(account, arn, "pods.eks.amazonaws.com", ["sts:AssumeRole", "sts:TagSession"]);

export const associationFor = (
  { associations }: ClusterRecord,
  namespace: string,
  serviceAccount: string,
): Eks.PodIdentityAssociation | undefined =>
  [...associations.values()].find((each) => each.namespace === namespace && each.serviceAccount === serviceAccount);

/** An add-on may replace an association of its own. */
export async function checkAssociation(record: ClusterRecord, input: NewAssociation): Promise<void> {
  const { namespace, serviceAccount, roleArn, ownerArn } = input;
  check(/^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$/.test(namespace), `The namespace ${namespace} is not valid`);
  check(/^[a-z0-9]([a-z0-9.-]{0,251}[a-z0-9])?$/.test(serviceAccount), `The name ${serviceAccount} is not valid`);
  checkedTags(input.tags);
  await checkPodRole(record, roleArn);
  const existing = associationFor(record, namespace, serviceAccount);
  if (existing && (!ownerArn || existing.ownerArn !== ownerArn)) {
    throw inUse(`Association already exists: ${existing.associationId}`);
  }
}

export function addAssociation(record: ClusterRecord, input: NewAssociation): Eks.PodIdentityAssociation {
  const { namespace, serviceAccount, roleArn, targetRoleArn, ownerArn, tags = {}, disableSessionTags = false } = input;
  const associationId = `a-${randomBytes(9).toString("hex").slice(1)}`;
  const association = {
    ...{ namespace, serviceAccount, roleArn, targetRoleArn, ownerArn, tags, disableSessionTags, associationId },
    clusterName: record.name,
    associationArn: arnOf(record.region, "podidentityassociation", record.name, associationId),
    createdAt: new Date(),
    modifiedAt: new Date(),
  };
  record.associations.set(associationId, association);
  record.kubernetes?.wake();
  return association;
}

const associationNamed = (call: Call, { clusterName, associationId }: Named): Eks.PodIdentityAssociation =>
  found(clusterNamed(call, clusterName).associations.get(associationId), `No association found: ${associationId}`);

function ownAssociation(call: Call, input: Named): Eks.PodIdentityAssociation {
  const association = associationNamed(call, input);
  if (association.ownerArn) throw invalidRequest(`The association is owned by ${association.ownerArn}`);
  return association;
}

export const podIdentityActions = {
  async CreatePodIdentityAssociation(
    call: Call,
    input: Input<Eks.CreatePodIdentityAssociationRequest>,
  ): Promise<Eks.CreatePodIdentityAssociationResponse> {
    const record = runningCluster(call, input.clusterName);
    await checkAssociation(record, input);
    return { association: addAssociation(record, input) };
  },

  DescribePodIdentityAssociation(call: Call, input: Named): Eks.DescribePodIdentityAssociationResponse {
    return { association: associationNamed(call, input) };
  },

  ListPodIdentityAssociations(
    call: Call,
    input: Input<Eks.ListPodIdentityAssociationsRequest>,
  ): Eks.ListPodIdentityAssociationsResponse {
    const summaries = [...clusterNamed(call, input.clusterName).associations.values()]
      .filter(({ namespace }) => (input.namespace ?? namespace) === namespace)
      .filter(({ serviceAccount }) => (input.serviceAccount ?? serviceAccount) === serviceAccount)
      .map(({ clusterName, namespace, serviceAccount, associationArn, associationId, ownerArn }) => ({
        clusterName,
        namespace,
        serviceAccount,
        associationArn,
        associationId,
        ownerArn,
      }));
    const [associations, nextToken] = page(summaries, input);
    return { associations, nextToken };
  },

  async UpdatePodIdentityAssociation(
    call: Call,
    input: Input<Eks.UpdatePodIdentityAssociationRequest>,
  ): Promise<Eks.UpdatePodIdentityAssociationResponse> {
    const association = ownAssociation(call, input);
    if (input.roleArn) await checkPodRole(clusterNamed(call, input.clusterName), input.roleArn);
    association.roleArn = input.roleArn ?? association.roleArn;
    association.disableSessionTags = input.disableSessionTags ?? association.disableSessionTags;
    association.targetRoleArn = (input.targetRoleArn ?? association.targetRoleArn) || undefined;
    association.modifiedAt = new Date();
    return { association };
  },

  DeletePodIdentityAssociation(call: Call, input: Named): Eks.DeletePodIdentityAssociationResponse {
    const association = ownAssociation(call, input);
    clusterNamed(call, input.clusterName).associations.delete(input.associationId);
    return { association };
  },
};
