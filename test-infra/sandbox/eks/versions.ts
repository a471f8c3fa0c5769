/** The Kubernetes versions that EKS offered on 4 January 2027. The sandbox stays on that day, so that tests do. */
import type * as Eks from "@aws-sdk/client-eks";
import { check } from "./errors";
import { page } from "./page";
import type { Call } from "./state";

const TODAY = new Date("2027-01-04");
export const DEFAULT_VERSION = "1.36";

/** Release, end of standard support, end of extended support. */
const DATES = {
  "1.37": ["2026-10-01", "2027-12-01", "2028-12-01"],
  "1.36": ["2026-06-02", "2027-08-02", "2028-08-02"],
  "1.35": ["2026-01-28", "2027-03-27", "2028-03-27"],
  "1.34": ["2025-10-06", "2026-12-02", "2027-12-02"],
  "1.33": ["2025-05-28", "2026-07-29", "2027-07-29"],
  "1.32": ["2025-01-25", "2026-03-23", "2027-03-23"],
  "1.31": ["2024-09-26", "2025-11-26", "2026-11-26"],
} as const;

const RELEASES = Object.entries(DATES).map(([version, dates]): Eks.ClusterVersionInformation => {
  const [standardEnd, extendedEnd] = [new Date(dates[1]), new Date(dates[2])];
  const afterStandard = extendedEnd > TODAY ? "EXTENDED_SUPPORT" : "UNSUPPORTED";
  return {
    clusterVersion: version,
    clusterType: "eks",
    defaultPlatformVersion: "eks.1",
    defaultVersion: version === DEFAULT_VERSION,
    releaseDate: new Date(dates[0]),
    endOfStandardSupportDate: standardEnd,
    endOfExtendedSupportDate: extendedEnd,
    versionStatus: standardEnd > TODAY ? "STANDARD_SUPPORT" : afterStandard,
    kubernetesPatchVersion: `${version}.0`,
  };
});

export const SUPPORTED_VERSIONS = RELEASES.filter(({ versionStatus }) => versionStatus !== "UNSUPPORTED").map(
  ({ clusterVersion = "" }) => clusterVersion,
);

/** Of "1.36" or "v1.36.0-eks-sandbox". */
export const minorOf = (version = ""): number => Number(version.split(".")[1]);

export const kubeletVersion = (version: string): string => `v${version}.0-eks-sandbox`;

export function checkVersion(version: string, supportType: string | undefined): void {
  check(SUPPORTED_VERSIONS.includes(version), `unsupported Kubernetes version ${version}`);
  const { versionStatus } = RELEASES.find(({ clusterVersion }) => clusterVersion === version) ?? {};
  check(
    supportType !== "STANDARD" || versionStatus === "STANDARD_SUPPORT",
    `Kubernetes ${version} is in extended support, so the support type must be EXTENDED.`,
  );
}

export const versionActions = {
  DescribeClusterVersions(_: Call, input: Eks.DescribeClusterVersionsRequest): Eks.DescribeClusterVersionsResponse {
    const { clusterVersions: named, versionStatus: status, defaultOnly, includeAll } = input;
    const matching = RELEASES.filter(
      ({ clusterVersion = "", versionStatus, defaultVersion }) =>
        (!named || named.includes(clusterVersion)) &&
        (status ? versionStatus === status : includeAll || named || versionStatus !== "UNSUPPORTED") &&
        (!defaultOnly || defaultVersion),
    );
    const [clusterVersions, nextToken] = page(matching, input);
    return { clusterVersions, nextToken };
  },
};
