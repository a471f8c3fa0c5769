import { createHash } from "node:crypto";
import type { Owner } from "./interfaces";

/** The longest name that AWS takes for each kind of thing. */
export const NAME_LIMITS = {
  role: 64,
  policy: 128,
  queue: 80,
  rule: 64,
  launchTemplate: 128,
  autoScalingGroup: 255,
  securityGroup: 255,
  managedNodeGroup: 63,
  fargateProfile: 100,
  keyAlias: 250,
} as const;

export function digest(value: unknown): string {
  return createHash("sha256").update(JSON.stringify(value)).digest("hex").slice(0, 8);
}

/**
 * `<cluster>-<purpose>-<digest>`, in characters that every service takes. The digest keeps names apart across
 * regions, across letter case and after shortening. Users' states hold these names: the result must never change.
 */
export function physicalName(kind: keyof typeof NAME_LIMITS, owner: Owner, ...purpose: readonly string[]): string {
  const suffix = digest([owner.region, owner.name, ...purpose]);
  const room = NAME_LIMITS[kind] - suffix.length - 2;
  const what = purpose.join("-").replace(/[^\w-]/g, "-");
  const cluster = owner.name.slice(0, Math.max(room - what.length, Math.floor(room / 2)));
  const name = `${cluster}-${what.slice(0, room - cluster.length)}-${suffix}`;
  // EC2 keeps "sg-" for ids.
  return kind === "securityGroup" ? name.replace(/^sg-/i, "sg_") : name;
}
