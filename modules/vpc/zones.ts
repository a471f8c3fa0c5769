import type { Problem } from "../shared/problems";

export function* zoneProblems(
  region: string,
  zones: readonly string[],
  pathOf: (zone: string, index: number) => readonly PropertyKey[],
): Iterable<Problem> {
  for (const [index, zone] of zones.entries()) {
    if (zone.slice(0, -1) === region) continue;
    const message = `${zone} is not in ${region}. Use one of its zones, such as "${region}${zone.at(-1)}".`;
    yield { path: pathOf(zone, index), message };
  }
}

/** Regions in which newer accounts lack one of the zones a, b and c. */
const ZONE_LETTERS: Readonly<Record<string, string>> = {
  "ap-northeast-1": "acd",
  "ca-central-1": "abd",
  "cn-north-1": "abd",
  "us-west-1": "ac",
};

/** A guess for a new config. Names differ by account, so a plan checks it against the account's. */
export function defaultZones(region: string): string[] {
  return [...(ZONE_LETTERS[region] ?? "abc")].map((letter) => region + letter);
}
