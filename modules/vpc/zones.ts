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
