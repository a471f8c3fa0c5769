import { z } from "zod";

/** The periods that CloudWatch Logs offers. 0 keeps logs for ever. */
export const logRetentionDays = z.literal([
  0, 1, 3, 5, 7, 14, 30, 60, 90, 120, 150, 180, 365, 400, 545, 731, 1096, 1827, 2192, 2557, 2922, 3288, 3653,
]);
