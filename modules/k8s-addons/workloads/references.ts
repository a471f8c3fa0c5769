import { isMap } from "../../shared/maps";

/** In values and manifests, `{ ekstackRef: NAME }` stands for something that is known only once it is deployed. */
export const REFERENCE = "ekstackRef";

export const CLUSTER_FIELDS = [
  "name",
  "region",
  "accountId",
  "arn",
  "endpoint",
  "dnsAddress",
  "oidcIssuer",
  "securityGroupId",
] as const;

export function roleReference(serviceAccount: string): string {
  return `serviceAccounts.${serviceAccount}.roleArn`;
}

export function referenceNames(serviceAccounts: readonly string[]): string[] {
  return [...CLUSTER_FIELDS.map((field) => `cluster.${field}`), "vpc.id", ...serviceAccounts.map(roleReference)];
}

/** A copy in which each reference is replaced. `path` is only good during the call. */
export function mapReferences<T>(
  value: T,
  replace: (reference: Readonly<Record<string, unknown>>, path: readonly PropertyKey[]) => unknown,
  path: PropertyKey[] = [],
): T {
  const child = (key: PropertyKey, each: unknown): unknown => {
    path.push(key);
    const mapped = mapReferences(each, replace, path);
    path.pop();
    return mapped;
  };
  if (Array.isArray(value)) return value.map((each, index) => child(index, each)) as T;
  if (!isMap(value)) return value;
  if (Object.hasOwn(value, REFERENCE)) return replace(value, path) as T;
  return Object.fromEntries(Object.entries(value).map(([key, each]) => [key, child(key, each)])) as T;
}
