import pLimit from "p-limit";

/** Runs `work` on each item, a few at a time. */
export function each<T, R>(items: readonly T[], work: (item: T) => Promise<R>): Promise<R[]> {
  const limit = pLimit(8);
  return Promise.all(items.map((item) => limit(() => work(item))));
}
