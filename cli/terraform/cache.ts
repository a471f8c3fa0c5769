import { createHash, randomUUID } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, renameSync, statSync, writeFileSync } from "node:fs";

import { dirname } from "node:path";
import { userCache } from "../../stacks/launch";

/** A place in the user's cache, named for everything that its content depends on. */
export function cachePath(kind: string, inputs: unknown): string {
  const key = createHash("sha256").update(JSON.stringify(inputs)).digest("hex").slice(0, 32);
  return userCache(kind, key);
}

/** The result of `compute`, kept on disk until `inputs` change. */
export async function cached(kind: string, inputs: unknown, compute: () => Promise<Buffer | string>): Promise<Buffer> {
  const path = cachePath(kind, inputs);
  if (existsSync(path)) return readFileSync(path);
  const value = Buffer.from(await compute());
  const draft = `${path}.${randomUUID()}`;
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(draft, value);
  renameSync(draft, path);
  return value;
}

/** Changes whenever the file does: a program can put the modification time back, but not the change time. */
export function fileStamp(path: string): string {
  const { dev, ino, size, mtimeNs, ctimeNs } = statSync(path, { bigint: true });
  return [path, dev, ino, size, mtimeNs, ctimeNs].join(":");
}
