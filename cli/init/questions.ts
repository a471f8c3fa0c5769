import { input, select } from "@inquirer/prompts";
import type { z } from "zod";
import { bucketName } from "../../config/spec";
import { clusterSchema } from "../../modules/cluster/schema";
import { check } from "../../modules/shared/problems";
import { clusterName, principalArn, region as regionName } from "../../modules/shared/values";
import { UserError } from "../errors";
import type { Answers, InitOptions } from "./answers";

const context = { output: process.stderr };

function verdict(schema: z.ZodType, value: unknown): string | true {
  return check(schema, value).problems?.[0]?.message ?? true;
}

async function text(message: string, validate: (answer: string) => string | true, fallback?: string): Promise<string> {
  return (await input({ message, default: fallback, validate: (answer) => validate(answer.trim()) }, context)).trim();
}

export async function ask(given: InitOptions): Promise<Answers> {
  try {
    const name = given.name ?? (await text("Cluster name", (answer) => verdict(clusterName, answer)));
    const region =
      given.region ?? (await text("Region", (answer) => verdict(regionName, answer), process.env.AWS_REGION));
    const admin = given.admin ?? [
      await text("ARN of the role or user that deploys", (answer) => verdict(principalArn, answer)),
    ];
    const path = (given.publicAccessCidr ?? given.privateAccessCidr) ? {} : await askForPath();
    const stateBucket =
      given.stateBucket ??
      (await text("S3 bucket for state (empty for local files)", (answer) => !answer || verdict(bucketName, answer)));
    return { ...given, name, region, admin, ...path, stateBucket: stateBucket || undefined };
  } catch (error) {
    if ((error as Error).name === "ExitPromptError") throw new UserError("Cancelled. Nothing was written.");
    throw error;
  }
}

async function askForPath(): Promise<Partial<Answers>> {
  const choices = [
    { value: "public", name: "Over the internet, from addresses that I list" },
    { value: "private", name: "From inside the VPC, or a network joined to it" },
  ];
  const way = await select({ message: "How does the deployer reach the Kubernetes API?", choices }, context);
  const cidr = await text("Its addresses, as a CIDR block", (answer) =>
    verdict(clusterSchema, { [`${way}AccessCidrs`]: [answer] }),
  );
  return { [`${way}AccessCidr`]: [cidr] };
}
