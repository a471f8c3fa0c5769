import { KUBERNETES_VERSIONS } from "../../modules/shared/kubernetes-versions";
import { type Aws, unless } from "../aws";

export interface Support {
  readonly phase: "standard" | "extended" | "ended" | "unknown";
  /** Last days, as YYYY-MM-DD. */
  readonly standardUntil?: string;
  readonly extendedUntil?: string;
}

/** From EKS, which knows versions newer than our table; from the table where the caller may not ask. */
export async function supportOf(aws: Aws, version: string): Promise<Support> {
  const call = aws.eks.describeClusterVersions({ clusterVersions: [version] });
  const [live] = (await unless(call, "AccessDeniedException", "InvalidParameterException"))?.clusterVersions ?? [];
  const listed = KUBERNETES_VERSIONS[version];
  const standardUntil = day(live?.endOfStandardSupportDate) ?? listed?.standardUntil;
  const extendedUntil = day(live?.endOfExtendedSupportDate) ?? listed?.extendedUntil;
  if (!standardUntil || !extendedUntil) return { phase: "unknown" };
  const today = day(new Date()) ?? "";
  const phase = today <= standardUntil ? "standard" : today <= extendedUntil ? "extended" : "ended";
  return { phase, standardUntil, extendedUntil };
}

function day(date: Date | undefined): string | undefined {
  return date?.toISOString().slice(0, 10);
}
