import { table } from "../ui";
import type { Survey } from "./survey";

const indented = (text: string): string => text.replace(/^/gm, "  ");

export function renderSurvey({ imports, left }: Survey): string {
  const taken = table(imports.map(({ kind, name }) => [kind, name]));
  const sections =
    imports.length > 0 ? [`To take over, unchanged:\n${indented(taken)}`] : ["Nothing is left to take over."];
  // Things with the same advice share one line of it.
  const advices = [...new Set(left.map(({ advice }) => advice))];
  const kept = advices.map((advice) => {
    const things = left.filter((each) => each.advice === advice).map(({ kind, name }) => `${kind} ${name}`);
    return [...things, `  ${advice}`].join("\n");
  });
  if (kept.length > 0) sections.push(`Not taken over, and left as it is:\n${indented(kept.join("\n"))}`);
  return sections.join("\n\n");
}
