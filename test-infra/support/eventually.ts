import { setTimeout } from "node:timers/promises";

/** Tries `check` until it throws no more, and throws its last error at the deadline. Both times are in seconds. */
export async function eventually<Value>(
  check: () => Value | Promise<Value>,
  { seconds = 120, every = 1 }: { seconds?: number; every?: number } = {},
): Promise<Value> {
  const deadline = Date.now() + seconds * 1000;
  for (;;) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
    await setTimeout(every * 1000);
  }
}
