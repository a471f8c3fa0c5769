import { z } from "zod";
import { keyProblem } from "../node/labels";
import { placementShape } from "../node/schema";
import { known, knownAs, roleArn, tags } from "../shared/values";

const MOST_SELECTORS = 5;
const MOST_LABELS = 5;

const selector = z.strictObject({
  namespace: knownAs(
    /^[a-z0-9*?]([a-z0-9*?-]{0,61}[a-z0-9*?])?$/,
    "a namespace",
    "Use up to 63 lower-case letters, digits and hyphens, with * and ? as wildcards.",
  ).describe("The pods' namespace. * and ? are wildcards."),
  labels: z
    .record(
      known((key) => keyProblem(key.replace(/[*?]/g, "x"))),
      knownAs(
        /^[\w.*?-]{1,63}$/,
        "a label's value",
        "Use up to 63 letters, digits and -_., with * and ? as wildcards.",
      ),
    )
    .refine((labels) => Object.keys(labels).length <= MOST_LABELS, `too many labels. Give at most ${MOST_LABELS}.`)
    .default({})
    .describe("Labels that a pod must all have. By default every pod of the namespace matches."),
});

export const fargateProfileSchema = z.strictObject({
  selectors: z.array(selector).min(1).max(MOST_SELECTORS).describe("A pod that matches any of these runs on Fargate."),
  ...placementShape,
  roleArn: roleArn.optional().describe("An existing pod execution role. By default the one that profiles share."),
  tags: tags.default({}).describe("Tags for the profile."),
  physicalName: knownAs(
    /^[A-Za-z0-9][\w-]{0,99}$/,
    "a name that EKS takes",
    "Use up to 100 letters, digits, hyphens and underscores.",
  )
    .optional()
    .describe("Its exact name in EKS. A change to such a profile deletes it before the new one is made."),
});

export type FargateProfileConfig = z.input<typeof fargateProfileSchema>;
