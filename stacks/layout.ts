import { join, resolve } from "node:path";
import type { Spec } from "../config/spec";

// Which stacks there are and where their states are. Without cdktf, for commands that only read state.

/** The first with S3's native locking and write-only attributes, in Terraform and in OpenTofu. */
export const LEAST_TERRAFORM_VERSION = "1.11.0";

/** In an order in which they can be deployed. */
export const STACK_NAMES = ["vpc", "iam", "cluster", "asg_nodegroup", "k8s-addons"] as const;
export type StackName = (typeof STACK_NAMES)[number];

export const STACK_DEPENDENCIES: Readonly<Record<StackName, readonly StackName[]>> = {
  vpc: [],
  iam: [],
  cluster: ["vpc", "iam"],
  asg_nodegroup: ["vpc", "iam", "cluster"],
  "k8s-addons": ["vpc", "iam", "cluster", "asg_nodegroup"],
};

type Located = Pick<Spec, "name" | "region" | "state">;

export type StateHome =
  | { readonly kind: "local"; readonly folder: string }
  | { readonly kind: "s3"; readonly bucket: string; readonly region: string; readonly folder: string };

/** The folder, on disk or in a bucket, that holds one cluster's states. */
export function stateHome({ name, region, state }: Located, stateDir: string = defaultStateDir()): StateHome {
  if (!state) return { kind: "local", folder: resolve(stateDir, region, name) };
  return {
    kind: "s3",
    bucket: state.bucket,
    region: state.region ?? region,
    folder: `${state.prefix}/${region}/${name}`,
  };
}

/** A stack's state: a path on disk, or a key in the bucket. */
export function statePath(home: StateHome, stack: StackName): string {
  return home.kind === "local" ? join(home.folder, `${stack}.tfstate`) : `${home.folder}/${stack}.tfstate`;
}

function defaultStateDir(): string {
  return process.env.EKSTACK_STATE_DIR || join(".ekstack", "state");
}

/** The value of the cluster's state tag. */
export function stateTagValue({ region, state }: Located): string {
  return state ? `s3://${state.bucket}/${state.prefix} ${state.region ?? region}` : "local";
}
