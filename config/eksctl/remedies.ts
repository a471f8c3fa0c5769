import { ADDON_NAMES } from "../../modules/k8s-addons/catalog";
import type { Problem } from "../../modules/shared/problems";

// eksctl builds a cluster whose add-ons can never start, and we do not. No one field is to blame for that.

/** The add-ons that a problem says cannot be scheduled, or cannot pull their images. */
function strandedBy({ message }: Problem): string[] {
  const [, listed = ""] = /(?:^nothing can run|pull the images of) ([^.]+)\./.exec(message) ?? [];
  return ADDON_NAMES.filter((name) => listed.split(", ").includes(name));
}

export function isOfAddons(problem: Problem): boolean {
  return strandedBy(problem).length > 0;
}

/** What it has taken, so far, to make the add-ons' problems go away. */
export class Remedies {
  /** A group that eksctl would start above a min of zero keeps those nodes. This is tried first. */
  keepDesired = false;
  /** The add-ons that are off, and why. */
  readonly off = new Map<string, string>();

  get size(): number {
    return Number(this.keepDesired) + this.off.size;
  }

  add(problems: readonly Problem[]): void {
    const tried = this.keepDesired;
    for (const problem of problems) {
      if (!tried && problem.path[0] !== "imageRegistry") this.keepDesired = true;
      else for (const name of strandedBy(problem)) this.off.set(name, problem.message);
    }
  }
}
