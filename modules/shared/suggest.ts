import { closest, distance } from "fastest-levenshtein";

/** The fix for a word that is not one of `known`: the nearest one, or else all of them. */
export function suggest(word: string, known: readonly string[]): string {
  if (known.length === 0) return "Remove it.";
  const folded = known.map(fold);
  const typed = fold(word).slice(0, 100);
  const nearest = closest(typed, folded);
  const near = distance(typed, nearest) <= Math.max(1, Math.floor(nearest.length / 3));
  const match = near ? nearest : folded.find((other) => typed.length > 3 && other.includes(typed));
  return match ? `Did you mean "${known[folded.indexOf(match)]}"?` : `Use one of: ${known.join(", ")}.`;
}

function fold(word: string): string {
  return word.toLowerCase().replace(/[-_]/g, "");
}
