// Loaded into each Node process of a memory run, since a short one ends between two looks from outside.
import { appendFileSync } from "node:fs";

process.on("exit", () => appendFileSync(String(process.env.PEAK_FILE), `${process.resourceUsage().maxRSS}\n`));
