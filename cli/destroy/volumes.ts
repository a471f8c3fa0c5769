import type { Volume } from "@aws-sdk/client-ec2";
import type { V1PersistentVolume } from "@kubernetes/client-node" with { "resolution-mode": "import" };
import { kubernetesClusterTag } from "../../modules/shared/node-tags";
import { OWNER_TAG } from "../../modules/shared/tags";
import { all, tagMap } from "../aws";
import type { Site, Thing } from "./leftover";

const CLAIM_TAG = "kubernetes.io/created-for/pvc";

/** The volumes that hold the cluster's data: those that Kubernetes knew of, and those that its EBS driver tagged. */
export async function findVolumes(
  { aws: { ec2 }, name }: Site,
  known: readonly V1PersistentVolume[],
): Promise<Thing[]> {
  const Filters = [{ Name: "tag-key", Values: [`${CLAIM_TAG}/name`] }];
  const isOurs = ({ Tags }: Volume): boolean => {
    const tags = tagMap(Tags);
    const keys = [OWNER_TAG, "ebs.csi.aws.com/cluster-name", "KubernetesCluster", "eks:eks-cluster-name"];
    return kubernetesClusterTag({ name }) in tags || keys.some((key) => tags[key] === name);
  };
  const tagged = (await all(ec2.paginateDescribeVolumes({ Filters }), (page) => page.Volumes)).filter(isOurs);

  const details = new Map<string, string>();
  for (const { spec } of known) {
    const id = spec?.csi?.volumeHandle ?? spec?.awsElasticBlockStore?.volumeID;
    const claim = spec?.claimRef ? ` of ${spec.claimRef.namespace}/${spec.claimRef.name}` : "";
    if (id) details.set(id, `${spec?.capacity?.storage}${claim}`);
  }
  for (const { VolumeId = "", Size, Tags } of tagged) {
    const tags = tagMap(Tags);
    details.set(VolumeId, `${Size}Gi of ${tags[`${CLAIM_TAG}/namespace`]}/${tags[`${CLAIM_TAG}/name`]}`);
  }
  return [...details].map(([id, detail]) => ({ kind: "volume", id, detail }));
}
