import { type Problem, pathText } from "../modules/shared/problems";

export interface Position {
  readonly line: number;
  readonly column: number;
}

export interface PlacedProblem extends Problem {
  readonly position?: Position;
}

/** Everything that is wrong with one config. Its message is complete: show that, not a stack trace. */
export class ConfigError extends Error {
  override readonly name = "ConfigError";
  readonly problems: readonly PlacedProblem[];

  constructor(
    readonly file: string,
    problems: readonly PlacedProblem[],
  ) {
    const sorted = problems.toSorted(
      (a, b) =>
        (a.position?.line ?? 0) - (b.position?.line ?? 0) || (a.position?.column ?? 0) - (b.position?.column ?? 0),
    );
    super(sorted.map((problem) => format(file, problem)).join("\n"));
    this.problems = sorted;
  }
}

function format(file: string, { position, path, message }: PlacedProblem): string {
  const place = position ? `${file}:${position.line}:${position.column}  ` : `${file}: `;
  const subject = path.length > 0 ? `${pathText(path)}: ` : "";
  return place + subject + message.replace(/\. (?=[A-Z])/, `.\n${" ".repeat(Math.min(place.length, 24))}`);
}
