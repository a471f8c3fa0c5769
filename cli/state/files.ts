import { randomUUID } from "node:crypto";
import * as fs from "node:fs/promises";
import { join } from "node:path";
import { type Aws, isAwsError, unless } from "../aws";
import { UserError } from "../errors";

/** The folder that holds a cluster's states, on disk or in a bucket. A reader never sees half a write. */
export interface Files {
  /** The file's place, for a message. */
  where(name: string): string;
  read(name: string): Promise<string | undefined>;
  write(name: string, text: string): Promise<void>;
  /** Writes the file unless it exists. Of several callers at once, exactly one gets true. */
  create(name: string, text: string): Promise<boolean>;
  remove(name: string): Promise<void>;
}

export function localFiles(folder: string): Files {
  const where = (name: string): string => join(folder, name);
  const publish = async (name: string, text: string, move: typeof fs.link): Promise<true> => {
    const draft = where(`.${name}.${randomUUID()}`);
    await fs.mkdir(folder, { recursive: true });
    await fs.writeFile(draft, text, { mode: 0o600 });
    await move(draft, where(name)).finally(() => fs.rm(draft, { force: true }));
    return true;
  };
  const on =
    <T>(code: string, result: T) =>
    (error: NodeJS.ErrnoException): T => {
      if (error.code === code) return result;
      throw new UserError(`The state folder cannot be used: ${error.message}`);
    };
  return {
    where,
    read: (name) => fs.readFile(where(name), "utf8").catch(on("ENOENT", undefined)),
    write: async (name, text) => void (await publish(name, text, fs.rename)),
    create: (name, text) => publish(name, text, fs.link).catch(on("EEXIST", false)),
    remove: (name) => fs.rm(where(name), { force: true }),
  };
}

export function bucketFiles(aws: Aws, bucket: string, folder: string): Files {
  const at = (name: string): { Bucket: string; Key: string } => ({ Bucket: bucket, Key: `${folder}/${name}` });
  const explain = (error: Error): never => {
    if (isAwsError(error, "NoSuchBucket")) {
      throw new UserError(
        `state.bucket: there is no bucket "${bucket}". Check its name, or have "ekstack init" make it.`,
      );
    }
    if (isAwsError(error, "PermanentRedirect", "AuthorizationHeaderMalformed")) {
      throw new UserError(`state.bucket: "${bucket}" is not in ${aws.target.region}. Set state.region to its region.`);
    }
    throw error instanceof UserError ? error : new UserError(`s3://${bucket}/${folder}: ${error.message}`);
  };
  // Encrypted as Terraform's backend encrypts the states, so that a bucket policy that admits those admits these.
  const put = (name: string, Body: string, IfNoneMatch?: string): Promise<unknown> =>
    aws.s3.putObject({
      ...at(name),
      Body,
      IfNoneMatch,
      ServerSideEncryption: "AES256",
      ContentType: "application/json",
    });
  return {
    where: (name) => `s3://${bucket}/${folder}/${name}`,
    read: async (name) =>
      (await unless(aws.s3.getObject(at(name)), "NoSuchKey").catch(explain))?.Body?.transformToString(),
    write: async (name, text) => void (await put(name, text).catch(explain)),
    create: (name, text) =>
      unless(put(name, text, "*"), "PreconditionFailed", "ConditionalRequestConflict").then(Boolean, explain),
    remove: async (name) => void (await aws.s3.deleteObject(at(name)).catch(explain)),
  };
}
