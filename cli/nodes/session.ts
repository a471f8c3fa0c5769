import { defaultConfigFile, loadConfig } from "../../config/load";
import type { Spec } from "../../config/spec";
import { refuseStrandedState } from "../../stacks/state-safety";
import { UserError } from "../errors";
import { type Connection, connect } from "../kubernetes";
import { type Lease, resourcesOf, StateStore, withLease } from "../state";
import { confirm, note, print, printJson } from "../ui";
import { Deadline } from "./deadline";

/** The options that roll, drain and upgrade share. */
export interface SessionOptions {
  readonly file?: string;
  readonly yes?: boolean;
  readonly json?: boolean;
  readonly dryRun?: boolean;
  readonly timeout: number;
}

export interface Target {
  readonly spec: Spec;
  readonly connection: Connection;
}

/** What a command has found to do. */
export interface Proposal {
  /** For a person, before anything is done. */
  readonly text: string;
  /** For a program. */
  readonly facts: object;
  /** Left out when there is nothing to do. */
  readonly action?: {
    readonly question: string;
    /** Returns a line on the outcome. */
    readonly run: (lease: Lease, deadline: Deadline) => Promise<string>;
  };
}

/** The config and its cluster, once it is certain that they belong together. */
export async function openTarget(file: string = defaultConfigFile()): Promise<Target> {
  const spec = loadConfig(file);
  refuseStrandedState(spec, file);
  const connection = await connect(spec);
  const [recorded] = resourcesOf(await StateStore.for(spec).readState("cluster"), "aws_eks_cluster");
  const { arn } = connection.cluster;
  if (recorded?.attributes.arn && recorded.attributes.arn !== arn) {
    throw new UserError(
      `The state of ${file} is for ${recorded.attributes.arn}, but your credentials lead to ${arn}. Switch profile, or set aws.profile or aws.assumeRoleArn.`,
    );
  }
  return { spec, connection };
}

/** Proposes, asks and acts, under the lease. A dry run only proposes, and needs no lease. */
export async function session(
  command: string,
  options: SessionOptions,
  propose: (target: Target, deadline: Deadline) => Promise<Proposal>,
): Promise<void> {
  const { json, dryRun = false, timeout, yes } = options;
  const fromStart = new Deadline(timeout);
  const target = await openTarget(options.file);
  const show = ({ facts }: Proposal, text: string, changed: boolean): void =>
    json ? printJson({ cluster: target.spec.name, dryRun, changed, ...facts }) : print(text);

  if (dryRun) {
    const proposal = await propose(target, fromStart);
    return show(proposal, proposal.text, false);
  }
  return withLease(target.spec, command, async (lease) => {
    const proposal = await propose(target, fromStart);
    if (!proposal.action) return show(proposal, proposal.text, false);
    note(proposal.text);
    await confirm(proposal.action.question, options);
    // Time spent at the question does not count.
    show(proposal, await proposal.action.run(lease, yes ? fromStart : new Deadline(timeout)), true);
  });
}
