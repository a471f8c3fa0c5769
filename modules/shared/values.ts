import { z } from "zod";
import { cidrProblem } from "./cidr";
import { type Problem, reporting, shown } from "./problems";
import { hasToken } from "./token";

// The kinds of value that several modules take. A failure aborts, so that later checks see only sound values.

/** Text that must be known at synth. `problemOf` returns what is wrong with it and the fix, if anything. */
export function known(problemOf: (text: string) => string | undefined): z.ZodString {
  return z.string().superRefine((text, context) => {
    const message = hasToken(text)
      ? "this must be known at synth. Give the value itself, not a Terraform token."
      : problemOf(text);
    if (message) context.addIssue({ code: "custom", message, continue: false });
  });
}

/** Text of one form, known at synth. `what` completes "is not ...". */
export function knownAs(form: RegExp, what: string, fix: string): z.ZodString {
  return known((text) => (form.test(text) ? undefined : `${shown(text)} is not ${what}. ${fix}`));
}

/** The same text, or a Terraform token in its place. */
export function orToken(schema: z.ZodString): z.ZodString {
  return z.string().superRefine((text, context) => {
    const message = hasToken(text) ? undefined : schema.safeParse(text).error?.issues[0]?.message;
    if (message) context.addIssue({ code: "custom", message, continue: false });
  });
}

/** A list in which a repeated item counts once. */
export function setOf<T extends z.ZodType<string>>(item: T): z.ZodArray<T> {
  return z.array(item).overwrite((items) => [...new Set(items)]);
}

export const clusterName = knownAs(
  /^[A-Za-z0-9][\w-]{0,99}$/,
  "a name that EKS takes",
  "Use up to 100 letters, digits, hyphens and underscores, starting with a letter or digit.",
);

export const region = knownAs(
  /^([a-z]{2}|us-gov)-[a-z]+-\d$/,
  "a region of the standard, China or GovCloud partition",
  'Use one such as "us-east-1".',
);

export const zone = knownAs(
  /^([a-z]{2}|us-gov)-[a-z]+-\d[a-z]$/,
  "the name of an availability zone",
  'Use one such as "us-east-1a".',
);

export const accountId = knownAs(/^\d{12}$/, "an account id", "Use its 12 digits.");

/** A name of Kubernetes, such as a namespace. */
export const dnsLabel = knownAs(
  /^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$/,
  "a name that Kubernetes takes",
  "Use up to 63 lower-case letters, digits and hyphens, starting and ending with a letter or digit.",
);

export const ipv4Cidr = known((text) => cidrProblem(text, "ipv4"));
export const anyCidr = known((text) => cidrProblem(text, text.includes(":") ? "ipv6" : "ipv4"));

/** The id of something in EC2: `ec2Id("sg")`. */
export function ec2Id(prefix: string): z.ZodString {
  const form = new RegExp(`^${prefix}-[0-9a-f]{8}([0-9a-f]{9})?$`);
  return orToken(
    knownAs(form, `"${prefix}-" and 8 or 17 hex digits`, `Use one such as "${prefix}-0123456789abcdef0".`),
  );
}

const IAM = "^arn:aws(-cn|-us-gov)?:iam::";
const IAM_NAME = "([!-~]+/)?[\\w+=,.@-]+$";

function iamPrincipal(kinds: string, what: string): z.ZodString {
  const form = new RegExp(`${IAM}\\d{12}:(${kinds}${IAM_NAME})`);
  return known((text) => {
    const session = /^arn:([\w-]+):sts::(\d{12}):assumed-role\/([^/]+)/.exec(text);
    if (session) {
      const role = `arn:${session[1]}:iam::${session[2]}:role/${session[3]}`;
      return `this is a session, not a role. Use "${role}", with the role's path if it has one: "aws iam get-role --role-name ${session[3]}" prints it.`;
    }
    if (form.test(text)) return undefined;
    return `${shown(text)} is not the ARN of ${what}. Use one such as "arn:aws:iam::111122223333:role/admin".`;
  });
}

export const roleArn = orToken(iamPrincipal("role/", "a role"));
export const principalArn = orToken(iamPrincipal("root$|(role|user)/", "a role or a user"));

export const roleName = knownAs(/^[\w+=,.@-]{1,64}$/, "a role's name", "Use up to 64 letters, digits and _+=,.@-.");

export const policyArn = orToken(
  knownAs(
    new RegExp(`${IAM}(aws|\\d{12}):policy/${IAM_NAME}`),
    "the ARN of a policy",
    'Use one such as "arn:aws:iam::aws:policy/AmazonS3ReadOnlyAccess".',
  ),
);

export const kmsKeyArn = orToken(
  knownAs(
    /^arn:aws(-cn|-us-gov)?:kms:[a-z0-9-]+:\d{12}:key\/[\w-]+$/,
    "the ARN of a KMS key",
    'Use the one that ends in ":key/<id>", not an alias.',
  ),
);

/** AWS allows a resource 50 tags, and ekstack and EKS add some of their own. */
const MOST_TAGS = 40;
/** IAM's rule, which is the strictest of the services that are tagged. */
const TAG_TEXT = /^[\p{L}\p{Z}\p{N}_.:/=+@-]*$/u;

function tagTextProblem(text: string, part: string, longest: number): string | undefined {
  if (!TAG_TEXT.test(text))
    return `AWS refuses ${shown(text)} as a tag's ${part}. Use letters, digits, spaces and _.:/=+-@.`;
  if (text.length > longest) return `a tag's ${part} is too long. Use at most ${longest} characters.`;
  return /^aws:/i.test(text) && part === "key" ? 'AWS keeps "aws:" for itself. Use another prefix.' : undefined;
}

function* tagSetProblems(all: Record<string, string>): Iterable<Problem> {
  const keys = Object.keys(all);
  if (keys.length > MOST_TAGS)
    yield { path: [], message: `too many tags (${keys.length}). Give at most ${MOST_TAGS}.` };
  const seen = new Map<string, string>();
  for (const key of keys) {
    const twin = seen.get(key.toLowerCase());
    if (twin) yield { path: [key], message: `IAM takes this for the same key as "${twin}". Keep one of them.` };
    seen.set(key.toLowerCase(), key);
    if (key === "") yield { path: [key], message: "a tag's key is empty. Give it a name." };
    if (key.startsWith("ekstack:"))
      yield { path: [key], message: 'ekstack keeps "ekstack:" for itself. Use another prefix.' };
  }
}

export const tags = z
  .record(
    known((key) => tagTextProblem(key, "key", 127)),
    orToken(known((value) => tagTextProblem(value, "value", 256))),
  )
  .superRefine(reporting(tagSetProblems));
