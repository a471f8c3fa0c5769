import { InvalidArgumentError, Option } from "commander";
import { parseDuration } from "../options";
import type { Surge } from "./roll";

// The options of the commands that drain nodes.

export function parseSurge(text: string): Surge {
  if (/^[1-9]\d{0,3}$/.test(text)) return Number(text);
  if (/^([1-9]\d?|100)%$/.test(text)) return { percent: Number.parseInt(text, 10) };
  throw new InvalidArgumentError("Give a number of nodes or a share of the group, such as 2 or 25%.");
}

export function surgeOption(): Option {
  return new Option("--surge <nodes>", "replace this many nodes at once, as 2 or 25%").argParser(parseSurge).default(1);
}

export function pauseOption(): Option {
  return new Option("--pause <time>", "wait this long between nodes, as 30s").argParser(parseDuration);
}

export function barePodsOption(): Option {
  return new Option("--evict-bare-pods", "also evict pods that no controller would bring back");
}

export function noWaitOption(): Option {
  return new Option("--no-wait", "do not wait for evicted pods to be Ready elsewhere");
}
