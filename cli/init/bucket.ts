import type { BucketLocationConstraint } from "@aws-sdk/client-s3";
import type { Spec } from "../../config/spec";
import { Aws, checkAccount, tagMap, unless } from "../aws";
import { UserError } from "../errors";

const MADE_BY_US = "ekstack:state-bucket";

/** Makes the state bucket, or finishes one that an earlier run began. Any other bucket is left as it is. */
export async function createBucket(spec: Spec): Promise<string> {
  if (!spec.state) throw new UserError("--create-bucket: the config names no bucket. Set state.bucket in it first.");
  const { bucket: Bucket, region = spec.region } = spec.state;
  const aws = Aws.for(spec).inRegion(region);
  const { account } = await checkAccount(aws);
  const { s3 } = aws;
  const bucket = { Bucket, ExpectedBucketOwner: account };

  const found = await unless(s3.headBucket(bucket), "NotFound").catch((error: unknown) => {
    const status = (error as { $metadata?: { httpStatusCode?: number } }).$metadata?.httpStatusCode;
    if (status !== 403 && status !== 301) throw error;
    throw new UserError(
      `state.bucket: "${Bucket}" exists, but not in ${region} of account ${account}, or you may not list it. Choose another name, or set state.region.`,
    );
  });
  if (found) {
    const tags = await unless(s3.getBucketTagging(bucket), "NoSuchTagSet");
    if (tagMap(tags?.TagSet)[MADE_BY_US] !== "unfinished") return `The bucket ${Bucket} exists, and was left as it is.`;
  } else {
    const where = region === "us-east-1" ? undefined : { LocationConstraint: region as BucketLocationConstraint };
    await s3.createBucket({ Bucket, CreateBucketConfiguration: where });
  }
  const tag = (Value: string): Promise<unknown> =>
    s3.putBucketTagging({ ...bucket, Tagging: { TagSet: [{ Key: MADE_BY_US, Value }] } });

  await tag("unfinished");
  await s3.putPublicAccessBlock({
    ...bucket,
    PublicAccessBlockConfiguration: {
      BlockPublicAcls: true,
      IgnorePublicAcls: true,
      BlockPublicPolicy: true,
      RestrictPublicBuckets: true,
    },
  });
  await s3.putBucketVersioning({ ...bucket, VersioningConfiguration: { Status: "Enabled" } });
  await s3.putBucketEncryption({
    ...bucket,
    ServerSideEncryptionConfiguration: { Rules: [{ ApplyServerSideEncryptionByDefault: { SSEAlgorithm: "AES256" } }] },
  });
  await tag("ready");
  return `Made the bucket ${Bucket} in ${region}: versioned, encrypted and private.`;
}
