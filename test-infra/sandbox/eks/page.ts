import { check } from "./errors";

/** AWS may always send fewer than were asked for. Short pages show up a caller that reads only the first. */
const PAGE_SIZE = 5;

export function page<T>(
  all: Iterable<T>,
  { maxResults = 100, nextToken }: { maxResults?: number; nextToken?: string },
): [items: T[], nextToken: string | undefined] {
  check(maxResults >= 1 && maxResults <= 100, "maxResults must be between 1 and 100");
  check(nextToken === undefined || /^from-\d+$/.test(nextToken), "The nextToken is not valid");
  const items = [...all];
  const start = Number(nextToken?.slice("from-".length) ?? 0);
  const end = start + Math.min(maxResults, PAGE_SIZE);
  return [items.slice(start, end), end < items.length ? `from-${end}` : undefined];
}
