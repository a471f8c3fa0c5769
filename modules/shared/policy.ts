import { servicePrincipal } from "./partition";
import { literalJson } from "./text";

type OneOrMore<T> = T | readonly T[];

/** A statement as IAM writes it. */
export interface Statement {
  readonly Sid?: string;
  /** @default Allow */
  readonly Effect?: "Allow" | "Deny";
  readonly Principal?: "*" | Readonly<Record<string, OneOrMore<string>>>;
  readonly Action?: OneOrMore<string>;
  readonly NotAction?: OneOrMore<string>;
  readonly Resource?: OneOrMore<string>;
  readonly NotResource?: OneOrMore<string>;
  readonly Condition?: Readonly<Record<string, Readonly<Record<string, OneOrMore<string | number | boolean>>>>>;
}

/** IAM's quotas, in characters without white space, and in policies attached to one role. */
export const POLICY_LIMITS = { managed: 6144, inline: 10240, trust: 2048, attached: 10 } as const;

/** The document for a policy attribute. IAM's own `${aws:...}` variables pass through. */
export function policyDocument(statements: readonly Statement[]): string {
  const Statement = statements.map((statement) => ({ ...statement, Effect: statement.Effect ?? "Allow" }));
  return literalJson({ Version: "2012-10-17", Statement });
}

export function trustService(region: string, service: string, rest: Statement = {}): Statement {
  return { Principal: { Service: servicePrincipal(region, service) }, Action: "sts:AssumeRole", ...rest };
}
